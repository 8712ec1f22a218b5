"""Which parts a job must still deal with, which of them need turning, and where each goes."""

from dataclasses import replace

from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.places import Place
from dentpick.cell.task import Task
from dentpick.policies.attributes import Answer, doubt_about, has_attributes, is_in_condition
from dentpick.policies.grounding import matching_parts
from dentpick.policies.jobs.ledger import Entry, Look


def looks_again(cell: Cell) -> bool:
    return cell.inspection.turns_parts or bool(cell.extra_cameras)


def is_job(task: Task, cell: Cell) -> bool:
    """Whether it takes more than the one pick that a single scan decides."""
    has_condition = task.defect != "any" or bool(task.without)
    return task.asks_for_verdicts or task.count != 1 or (has_condition and looks_again(cell))


def places_for(task: Task, cell: Cell) -> list[Place]:
    """Where its parts may go. A place that the cell lacks is refused."""
    names = cell.sorting.names if task.action == "sort" else [task.place] if task.place else []
    for name in sorted(set(names) - set(cell.places)):
        raise InputError(f'the job needs a place named "{name}": add [places.{name}] to the cell file')
    return [cell.places[name] for name in names]


class Agenda:
    def __init__(self, task: Task, cell: Cell) -> None:
        self.task, self.cell, self.every_side = task, cell, cell.inspection.turns_parts
        self._places = places_for(task, cell)

    def meant(self, look: Look) -> tuple[list[Entry], str]:
        """Those still to be dealt with or, with none, the reason."""
        task = self.task
        hoped, reason = self._matches(task, look, if_open=True)
        shown = [] if task.asks_for_absence else self._matches(task, look, if_open=False)[0]
        sure, by_damage = shown, task.superlative in ("most_damaged", "least_damaged")
        if shown and task.is_relative and not by_damage:  # a part farther left may hide its defect
            sure = self._matches(task, look, if_open=None)[0]
        # Which part is second depends on the verdict on the first, and which is worst on them all.
        is_tangled = (hoped and task.ordinal) or (shown and not sure and not hoped)
        if is_tangled or (task.superlative == "most_damaged" and not sure):
            rivals, _ = self._matches(task.attributes_only(), look, if_open=True)
            if undecided := [entry for entry in rivals if not self._is_decided(entry)]:
                return undecided, ""
        # A part that shows the defect asked for comes before those that may have it on a hidden side.
        return sure or hoped, reason

    def shortage(self, look: Look) -> str:
        """Why a job for so many parts should not be begun; empty if it may."""
        count, possible = self.task.count, len(self._matches(self.task, look, if_open=True)[0])
        is_short = count != "all" and 0 < possible < count
        return f"{count} parts were asked for, but at most {possible} in view match" if is_short else ""

    def doubts(self, look: Look) -> dict[Entry, str]:
        """For each part left that may or may not be meant, why that cannot be told."""
        colors = look.workspace.inspection.scan.colors
        known = {entry: entry.as_known(self.every_side) for entry in look.entries if self._is_pending(entry)}
        return {
            entry: doubt_about(part, self.task, colors)
            for entry, part in known.items()
            if has_attributes(part, self.task, self.fits(entry, None), colors) is None
        }

    def is_open(self, entry: Entry) -> bool:
        """Whether turning the part could change what the job does with it."""
        if not entry.can_show_more:
            return False
        return not self._is_decided(entry) or (self._lacks_verdict(entry) and self._is_partly_unseen(entry))

    def destination(self, entry: Entry) -> str | None:
        """A part with defects of both kinds goes by the deepest."""
        if self.task.action != "sort":
            return self.task.place
        known = entry.as_known(self.every_side)
        kinds = [defect.kind for defect in sorted(known.defects, key=lambda d: (d.kind == "other", -d.depth))]
        return self.cell.sorting.place_for(known.verdict, *kinds[:1])

    def _matches(self, task: Task, look: Look, if_open: Answer) -> tuple[list[Entry], str]:
        """`if_open` is the answer taken for each part whose condition a further view may settle."""
        entry_of = {
            replace(entry.as_known(self.every_side, part), id=entry.number): entry
            for entry, part in zip(look.entries, look.workspace.parts, strict=True)
        }
        workspace = replace(look.workspace, parts=list(entry_of))
        parts, reason = matching_parts(task, workspace, lambda part: self.fits(entry_of[part], if_open))
        return list(filter(self._is_pending, map(entry_of.__getitem__, parts))), reason

    def fits(self, entry: Entry, if_open: Answer) -> Answer:
        if self._is_decided(entry):
            return is_in_condition(entry.as_known(every_side=False), self.task)
        return if_open if entry.can_show_more else None

    def _is_decided(self, entry: Entry) -> bool:
        """A defect that is found decides its condition. One that is not does so once every side is seen."""
        known, task = entry.as_known(every_side=False), self.task
        if task.asks_for_absence:
            absences = Task(defect="clean" if task.defect == "clean" else "any", without=task.without)
            return is_in_condition(known, absences) is False or not self._is_partly_unseen(entry)
        return bool(is_in_condition(known, task)) or not self._is_partly_unseen(entry)

    def _lacks_verdict(self, entry: Entry) -> bool:
        defects, routes = entry.survey.defects, self.cell.sorting
        if self.task.action == "sort" and (routes.dent or routes.scratch):
            return all(defect.kind == "other" and not defect.departure for defect in defects)
        return self.task.asks_for_verdicts and not defects

    def _is_partly_unseen(self, entry: Entry) -> bool:
        return self.every_side and bool(entry.shortfall)

    def _is_pending(self, entry: Entry) -> bool:
        return not entry.is_done and not any(place.holds(entry.part.center) for place in self._places)
