"""Where an environment's picks take place: in the simulator, or on a real cell."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from dentpick.cell.config import Cell, load_cell
from dentpick.cell.errors import InputError
from dentpick.cell.places import Place
from dentpick.cell.scan import Scan
from dentpick.cell.solid import Solid
from dentpick.cell.task import Task
from dentpick.envs.arguments import AnyCell, Start, cell_from
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.factory.runs import stowage_of
from dentpick.factory.session import Order, is_real, moving
from dentpick.perception.parts import Part
from dentpick.perception.robust import some
from dentpick.policies.attempt import Attempt, Phase
from dentpick.policies.jobs.agenda import places_for
from dentpick.policies.jobs.packing import free_spots
from dentpick.policies.language import parse
from dentpick.policies.motion import Motion
from dentpick.policies.routes import Route
from dentpick.policies.workspace import Workspace
from dentpick.real.readiness import require_at_rest
from dentpick.real.records.recorder import Recorder, fresh_folder
from dentpick.real.records.taped import taped

SPOTS_TRIED = 8


class Site(Protocol):
    cell: Cell

    @property
    def stowed(self) -> Sequence[Solid]: ...

    def reset(self, start: Start) -> Order: ...

    def capture(self) -> Scan: ...

    def scan_for_pick(self, observed: Scan) -> Scan: ...

    def goals(self, task: Task, part: Part, workspace: Workspace) -> Iterable[str | Place | None]: ...

    def attempt(self, route: Route, workspace: Workspace, task: Task, firm: bool) -> str: ...

    def judge(self, result: str) -> tuple[bool, bool]:
        """Whether the episode has succeeded, and whether harm was done."""

    def close(self) -> None: ...


class SimulatedSite:
    stowed: Sequence[Solid] = ()

    def __init__(self, cell: AnyCell, scenario: str, parts: int | None) -> None:
        self._simulator, self._parts = Simulator(cell_from(cell), scenario), parts
        self.cell = self._simulator.cell

    def reset(self, start: Start) -> Order:
        self.episode = Episode(self._simulator, start.seed, start.trial, start.instruction, self._parts)
        return self.episode.instruction.text, self.episode.instruction.task

    def capture(self) -> Scan:
        return self.episode.camera.capture()

    def scan_for_pick(self, observed: Scan) -> Scan:
        return observed

    def goals(self, task: Task, part: Part, workspace: Workspace) -> Iterable[str | None]:
        return [task.place]

    def attempt(self, route: Route, workspace: Workspace, task: Task, firm: bool) -> str:
        return Attempt(self.episode.devices, workspace, task, self.episode.observe).run(route, firm)

    def judge(self, result: str) -> tuple[bool, bool]:
        episode = self.episode
        harm = bool(episode.wrong_parts() or episode.referee.mishap)
        is_due_refusal = result == "refused" and not episode.instruction.satisfying and not harm
        return episode.succeeded() or is_due_refusal, harm

    def close(self) -> None:
        self._simulator.close()


class RealSite:
    """It has the guards and the record of `dentpick run --execute`, and no truth to judge by."""

    def __init__(self, file: AnyCell) -> None:
        if not isinstance(file, str | Path) or not is_real(cell := load_cell(file)):
            raise InputError("execute=True needs the path of a cell file that names real devices")
        self._stowage, self._stack = stowage_of(cell, Path(file)), ExitStack()
        folder = fresh_folder(None)
        self._session = session = self._stack.enter_context(moving(cell))
        self.cell, self._tape = (
            session.cell,
            Recorder(folder, session.devices, session.cell, self._stowage, None),
        )
        self._devices = taped(self._tape, self.cell)

    @property
    def stowed(self) -> Sequence[Solid]:
        return tuple(self._stowage.solids)

    def reset(self, start: Start) -> Order:
        if (text := start.instruction) is None:
            raise InputError('a real cell draws no instruction: reset(options={"instruction": text})')
        task = parse(text, self.cell)
        places_for(task, self.cell)  # refuses a place that the cell lacks
        require_at_rest(self._devices, self.cell)
        return text, task

    def capture(self) -> Scan:
        with self._tape.noting_faults(), self._session.interlock.watching():
            return self._devices.camera.capture()

    def scan_for_pick(self, observed: Scan) -> Scan:
        """The agent may have taken any time over its observation."""
        require_at_rest(self._devices, self.cell)
        return self.capture()

    def goals(self, task: Task, part: Part, workspace: Workspace) -> Iterable[Place | None]:
        if task.place is None:
            return [None]
        place = self.cell.places[task.place]
        spots = some(free_spots(place, part.solid, workspace), SPOTS_TRIED)
        return [place.model_copy(update={"center": tuple(spot)}) for spot in spots]

    def attempt(self, route: Route, workspace: Workspace, task: Task, firm: bool) -> str:
        def observe(phase: Phase, route: Route) -> None:
            if phase == "lifted" and route.delivery:
                self._stowage.add(route.part.solid.moved(route.delivery.transfer(route.grasp)))

        if not Motion(workspace, route.part, route.grasp).straddles(route.hover):
            return "blocked"  # no real gripper would feel a finger land on the part
        with self._tape.noting_faults(), self._session.interlock.watching():
            self._session.interlock.spend_scan()
            return Attempt(self._devices, workspace, task, observe).run(route, firm)

    def judge(self, result: str) -> tuple[bool, bool]:
        return result == "done", result == "dropped"

    def close(self) -> None:
        self._stack.close()
