"""What a job knows of each part, carried from one look at the table to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.scan import Scan
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import rigid
from dentpick.perception.fusion.cameras import add_views
from dentpick.perception.fusion.survey import Survey
from dentpick.perception.fusion.views import View, found_again, has_whole_model
from dentpick.perception.parts import Part
from dentpick.policies.loop import SAME_PART
from dentpick.policies.workspace import Workspace

Went = Literal["stayed", "placed", "held", "lost"]
UNMOVED = 0.008  # a part that is farther from where it was left may have turned, or be another
SAME_SIZE = 0.0015
MOST_GRIPS = 4
NO_MODEL = "its unseen sides are unknown: give its mesh in the cell file"


@dataclass(eq=False)
class Entry:
    number: int
    part: Part  # as the latest look at the table found it
    origin: Array
    survey: Survey
    grips: int = 0  # in which it was turned
    returns: int = 0  # to the table, after a lift
    is_exhausted: bool = False  # no further grip would show more
    is_done: bool = False
    went: Went = "stayed"
    place: str | None = None
    resting: Solid | None = None  # in that place

    @property
    def can_show_more(self) -> bool:
        return has_whole_model(self.part) and not self.is_exhausted and self.grips < MOST_GRIPS

    @property
    def shortfall(self) -> str:
        """Why not all of it can be vouched for; empty if it can."""
        return self.survey.shortfall() if has_whole_model(self.part) else NO_MODEL

    def move(self, T: Array) -> None:
        self.part, self.survey.part = self.part.moved(T), self.survey.part.moved(T)

    def as_known(self, every_side: bool, part: Part | None = None) -> Part:
        """As one look found it, with what all have shown. With `every_side`, clean means clean all over."""
        known = self.survey.so_far() if has_whole_model(self.part) or self.survey.defects else self.part
        if every_side and known.verdict == "clean" and (shortfall := self.shortfall):
            known = replace(known, verdict="unsure", reason=shortfall)
        findings = {name: getattr(known, name) for name in ("verdict", "reason", "score", "seen", "defects")}
        return replace(part or self.part, **findings)


class Look(NamedTuple):
    workspace: Workspace
    entries: list[Entry]  # for each of its parts


class Ledger:
    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self.entries: list[Entry] = []

    def update(self, workspace: Workspace, extra_scans: Sequence[Scan]) -> Look:
        unclaimed, found = list(self.entries), []
        for part in workspace.parts:
            view = View.of(part, workspace.inspection.scan, workspace.T_world_scan)
            entry = min(unclaimed, key=lambda entry: _gap(entry, part), default=None)
            if entry and _gap(entry, part) < SAME_PART:
                unclaimed.remove(entry)
                is_news = not entry.place and self._revisit(entry, view)
            else:
                entry = Entry(len(self.entries) + 1, part, part.center, Survey(view, self._cell))
                is_news = True
                self.entries.append(entry)
            if is_news and has_whole_model(part):
                add_views(entry.survey, extra_scans, workspace.parts, self._cell)
            found.append(entry)
        return Look(workspace, found)

    def _revisit(self, entry: Entry, view: View) -> bool:
        """Whether the view was taken into account. A defect once found stands."""
        part, survey, before = view.part, entry.survey, entry.part
        is_alike = part.kind == before.kind and np.abs(part.size - before.size).max() < SAME_SIZE
        is_unmoved, entry.part = _gap(entry, part) < UNMOVED, part
        if not (survey.defects or (is_unmoved and (is_alike or entry.grips))):
            entry.survey, entry.is_exhausted = Survey(view, self._cell), False
            return True
        solid = survey.part.solid.moved(rigid(position=part.center - before.center))
        survey.part = survey.part.at(
            (found_again(solid, part.points) if has_whole_model(survey.part) else solid).pose
        )
        survey.part = replace(survey.part, id=part.id)
        # A part may wait through many looks, and each would give noise another chance to condemn it.
        if is_news := bool(entry.grips or not self._cell.inspection.turns_parts) and not entry.is_done:
            survey.add(replace(view, pose=survey.part.solid.pose))
        return is_news


def _gap(entry: Entry, part: Part) -> float:
    return float(np.linalg.norm((entry.resting or entry.part.solid).center - part.center))
