"""What can be looked at: the simulator, scan files, or a recorded run."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.scan import Scan
from dentpick.cell.task import Task
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.policies.advice import Adviser
from dentpick.policies.jobs.job import run_job
from dentpick.real.records.layout import decode, read_record
from dentpick.sim.stage import ROBOT_INSTANCE, Prop, robot_props
from dentpick.sim.world import STEP

FRAME = 1 / 30  # seconds
JOINT_SPEED = 1.5  # radians a second, at which a record's moves are shown
AT_HOME = 0.02  # radians
Show = Callable[[list[Prop], Scan | None], None]  # one frame, and any scan that has just been taken


class Moment(NamedTuple):
    title: str
    scan: Scan
    props: list[Prop]
    instruction: str  # to start with


class Subject(Protocol):
    cell: Cell
    count: int | None  # of its moments, if they end
    action: str | None  # what `play` does, for a button

    def moment(self, index: int) -> Moment: ...

    def play(self, index: int, order: Callable[[], tuple[Task, Adviser | None]], show: Show) -> str:
        """Returns how it ended."""


class Simulation:
    """Its moments are the scenes of `dentpick trials`. Each pick starts from its scene afresh."""

    count: int | None = None
    action: str | None = "Pick"

    def __init__(self, cell: Cell, scenario: str, seed: int, parts: int | None) -> None:
        self._simulator, self._seed, self._parts = Simulator(cell, scenario), seed, parts
        self.cell = self._simulator.cell

    def moment(self, index: int) -> Moment:
        episode = self._episode(index)
        # The parts themselves would hide their scan.
        arm = [prop for prop in episode.world.props() if prop.instance == ROBOT_INSTANCE]
        title = f"Simulated scene {index} of seed {self._seed}"
        return Moment(title, episode.camera.capture(), arm, episode.instruction.text)

    def play(self, index: int, order: Callable[[], tuple[Task, Adviser | None]], show: Show) -> str:
        (task, adviser), episode = order(), self._episode(index)
        world = episode.world
        world.watchers.append(
            lambda: None if world.steps % round(FRAME / STEP) else show(world.props(), None)
        )
        outcome = run_job(episode.devices, self.cell, task, observer=episode.observe, adviser=adviser)
        show(world.props(), None)
        ending = outcome.message or f"Done, in {world.time:.1f} simulated seconds"
        return "; ".join(filter(None, [ending, episode.referee.collision]))

    def _episode(self, index: int) -> Episode:
        return Episode(self._simulator, self._seed, index, self._simulator.scenario.job, self._parts)


class ScanFiles:
    action: str | None = None

    def __init__(self, cell: Cell, paths: Sequence[Path], read: Callable[[Path], Scan]) -> None:
        self.cell, self._paths, self._read = cell, paths, read
        self.count: int | None = len(paths)

    def moment(self, index: int) -> Moment:
        return Moment(self._paths[index].name, self._read(self._paths[index]), [], "")

    def play(self, index: int, order: Callable[[], tuple[Task, Adviser | None]], show: Show) -> str:
        raise InputError("a scan file has no pick to show")


class Recording:
    """Its moments are the scans taken with the arm at home."""

    action: str | None = "Play the run"

    def __init__(self, folder: Path, cell: Cell | None) -> None:
        self._folder, (self._header, self._events) = folder, read_record(folder)
        self.cell = cell or self._header.cell
        home = kinematics_of(self._header.cell).home
        self._scans = [
            each
            for each in self._frames(math.inf)
            if each.scan and np.allclose(each.joints, home, atol=AT_HOME)
        ]
        self.count: int | None = len(self._scans)
        if not self._scans:
            raise InputError(f"{folder} is the record of a run that took no scan")

    def moment(self, index: int) -> Moment:
        frame, instruction = self._scans[index], self._header.instruction or ""
        scan = decode("capture", frame.scan, self._folder)
        return Moment(f"{self._folder.name}: {frame.scan}", scan, self._props(frame), instruction)

    def play(self, index: int, order: Callable[[], tuple[Task, Adviser | None]], show: Show) -> str:
        for frame in self._frames(JOINT_SPEED * FRAME):
            show(self._props(frame), decode("capture", frame.scan, self._folder) if frame.scan else None)
        last = self._events[-1]
        ending = last.get("fault") or last.get("message") or last.get("status", "no last word")
        return f"The run ended with: {ending}"

    def _props(self, frame: _Frame) -> list[Prop]:
        return list(robot_props(self._header.cell, frame.joints, frame.width))

    def _frames(self, stride: float) -> Iterator[_Frame]:
        """The arm goes where it was told to, straight in its joints."""
        kinematics = kinematics_of(self._header.cell)
        joints, width = kinematics.home, self._header.cell.gripper.stroke
        for event in self._events:
            answer = event.get("answer")
            known = answer if isinstance(answer, dict) else event
            width, goal = known.get("width", width), np.array(known.get("joints", joints))
            if event.get("call") == "move_linear":
                solved = kinematics.inverse(np.array([event["pose"]]), joints)[0]
                goal = np.where(np.isfinite(solved), solved, joints)
            for between in np.linspace(
                joints, goal, int(np.abs(goal - joints).max() / stride), endpoint=False
            ):
                yield _Frame(between, width)
            joints = goal
            if isinstance(answer, str):
                yield _Frame(joints, width, answer)


class _Frame(NamedTuple):
    joints: Array
    width: float
    scan: str | None = None  # its file
