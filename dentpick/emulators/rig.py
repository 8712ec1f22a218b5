"""The simulated cell behind the emulated devices. One thread runs its physics, while anything is moving."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal, TypeVar

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.devices import GripperState
from dentpick.evaluation.episode import Episode, Simulator

Result = TypeVar("Result")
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
        self._simulator = Simulator(cell, cell.simulation.scenario)
        self.cell = self._simulator.cell
        self._physics = ThreadPoolExecutor(1, "physics")
        self.events: list[Event] = []
        self.on_event: list[Callable[[Event], None]] = []  # called by the device's thread, before it obeys
        self.on_tick: list[Callable[[Snapshot], None]] = []  # called by the physics, every 20 simulated ms
        self.reset()

    def reset(self, index: int = 0, instruction: str | None = None) -> None:
        """A new scene, with the arm at home and the gripper open."""

        def build() -> None:
            self.episode = Episode(self._simulator, self.cell.simulation.seed, index, instruction)
            self.episode.world.watchers.append(self._tick)

        self.submit(build).result()

    def submit(self, work: Callable[[], Result]) -> "Future[Result]":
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
        self._due += (self.snapshot.time - before) / (
            self.cell.emulator.speed_up if self.cell.emulator else 1
        )
        time.sleep(max(self._due - time.monotonic(), 0))  # even a sleep of nothing lets the drivers run

    def _take_snapshot(self) -> None:
        world, gripper = self.episode.world, self.episode.gripper
        self.snapshot = Snapshot(world.time, world.joints(), gripper.state(), gripper.held_part())
