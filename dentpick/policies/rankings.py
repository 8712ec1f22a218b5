"""The order in which a task's superlative, relation or location puts the parts."""

import math
from typing import NamedTuple

from dentpick.cell.task import Task
from dentpick.cell.transforms import Z
from dentpick.perception.parts import Part
from dentpick.policies.attributes import hollows
from dentpick.policies.locations import TIE, apparent_positions, remoteness
from dentpick.policies.relations import gap
from dentpick.policies.workspace import Workspace

SIZE_ERROR, DEPTH_ERROR = 0.0005, 0.0001
DEPTH_SHARE, ESTIMATED_DEPTH_SHARE = 0.05, 0.25  # further error, where the floor is seen and where it is not
NEIGHBOUR_TIE = 0.02  # of two parts beside a third, one must be much nearer to be "the one next to" it


class Key(NamedTuple):
    value: float  # least first; NaN where the scan cannot say
    error: float = 0.0

    def surely_precedes(self, other: Key) -> bool:
        return self.value + self.error <= other.value - other.error


class Ranking(NamedTuple):
    keys: dict[Part, Key]
    is_by_location: bool = False


def ranking_for(task: Task, parts: list[Part], anchors: list[Part], workspace: Workspace) -> Ranking | None:
    if task.superlative:
        measure = damaged_in_view if task.superlative.endswith("damaged") else _size
        sign = 1 if task.superlative in ("smallest", "shortest", "least_damaged") else -1
        keys = {part: measure(part, task) for part in parts}
        return Ranking({part: key._replace(value=sign * key.value) for part, key in keys.items()})
    kind = task.relation.kind if task.relation else None
    if kind in ("nearest_to", "farthest_from") or (kind == "next_to" and not task.location):
        sign, tie = -1 if kind == "farthest_from" else 1, NEIGHBOUR_TIE if kind == "next_to" else TIE
        gaps = {
            part: min((gap(part, each, workspace) for each in anchors if each is not part), default=math.nan)
            for part in parts
        }
        return Ranking({part: Key(sign * gaps[part], tie / 2) for part in parts})
    if task.location:
        distances = dict(
            zip(workspace.parts, remoteness(apparent_positions(workspace), task.location), strict=True)
        )
        return Ranking({part: Key(distances[part], TIE / 2) for part in parts}, is_by_location=True)
    return None


def damaged_in_view(part: Part, task: Task) -> Key:
    """The depth of its deepest defect of the kind asked for."""
    defects = list(part.defects)
    if task.defect in ("dent", "scratch"):
        defects = [each for each in hollows(part) if each.kind in (task.defect, "other")]
    # A part known to be damaged where this scan does not look has no depth to compare.
    if part.verdict == "unsure" or (not defects and task.defect not in ("any", "clean")):
        return Key(math.nan)
    if not defects:
        return Key(0.0, DEPTH_ERROR)
    deepest = max(defects, key=lambda each: each.depth)
    share = ESTIMATED_DEPTH_SHARE if deepest.depth_is_estimate else DEPTH_SHARE
    return Key(deepest.depth, DEPTH_ERROR + share * deepest.depth)


def _size(part: Part, task: Task) -> Key:
    if part.is_partly_hidden or not part.is_one_body:
        return Key(math.nan)
    if task.superlative in ("largest", "smallest"):
        return Key(math.cbrt(part.solid.volume), SIZE_ERROR)
    return Key(part.solid.extreme(Z) + part.solid.extreme(-Z), SIZE_ERROR)
