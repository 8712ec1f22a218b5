"""The simulated cell behind the emulated devices. One thread runs its physics, while anything is moving."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell, EmulatorConfig
from dentpick.cell.devices import GripperState
from dentpick.cell.transforms import rigid
from dentpick.evaluation.episode import Episode, Simulator, Wording, scene_with_match
from dentpick.objects.workpiece import Workpiece

Command = Literal["move", "stop", "open", "close", "initialise", "sweep"]


@dataclass(frozen=True, eq=False)
class Snapshot:
    time: float  # simulated
    joints: Array
    gripper: GripperState
    held: int | None  # the index of the part between the pads


@dataclass(frozen=True, eq=False)
class Event:
    """A command, as it reached a device."""

    command: Command
    at: Snapshot


class Rig:
    """Other threads read `snapshot`, and touch the world only through `submit`."""

    def __init__(self, cell: Cell) -> None:
        self._simulator = Simulator(_with_camera_moved(cell), cell.simulation.scenario)
        self.cell, self._speed_up = self._simulator.cell, (cell.emulator or EmulatorConfig()).speed_up
        self._physics = ThreadPoolExecutor(1, "physics")
        self.events: list[Event] = []
        self.on_event: list[Callable[[Event], None]] = []  # called by the device's thread, before it obeys
        self.on_tick: list[Callable[[Snapshot], None]] = []  # called by the physics, every 20 simulated ms
        self.reset()

    def reset(
        self,
        index: int | None = 0,
        instruction: str | Wording | None = None,
        parts: list[Workpiece] | None = None,
    ) -> None:
        """A new scene, with the arm at home and the gripper open. With no index, one that suits the order."""

        def build() -> None:
            simulator, seed = self._simulator, self.cell.simulation.seed
            scene = scene_with_match(simulator, seed, instruction) if index is None else index
            self.episode = Episode(simulator, seed, scene, instruction, parts)
            self.episode.world.watchers.append(self._tick)

        self.submit(build).result()

    def submit[Result](self, work: Callable[[], Result]) -> Future[Result]:
        """Run it on the physics thread, after whatever was submitted before."""

        def paced() -> Result:
            self._due = time.monotonic()
            try:
                return work()
            finally:
                self._take_snapshot()

        return self._physics.submit(paced)

    def note(self, command: Command) -> None:
        self.events.append(event := Event(command, self.snapshot))
        for listener in list(self.on_event):
            listener(event)

    def close(self) -> None:
        self._physics.shutdown(cancel_futures=True)
        self._simulator.close()

    def _tick(self) -> None:
        before = self.snapshot.time
        self._take_snapshot()
        for listener in list(self.on_tick):
            listener(self.snapshot)
        self._due += (self.snapshot.time - before) / self._speed_up
        time.sleep(max(self._due - time.monotonic(), 0))  # even a sleep of nothing lets the drivers run

    def _take_snapshot(self) -> None:
        world, gripper = self.episode.world, self.episode.gripper
        self.snapshot = Snapshot(world.time, world.joints(), gripper.state(), gripper.held_part())


def _with_camera_moved(cell: Cell) -> Cell:
    """The cell as it truly is."""
    if cell.emulator is None or not any((*cell.emulator.camera_shift, *cell.emulator.camera_turn_deg)):
        return cell
    turn = Rotation.from_rotvec(cell.emulator.camera_turn_deg, degrees=True).as_matrix()
    return cell.replace(
        camera={"pose": (cell.camera.T_world_camera @ rigid(turn, cell.emulator.camera_shift)).tolist()}
    )
