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

SIZE_TIE, DEPTH_TIE = 0.001, 0.0002
NEIGHBOUR_TIE = 0.02  # of two parts beside a third, one must be much nearer to be "the one next to" it


class Ranking(NamedTuple):
    keys: dict[Part, float]  # least first; NaN where the scan cannot say
    tie: float
    is_by_location: bool = False


def ranking_for(task: Task, parts: list[Part], anchors: list[Part], workspace: Workspace) -> Ranking | None:
    if task.superlative:
        sign = 1 if task.superlative in ("smallest", "shortest", "least_damaged") else -1
        tie = DEPTH_TIE if task.superlative.endswith("damaged") else SIZE_TIE
        return Ranking({part: sign * _measure(part, task) for part in parts}, tie)
    kind = task.relation.kind if task.relation else None
    if kind in ("nearest_to", "farthest_from") or (kind == "next_to" and not task.location):
        sign = -1 if kind == "farthest_from" else 1
        gaps = {
            part: min((gap(part, each, workspace) for each in anchors if each is not part), default=math.nan)
            for part in parts
        }
        return Ranking(
            {part: sign * gaps[part] for part in parts}, NEIGHBOUR_TIE if kind == "next_to" else TIE
        )
    if task.location:
        distances = remoteness(apparent_positions(workspace), task.location)
        return Ranking({part: float(distances[workspace.parts.index(part)]) for part in parts}, TIE, True)
    return None


def _measure(part: Part, task: Task) -> float:
    if task.superlative in ("most_damaged", "least_damaged"):
        if part.verdict == "unsure":
            return math.nan
        kinds = (task.defect, "other")
        defects = (
            [each for each in hollows(part) if each.kind in kinds]
            if task.defect in ("dent", "scratch")
            else part.defects
        )
        # A part known to be damaged where this scan does not look has no depth to compare.
        return max(
            (each.depth for each in defects), default=0.0 if task.defect in ("any", "clean") else math.nan
        )
    if part.is_partly_hidden or not part.is_one_body:
        return math.nan
    if task.superlative in ("largest", "smallest"):
        return math.cbrt(part.solid.volume)
    return part.solid.extreme(Z) + part.solid.extreme(-Z)
