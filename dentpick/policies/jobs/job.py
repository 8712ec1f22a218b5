"""The job loop: look, lift the next part, turn it if need be, and deliver it or put it back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from dentpick.cell.config import Cell
from dentpick.cell.devices import Devices
from dentpick.cell.scan import Scan
from dentpick.cell.task import Task
from dentpick.cell.transforms import Z, invert
from dentpick.perception.fusion.cameras import with_poses
from dentpick.perception.inspection import inspect
from dentpick.policies.attempt import Observer, Phase
from dentpick.policies.blockers import is_free
from dentpick.policies.grasps import all_grasps, tight_grasps
from dentpick.policies.grip import GENTLE_SPEED
from dentpick.policies.grounding import Choice
from dentpick.policies.jobs.agenda import Agenda
from dentpick.policies.jobs.hold import Dropped, Hold
from dentpick.policies.jobs.ledger import Entry, Ledger
from dentpick.policies.jobs.packing import free_spots
from dentpick.policies.jobs.records import PartRecord
from dentpick.policies.jobs.showing import for_showing
from dentpick.policies.loop import EXPLANATIONS, Outcome, pick
from dentpick.policies.planning import Plan
from dentpick.policies.routes import Route
from dentpick.policies.workspace import Workspace

Status = Literal["done", "no_match", "no_grasp", "unsure", "full", "failed", "dropped"]
NO_GRASP = "no grasp on it fits the gripper, is clear and can be reached"
PARTS_OFFERED = 4  # to each pick; ranking grasps on all of a tray would take longer than the pick


@dataclass(frozen=True, eq=False)
class JobOutcome:
    status: Status
    message: str
    records: list[PartRecord]  # one for each part seen, in the order in which the job was done with them
    picks: list[Outcome] = field(repr=False)


class _Finished(Exception):
    def __init__(self, status: Status, message: str = "") -> None:
        self.status, self.message = status, message


def run_job(
    devices: Devices,
    cell: Cell,
    task: Task,
    on_record: Callable[[PartRecord], None] | None = None,
    observer: Observer | None = None,
) -> JobOutcome:
    """Carry out any task. The arm must be at home, and places that the camera cannot see must be empty."""
    return _Job(devices, cell, task, on_record, observer).run()


class _Job:
    def __init__(
        self,
        devices: Devices,
        cell: Cell,
        task: Task,
        on_record: Callable[[PartRecord], None] | None,
        observer: Observer | None,
    ) -> None:
        self._devices, self._cell, self._task = devices, cell, task
        self._on_record, self._observer = on_record, observer
        self._agenda, self._ledger = Agenda(task, cell), Ledger(cell)
        self._records: list[PartRecord] = []
        self._picks: list[Outcome] = []
        self._first: tuple[Workspace, list[Entry]] | None = None
        self._present: list[Entry] = []
        self._done = 0
        self._stuck: dict[Entry, str] = {}

    def run(self) -> JobOutcome:
        try:
            if self._task.action == "pick" and self._task.count != 1:
                raise _Finished("no_grasp", "the gripper holds one part at a time: say where to put them")
            while True:
                self._next_part()
        except Dropped:
            finished = _Finished("dropped", EXPLANATIONS["dropped"])
        except _Finished as stop:
            finished = stop
        finally:
            for entry in self._ledger.entries:
                if not entry.is_reported and (entry.grips or entry in self._present):
                    self._report(entry)
        return JobOutcome(finished.status, finished.message, self._records, self._picks)

    def _next_part(self) -> None:
        lift = Task("pick", constraints=self._task.constraints)
        self._picks.append(outcome := pick(self._devices, self._cell, lift, self._choose, self._observe))
        if outcome.status == "done":
            self._handle(self._entry_of(self._route), self._route, firm=len(outcome.tries) > 1)
        elif outcome.status == "no_grasp":
            self._give_up(outcome)
        elif outcome.status == "no_match":
            raise self._ending(outcome.message)
        else:
            raise _Finished("dropped" if outcome.status == "dropped" else "failed", outcome.message)

    def _choose(self, scan: Scan, _: Task, cell: Cell) -> Plan:
        """The policy for each pick."""
        scans = with_poses([scan, *(camera.capture() for camera in self._devices.extra_cameras)], cell)
        self._workspace = workspace = Workspace.of(inspect(scan, cell), cell, self._ledger.stowed)
        self._present = self._ledger.update(workspace, scans[1:])
        self._first = self._first or (workspace, self._present)
        meant, reason = self._meant()
        while self._task.action == "inspect" and (
            settled := [e for e in meant if not self._agenda.is_open(e)]
        ):
            self._finish(settled[0])
            meant, reason = self._meant()
        # One that is half examined comes first, then those whose fate is known, and the tallest of each.
        meant.sort(key=lambda e: (not e.grips, self._agenda.is_open(e), -round(e.part.solid.extreme(Z), 2)))
        if meant and self._lacks_room(meant[0]):
            raise self._full(meant[0])
        choices = list(islice(filter(None, map(self._choice, meant)), PARTS_OFFERED))
        if not meant:
            return Plan("no_match", reason, workspace=workspace)
        status: Literal["ok", "no_grasp"] = "ok" if choices else "no_grasp"
        return Plan(status, "" if choices else NO_GRASP, choices, workspace, [entry.part for entry in meant])

    def _meant(self) -> tuple[list[Entry], str]:
        """The first look says which part is on the left, and so on: taking others must not change that."""
        assert self._first
        if self._done == self._task.count:
            return [], ""
        is_first, look = not self._picks and not self._done, (self._workspace, self._present)
        meant, reason = self._agenda.meant(*(self._first if self._task.is_relative else look))
        if is_first and isinstance(self._task.count, int) and self._task.count > 1:
            possible = self._agenda.possible(*look)
            if 0 < possible < self._task.count:
                return [], f"{self._task.count} parts were asked for, but at most {possible} in view match"
        return [entry for entry in meant if entry in self._present and entry not in self._stuck], reason

    def _choice(self, entry: Entry) -> Choice | None:
        part, workspace = entry.as_known(every_side=False), self._workspace
        if not is_free(part, workspace):
            return None
        grasps = tight_grasps(part, workspace)
        if self._agenda.is_open(entry):
            grasps = for_showing(grasps, entry.survey, self._cell.gripper) or for_showing(
                all_grasps(part, workspace), entry.survey, self._cell.gripper
            )
        return Choice(entry.part, grasps, {}) if grasps else None

    def _handle(self, entry: Entry, route: Route, firm: bool) -> None:
        """Of the part that has just been lifted."""
        agenda, is_gentle = self._agenda, firm or "gentle" in self._task.constraints
        hold = Hold(self._devices, self._workspace, route, GENTLE_SPEED if is_gentle else 1.0)
        if agenda.is_open(entry):
            seen = entry.survey.seen
            hold.show(entry.survey, lambda: not agenda.is_open(entry))
            entry.grips, entry.is_exhausted = entry.grips + 1, entry.survey.seen <= seen
        if agenda.is_open(entry) or self._task.action == "inspect" or entry not in self._meant()[0]:
            hold.put_back()
        elif (place := agenda.destination(entry)) is None:
            hold.keep()
            self._finish(entry, held=True)
            raise _Finished("done")
        elif resting := hold.deliver(self._cell.places[place], is_gentle or not entry.survey.defects):
            entry.place, entry.resting = place, resting
            self._finish(entry)
        else:
            hold.put_back()
            raise self._full(entry)

    def _give_up(self, outcome: Outcome) -> None:
        """A part that cannot be gripped so as to show more may yet be moved, as unsure."""
        for entry in self._present:
            if entry.part in outcome.plans[-1].wanted:
                if entry.grips and self._agenda.is_open(entry):
                    entry.is_exhausted = True
                else:
                    self._stuck[entry] = outcome.message

    def _ending(self, reason: str) -> _Finished:
        """Once no part is left that the job can deal with."""
        if self._done == self._task.count:
            return _Finished("done")
        for entry, why in self._stuck.items():
            return _Finished("no_grasp", f"part {entry.number} was left: {why}")
        if self._task.count != "all":
            return _Finished(
                "no_match", f"only {self._done} of {self._task.count}: {reason}" if self._done else reason
            )
        for entry in self._agenda.in_doubt(self._workspace, self._present):
            known = entry.as_known(self._cell.inspection.turns_parts)
            return _Finished("unsure", f"part {entry.number} was left: {known.reason or entry.shortfall}")
        return _Finished("done") if self._done else _Finished("no_match", reason)

    def _lacks_room(self, entry: Entry) -> bool:
        place = not self._agenda.is_open(entry) and self._agenda.destination(entry)
        return bool(
            place and not len(free_spots(self._cell.places[place], entry.part.solid, self._workspace))
        )

    def _full(self, entry: Entry) -> _Finished:
        place = self._agenda.destination(entry)
        return _Finished(
            "full", f'"{place}" has no room in reach for part {entry.number}: empty it and run again'
        )

    def _finish(self, entry: Entry, held: bool = False) -> None:
        self._done += 1
        self._report(entry, held)

    def _report(self, entry: Entry, held: bool = False) -> None:
        entry.is_reported = True
        self._records.append(record := PartRecord.of(entry, self._cell, held))
        if self._on_record:
            self._on_record(record)

    def _observe(self, phase: Phase, route: Route) -> None:
        entry = self._entry_of(route)
        if phase == "lifted":
            self._route = route
            entry.move(route.part.solid.pose @ invert(entry.part.solid.pose))
        elif phase == "delivered" and route.delivery:  # set aside
            entry.move(route.delivery.release @ invert(route.grasp.pose))
        if self._observer:
            self._observer(phase, route)

    def _entry_of(self, route: Route) -> Entry:
        return next(entry for entry in self._present if entry.part.id == route.part.id)
