"""Which part a task means: hard filters first, then the paper's equations 7 to 10 rank what is left."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dentpick.cell.task import Task
from dentpick.perception.parts import Part
from dentpick.policies.grasps import Grasp, GraspSet, rank_grasps
from dentpick.policies.locations import TIE, apparent_positions, is_clearly_elsewhere, remoteness
from dentpick.policies.workspace import Workspace

SEMANTIC_WEIGHT, GEOMETRIC_WEIGHT, EXECUTION_WEIGHT = 1.5, 2.0, 1.0
LOWEST_TERM = 1e-3
AMPLE_REACH = 0.5  # reaching this share of a part's grasps is as good as reaching all


@dataclass(frozen=True, eq=False)
class Choice:
    """A part that satisfies the task, and its grasps, best first."""

    part: Part
    grasps: list[Grasp]
    scores: dict[str, float]


def matching_parts(
    task: Task, workspace: Workspace, in_condition: Callable[[Part], bool | None] | None = None
) -> tuple[list[Part], str]:
    """The parts that have every stated attribute or, with none, the reason.

    `in_condition` stands in for `is_in_condition`, for a caller that knows more than this scan shows.
    """
    in_condition = in_condition or partial(is_in_condition, task=task)
    parts, wanted = workspace.parts, task.describe_target()
    fits = [_satisfies(part, task, in_condition(part)) for part in parts]
    sure, doubtful = ([i for i, fit in enumerate(fits) if fit is answer] for answer in (True, None))
    if not sure:
        doubts = "".join(f"; part {parts[i].id} might be one, but {_doubt(parts[i])}" for i in doubtful[:1])
        return [], f"no {wanted} among the {len(parts)} parts in view{doubts}"
    if task.location is None:
        return [parts[i] for i in sure], ""
    positions = apparent_positions(workspace)
    distances = remoteness(positions, task.location)
    best = min(sure, key=lambda i: distances[i])
    if len(sure) == 1 and is_clearly_elsewhere(positions, best, task.location):
        return [], f"no {wanted}: the only match, part {parts[best].id}, is elsewhere"
    for rival in sure + doubtful:
        if rival != best and distances[rival] < distances[best] + TIE:
            why = _doubt(parts[rival]) if rival in doubtful else "they are level"
            return (
                [],
                f"cannot tell whether part {parts[best].id} or part {parts[rival].id} is the {wanted}: {why}",
            )
    return [parts[best]], ""


def rank_parts(parts: list[Part], task: Task, workspace: Workspace) -> list[Choice]:
    """Best first, leaving out parts with no grasp."""
    grasp_sets = [rank_grasps(part, workspace) for part in parts]
    choices = [
        Choice(part, grasp_set.grasps, _scores(part, grasp_set, task, workspace))
        for part, grasp_set in zip(parts, grasp_sets, strict=True)
        if grasp_set.grasps
    ]
    return sorted(choices, key=lambda choice: -choice.scores["total"])


def _satisfies(part: Part, task: Task, in_condition: bool | None) -> bool | None:
    """None where the inspection cannot say."""
    answers = _is_of_kind(part, task.kind), in_condition
    if False in answers and part.is_one_body:
        return False
    return True if all(answers) and part.is_one_body else None


def _is_of_kind(part: Part, kind: str) -> bool | None:
    kinds = part.match.kinds if part.match else (part.shape,)
    if kind == "any" or kinds == (kind,):
        return True
    return None if kind in kinds or kinds == ("other",) else False


def is_in_condition(part: Part, task: Task) -> bool | None:
    if task.defect == "any":
        return True
    if part.verdict == "unsure":
        return None
    if task.defect in ("defective", "clean"):
        return part.verdict == task.defect
    kinds = {defect.kind for defect in part.defects if defect.departure in (None, "missing")}
    return True if task.defect in kinds else None if "other" in kinds else False


def _doubt(part: Part) -> str:
    if part.reason:
        return part.reason
    if not part.is_one_body:
        return "it may be several parts, or run out of the picture"
    return (
        "its shape is in doubt"
        if part.name is None and (part.match or part.shape == "other")
        else "too little of its defect is in view to tell the kind"
    )


def _scores(part: Part, grasp_set: GraspSet, task: Task, workspace: Workspace) -> dict[str, float]:
    best, location = grasp_set.grasps[0].scores, 1.0
    if task.location:
        positions = apparent_positions(workspace)
        distances = remoteness(positions, task.location)
        extent = float(np.linalg.norm(np.ptp(positions, axis=0))) + float(part.size.max())
        location = 1 - float(distances[workspace.parts.index(part)] - distances.min()) / extent
    terms = {
        "shape": part.fit,
        "location": location,
        "defect": {"any": 1.0, "clean": 1 - part.score}.get(task.defect, part.score),
        "geometry": best["align"] * best["clear"],
        "reach": grasp_set.reach / AMPLE_REACH,
        "safety": best["safe"],
    }
    s = {name: min(max(term, LOWEST_TERM), 1.0) for name, term in terms.items()}
    s["total"] = (
        (s["shape"] * s["location"]) ** SEMANTIC_WEIGHT
        * (s["defect"] * s["geometry"]) ** GEOMETRIC_WEIGHT
        * (s["reach"] * s["safety"]) ** EXECUTION_WEIGHT
    )
    return s
