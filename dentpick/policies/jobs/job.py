"""The job loop: look, lift the next part, turn it if need be, and deliver it or put it back."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dentpick.cell.config import Cell
from dentpick.cell.devices import Devices
from dentpick.cell.task import Task
from dentpick.cell.transforms import invert
from dentpick.policies.advice import Adviser
from dentpick.policies.attempt import Observer, Phase
from dentpick.policies.blockers import is_in_a_heap
from dentpick.policies.grip import GENTLE_SPEED
from dentpick.policies.jobs.agenda import Agenda
from dentpick.policies.jobs.endings import Ending, Status, place_is_full
from dentpick.policies.jobs.hold import Hold
from dentpick.policies.jobs.ledger import MOST_GRIPS, Entry, Went
from dentpick.policies.jobs.packing import Stowage
from dentpick.policies.jobs.records import PartRecord
from dentpick.policies.jobs.selector import Selector
from dentpick.policies.loop import Outcome, pick
from dentpick.policies.routes import Route


@dataclass(frozen=True, eq=False)
class JobOutcome:
    status: Status
    message: str
    records: list[PartRecord]  # one for each part seen, in the order in which the job was done with them
    picks: list[Outcome] = field(repr=False)


def run_job(
    devices: Devices,
    cell: Cell,
    task: Task,
    on_record: Callable[[PartRecord], None] | None = None,
    observer: Observer | None = None,
    stowage: Stowage | None = None,
    adviser: Adviser | None = None,
) -> JobOutcome:
    """Carry out any task. The arm must be at home, and unseen places empty but for the `stowage`."""
    return _Job(devices, cell, task, on_record, observer, stowage or Stowage(), adviser).run()


@dataclass
class _Reports:
    """Apart from the job, which the selector must not refer to: a cycle would keep its scans in memory."""

    cell: Cell
    on_record: Callable[[PartRecord], None] | None
    records: list[PartRecord] = field(default_factory=list)

    def finish(self, entry: Entry, went: Went) -> None:
        entry.went, entry.is_done = went, True
        self.add(entry)

    def add(self, entry: Entry) -> None:
        self.records.append(record := PartRecord.of(entry, self.cell))
        if self.on_record:
            self.on_record(record)


class _Job:
    def __init__(
        self,
        devices: Devices,
        cell: Cell,
        task: Task,
        on_record: Callable[[PartRecord], None] | None,
        observer: Observer | None,
        stowage: Stowage,
        adviser: Adviser | None,
    ) -> None:
        self._devices, self._cell, self._task = devices, cell, task
        self._reports, self._observer = _Reports(cell, on_record), observer
        self._agenda, self._stowage = Agenda(task, cell), stowage
        self._selector = Selector(self._agenda, devices.extra_cameras, stowage, self._reports.finish, adviser)
        self._picks: list[Outcome] = []

    def run(self) -> JobOutcome:
        status: Status
        try:
            if self._task.action == "pick" and self._task.count != 1:
                raise Ending("no_grasp", "the gripper holds one part at a time: say where to put them")
            while not self._selector.has_enough:
                self._next_part()
            status, message = "done", ""
        except Ending as early:
            status, message = early.status, early.message
        finally:
            for entry in self._selector.left_over():
                self._reports.add(entry)
        return JobOutcome(status, message, self._reports.records, self._picks)

    def _next_part(self) -> None:
        lift = Task("pick", constraints=self._task.constraints)
        self._picks.append(outcome := pick(self._devices, self._cell, lift, self._selector, self._observe))
        if outcome.status == "done":
            self._handle(self._lifted, is_firm=any(tried.result == "slip" for tried in outcome.tries))
        elif outcome.status == "no_grasp":
            self._selector.give_up(outcome.plans[-1], outcome.message)
        elif outcome.status == "no_match":
            raise self._selector.ending(outcome.message)
        else:
            raise Ending("dropped" if outcome.status == "dropped" else "failed", outcome.message)

    def _handle(self, route: Route, is_firm: bool) -> None:
        """Of the part that has just been lifted."""
        agenda, entry = self._agenda, self._selector.entry_of(route.part)
        is_slow = is_firm or "gentle" in self._task.constraints
        hold = Hold(self._devices, self._selector.workspace, route, GENTLE_SPEED if is_slow else 1.0)
        entry.went = "lost"  # until it is known to be somewhere
        if agenda.is_open(entry):
            seen = entry.survey.seen
            hold.show(entry.survey, lambda: not agenda.is_open(entry))
            entry.grips, entry.is_exhausted = entry.grips + 1, entry.survey.seen <= seen
        if agenda.is_open(entry):
            self._set_down_to_regrasp(entry, hold)
        elif entry in self._selector.meant()[0] and self._task.action != "inspect":
            self._deliver(entry, hold, is_gentle=is_slow or not entry.survey.defects)
        else:
            hold.put_back()
        if not entry.is_done:
            entry.went, entry.returns = "stayed", entry.returns + 1
            if entry.returns > 2 * MOST_GRIPS:
                raise Ending("failed", f"part {entry.number} looks different each time that it is set down")

    def _set_down_to_regrasp(self, entry: Entry, hold: Hold) -> None:
        """Back where it lay, unless that was in a heap and it is to leave the table in any case."""
        leaves_heap = self._task.action == "sort" and is_in_a_heap(entry.part, self._selector.workspace)
        if leaves_heap and (moved := hold.set_aside()) is not None:
            entry.move(moved)
        else:
            hold.put_back()

    def _deliver(self, entry: Entry, hold: Hold, is_gentle: bool) -> None:
        place = self._agenda.destination(entry)
        if place is None:
            hold.keep()
            self._reports.finish(entry, "held")
        elif resting := hold.deliver(self._cell.places[place], is_gentle, self._stowage):
            entry.place, entry.resting = place, resting
            self._reports.finish(entry, "placed")
        else:
            hold.put_back()
            entry.went = "stayed"
            raise place_is_full(place, entry)

    def _observe(self, phase: Phase, route: Route) -> None:
        entry = self._selector.entry_of(route.part)
        if phase == "lifted":  # the gripper may have followed it some way
            self._lifted = route
            entry.move(route.part.solid.pose @ invert(entry.part.solid.pose))
        elif phase == "delivered" and route.delivery:  # it was in the way, and has been set aside
            entry.move(route.delivery.transfer(route.grasp))
        if self._observer:
            self._observer(phase, route)
