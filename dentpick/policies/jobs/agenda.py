"""Which parts a job must still deal with, and where each goes."""

from dataclasses import replace

from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.task import Task
from dentpick.policies.grounding import _satisfies, is_in_condition, matching_parts
from dentpick.policies.jobs.ledger import Entry
from dentpick.policies.workspace import Workspace


def looks_again(cell: Cell) -> bool:
    return cell.inspection.turns_parts or bool(cell.extra_cameras)


def is_job(task: Task, cell: Cell) -> bool:
    """Whether it takes more than the one pick that a single scan decides."""
    has_condition = task.defect != "any" or bool(task.without)
    return task.action in ("sort", "inspect") or task.count != 1 or (has_condition and looks_again(cell))


class Agenda:
    def __init__(self, task: Task, cell: Cell) -> None:
        self._task, self._cell, self._every_side = task, cell, cell.inspection.turns_parts
        self._absences = Task(defect="clean" if task.defect == "clean" else "any", without=task.without)
        self._asks_for_absence = self._absences != Task()
        self.places = cell.sorting.names if task.action == "sort" else [task.place] if task.place else []
        for name in set(self.places) - set(cell.places):
            raise InputError(
                f'the cell has no place named "{name}": add [places.{name}], or change [sorting]'
            )

    def is_open(self, entry: Entry) -> bool:
        """Whether turning the part could change what the job does with it."""
        needs_verdict = self._task.action in ("sort", "inspect") and not entry.survey.defects
        return entry.can_show_more and (
            (needs_verdict and self._is_partly_unseen(entry)) or not self._is_decided(entry)
        )

    def meant(self, workspace: Workspace, entries: list[Entry]) -> tuple[list[Entry], str]:
        """Of the workspace's parts, those still to be dealt with or, with none, the reason.

        A part that shows the defect asked for comes before those that might have it on a hidden side.
        """
        hoped, reason = self._matches(self._task, workspace, entries, if_open=True)
        if (
            hoped and getattr(self._task, "rank", 1) != 1
        ):  # which is second depends on the verdict on the first
            rivals, _ = self._matches(self._task.attributes_only(), workspace, entries, if_open=True)
            return [entry for entry in rivals if not self._is_decided(entry)] or hoped, reason
        sure, _ = self._matches(self._task, workspace, entries, if_open=False)
        return sure if sure and not self._asks_for_absence else hoped, reason

    def possible(self, workspace: Workspace, entries: list[Entry]) -> int:
        """How many parts match, or may once they are turned."""
        return len(self._matches(self._task, workspace, entries, if_open=True)[0])

    def in_doubt(self, workspace: Workspace, entries: list[Entry]) -> list[Entry]:
        """Those left that might be meant, but of which that cannot be told."""
        return [
            entry
            for entry, part in zip(entries, workspace.parts, strict=True)
            if not (entry.is_reported or self.is_in_place(entry))
            and _satisfies(part, self._task, self.fits(entry)) is None
        ]

    def fits(self, entry: Entry, if_open: bool | None = None) -> bool | None:
        """Whether it is in the condition asked for; None if that cannot be told."""
        if self._is_decided(entry):
            return is_in_condition(entry.as_known(every_side=False), self._task)
        return if_open if entry.can_show_more else None

    def is_in_place(self, entry: Entry) -> bool:
        return bool(entry.place) or any(
            self._cell.places[name].holds(entry.part.center) for name in self.places
        )

    def destination(self, entry: Entry) -> str | None:
        if self._task.action != "sort":
            return self._task.place
        routes, known = self._cell.sorting, entry.as_known(self._every_side)
        if known.verdict != "defective":
            return str(getattr(routes, known.verdict))
        worst = max(known.defects, key=lambda defect: defect.depth)
        return getattr(routes, worst.kind, None) or routes.defective

    def _matches(
        self, task: Task, workspace: Workspace, entries: list[Entry], if_open: bool
    ) -> tuple[list[Entry], str]:
        entry_of = {
            entry.as_known(self._every_side, part): entry
            for entry, part in zip(entries, workspace.parts, strict=True)
        }
        parts, reason = matching_parts(
            task, replace(workspace, parts=list(entry_of)), lambda part: self.fits(entry_of[part], if_open)
        )
        pending = [entry_of[part] for part in parts]
        return [entry for entry in pending if not (entry.is_reported or self.is_in_place(entry))], reason

    def _is_decided(self, entry: Entry) -> bool:
        """A defect that is found decides it, but one that is not found does only once every side is seen."""
        known = entry.as_known(every_side=False)
        if self._asks_for_absence:
            return is_in_condition(known, self._absences) is False or not self._is_partly_unseen(entry)
        return bool(is_in_condition(known, self._task)) or not self._is_partly_unseen(entry)

    def _is_partly_unseen(self, entry: Entry) -> bool:
        return self._every_side and bool(entry.shortfall)
