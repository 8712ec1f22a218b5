"""The policy that a job gives the pick loop: which part to lift next, and how to grip it."""

from collections.abc import Callable, Sequence
from itertools import islice

from dentpick.cell.config import Cell
from dentpick.cell.devices import Camera
from dentpick.cell.scan import Scan
from dentpick.cell.task import Task
from dentpick.cell.transforms import Z
from dentpick.perception.fusion.cameras import with_poses
from dentpick.perception.inspection import inspect
from dentpick.perception.parts import Part
from dentpick.policies.advice import Advice, Adviser, confirmed
from dentpick.policies.blockers import is_free
from dentpick.policies.grasps import all_grasps, rank_grasps, tight_grasps
from dentpick.policies.grounding import Choice
from dentpick.policies.jobs.agenda import Agenda
from dentpick.policies.jobs.endings import Ending, place_is_full
from dentpick.policies.jobs.ledger import Entry, Ledger, Look, Went
from dentpick.policies.jobs.packing import Stowage, free_spots
from dentpick.policies.jobs.showing import for_showing
from dentpick.policies.planning import Plan
from dentpick.policies.workspace import Workspace

NO_GRASP = "no grasp on it fits the gripper, is clear and can be reached"
PARTS_OFFERED = 4  # to each pick; ranking grasps on all of a tray would take longer than the pick


class Selector:
    def __init__(
        self,
        agenda: Agenda,
        extra_cameras: Sequence[Camera],
        stowage: Stowage,
        finish: Callable[[Entry, Went], None],
        adviser: Adviser | None = None,
    ) -> None:
        """`finish` is told of each part that was only to be inspected, once its verdict is in."""
        self._agenda, self._task, self._extra_cameras, self._finish = (
            agenda,
            agenda.task,
            extra_cameras,
            finish,
        )
        self._ledger, self._stowage, self._adviser = Ledger(agenda.cell), stowage, adviser
        self._looks: list[Look] = []  # the first, and the latest
        self._stuck: dict[Entry, str] = {}

    @property
    def workspace(self) -> Workspace:
        return self._looks[-1].workspace

    @property
    def has_enough(self) -> bool:
        return self._done == self._task.count

    @property
    def _done(self) -> int:
        return sum(entry.is_done for entry in self._ledger.entries)

    def __call__(self, scan: Scan, _: Task, cell: Cell) -> Plan:
        scan, *others = with_poses([scan, *(camera.capture() for camera in self._extra_cameras)], cell)
        workspace = Workspace.of(inspect(scan, cell), cell, tuple(self._stowage.solids))
        self._looks[1:] = [self._ledger.update(workspace, others)]
        meant, reason = self.meant()
        if len(self._looks) == 1 and (shortage := self._agenda.shortage(self._looks[0])):
            return Plan("no_match", shortage, workspace=workspace)
        while self._task.action == "inspect" and not all(map(self._agenda.is_open, meant)):
            self._finish(next(entry for entry in meant if not self._agenda.is_open(entry)), "stayed")
            meant, reason = self.meant()
        advice = Advice([entry.part for entry in meant], reason)
        if meant and self._adviser:
            advice = self._advice_on(meant, self._adviser)
            meant = list(map(self.entry_of, advice.parts))
        if not meant:
            return Plan("no_match", advice.reason, workspace=workspace)
        meant.sort(key=self._turn_of)
        place = None if self._agenda.is_open(meant[0]) else self._agenda.destination(meant[0])
        if place and not len(free_spots(cell.places[place], meant[0].part.solid, workspace)):
            raise place_is_full(place, meant[0])
        choices, wanted = (
            list(islice(filter(None, (self._choice(entry, advice) for entry in meant)), PARTS_OFFERED)),
            [e.part for e in meant],
        )
        return Plan("ok" if choices else "no_grasp", "" if choices else NO_GRASP, choices, workspace, wanted)

    def meant(self) -> tuple[list[Entry], str]:
        """The parts in view that are still to be dealt with or, with none, the reason."""
        if self.has_enough:
            return [], ""
        # The first look says which part is on the left, and so on: taking others must not change that.
        meant, reason = self._agenda.meant(self._looks[0 if self._task.is_relative else -1])
        in_view = [entry for entry in meant if entry in self._looks[-1].entries]
        reason = f"part {meant[0].number} has gone from view" if meant and not in_view else reason
        return [entry for entry in in_view if entry not in self._stuck], reason

    def entry_of(self, part: Part) -> Entry:
        workspace, entries = self._looks[-1]
        return entries[[each.id for each in workspace.parts].index(part.id)]

    def give_up(self, plan: Plan, reason: str) -> None:
        """On the parts of a plan that came to nothing. One that can show no more may yet move, as unsure."""
        for entry in map(self.entry_of, [choice.part for choice in plan.choices] or plan.wanted):
            if entry.grips and self._agenda.is_open(entry):
                entry.is_exhausted = True
            else:
                self._stuck[entry] = reason

    def ending(self, reason: str) -> Ending:
        """Once no part is left that the job can deal with."""
        count, done = self._task.count, self._done
        if self.has_enough:
            return Ending("done")
        for entry, why in self._stuck.items():
            return Ending("no_grasp", f"part {entry.number} was left: {why}")
        if count != "all" or (self._task.is_relative and reason):
            return Ending("no_match", f"stopped after {done} of {count}: {reason}" if done else reason)
        for entry, why in {} if self._task.is_relative else self._agenda.doubts(self._looks[-1]).items():
            return Ending("unsure", f"part {entry.number} was left: {why}")
        return Ending("done") if done else Ending("no_match", reason or "they are all in place already")

    def left_over(self) -> list[Entry]:
        """The parts that the job is not done with, but for any that only some earlier scan showed."""
        return [
            entry
            for entry in self._ledger.entries
            if not entry.is_done and (entry.grips or entry in self._looks[-1].entries)
        ]

    def _advice_on(self, meant: list[Entry], adviser: Adviser) -> Advice:
        """A part that may hide the defect asked for counts as having it, unless another shows it."""
        if_open = any(map(self._agenda.is_open, meant))
        measured = [part for part in self.workspace.parts if self.entry_of(part) in meant]
        return confirmed(
            adviser,
            self._task,
            self.workspace,
            measured,
            lambda part: self._agenda.fits(self.entry_of(part), if_open),
        )

    def _turn_of(self, entry: Entry) -> tuple[int, float]:
        """One that is half examined comes first, and one in doubt last, as a freer view may settle it."""
        if self._agenda.is_open(entry):
            stage = 0 if entry.grips else 2
        else:
            stage = 3 if entry.as_known(self._agenda.every_side).verdict == "unsure" else 1
        return stage, -round(entry.part.solid.extreme(Z), 2)

    def _choice(self, entry: Entry, advice: Advice) -> Choice | None:
        part, workspace = entry.as_known(every_side=False), self.workspace
        if not is_free(part, workspace):
            return None
        if not self._agenda.is_open(entry):
            own = advice.squeezes
            grasps = rank_grasps(part, workspace, own).grasps if own else tight_grasps(part, workspace)
        else:
            sets = (ranked(part, workspace) for ranked in (tight_grasps, all_grasps))
            grasps = next(
                filter(None, (for_showing(each, entry.survey, workspace.cell.gripper) for each in sets)), []
            )
        return Choice(entry.part, grasps, {}) if grasps else None
