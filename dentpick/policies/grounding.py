"""Which part a task means: hard filters first, then the paper's equations 7 to 10 rank what is left."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dentpick.cell.task import Relation, Task
from dentpick.perception.parts import Part
from dentpick.policies.attributes import Answer, Naming, all_of, doubt_about, has_attributes
from dentpick.policies.attributes import is_in_condition as is_in_condition
from dentpick.policies.grasps import Grasp, Grasper, GraspSet
from dentpick.policies.locations import apparent_positions, is_clearly_elsewhere, lie_in, remoteness
from dentpick.policies.rankings import Ranking, ranking_for
from dentpick.policies.relations import TO_ANY_ANCHOR, is_related
from dentpick.policies.workspace import Workspace

EXPONENTS = {"shape": 1.5, "location": 1.5, "defect": 2.0, "geometry": 2.0, "reach": 1.0, "safety": 1.0}
LOWEST_TERM = 1e-3
AMPLE_REACH = 0.5  # reaching this share of a part's grasps is as good as reaching all

Doubts = dict[Part, str]  # why each may or may not be meant


@dataclass(frozen=True, eq=False)
class Choice:
    """A part that satisfies the task, and its grasps, best first."""

    part: Part
    grasps: list[Grasp]
    scores: dict[str, float]


class _NoMatch(Exception):
    """Its message is the reason."""


def matching_parts(
    task: Task,
    workspace: Workspace,
    in_condition: Callable[[Part], Answer] | None = None,
    is_named: Naming | None = None,
) -> tuple[list[Part], str]:
    """The parts meant or, with none, the reason.

    A task that is not relative gets every part with its attributes, whatever its count.
    `in_condition` stands in for `is_in_condition`, for a caller that knows more than this scan shows.
    It is asked about the target, never about an anchor.
    """
    try:
        return _meant(task, workspace, in_condition or partial(is_in_condition, task=task), is_named)[0], ""
    except _NoMatch as reason:
        return [], str(reason)


def _meant(
    task: Task, workspace: Workspace, in_condition: Callable[[Part], Answer], is_named: Naming | None
) -> tuple[list[Part], Doubts]:
    """The parts meant, and the others that might be."""
    colors, wanted = workspace.inspection.scan.colors, task.describe_target()
    if task.color and colors is None:
        raise _NoMatch(f"the scan has no colour, so the {wanted} cannot be told")
    fits = {
        part: has_attributes(part, task, in_condition(part), colors, is_named) for part in workspace.parts
    }
    doubts = {part: doubt_about(part, task, colors) for part, fit in fits.items() if fit is None}
    anchors: list[Part] = []

    def narrow(test: Callable[[Part], Answer], doubt: str) -> None:
        for part in [part for part, fit in fits.items() if fit is not False]:
            fits[part] = all_of(fits[part], test(part))
            if fits[part] is None:
                doubts.setdefault(part, doubt)
            else:
                doubts.pop(part, None)

    if relation := task.relation:
        anchors, possible = _anchors(relation, workspace, is_named)
        narrow(
            partial(_is_related_to_any, relation, anchors, possible, workspace),
            "the relation may or may not hold",
        )
    ranking = ranking_for(task, [part for part, fit in fits.items() if fit is not False], anchors, workspace)
    if task.location and (task.count == "all" or not (ranking and ranking.is_by_location)):
        inside = dict(zip(workspace.parts, lie_in(apparent_positions(workspace), task.location), strict=True))
        narrow(inside.__getitem__, "it lies on the boundary")
    sure = [part for part, fit in fits.items() if fit]
    if not sure:
        hint = "".join(f"; part {part.id} might be one, but {why}" for part, why in list(doubts.items())[:1])
        raise _NoMatch(f"no {wanted} among the {len(fits)} parts in view{hint}")
    if not task.is_relative:
        return sure, doubts
    if ranking and task.count != "all":
        return _ranked(task, task.count, sure, doubts, ranking, workspace), {}
    for part, why in doubts.items():
        raise _NoMatch(f"cannot tell whether part {part.id} is a {wanted}: {why}")
    if task.count not in ("all", len(sure)):
        ids = ", ".join(str(part.id) for part in sure)
        raise _NoMatch(f'{len(sure)} parts fit "{wanted}" ({ids}), but the instruction is for {task.count}')
    return sure, {}


def _anchors(
    relation: Relation, workspace: Workspace, is_named: Naming | None
) -> tuple[list[Part], list[Part]]:
    """Those that are sure, and those that are possible."""
    anchors, doubts = _meant(
        relation.anchor, workspace, partial(is_in_condition, task=relation.anchor), is_named
    )
    first, *others = [*anchors, *doubts]
    if others and relation.kind not in TO_ANY_ANCHOR:
        anchor = relation.anchor.describe_target()
        raise _NoMatch(f"cannot tell whether part {first.id} or part {others[0].id} is the {anchor}")
    return anchors, list(doubts)


def _is_related_to_any(
    relation: Relation, anchors: list[Part], possible: list[Part], workspace: Workspace, part: Part
) -> Answer:
    answers = [
        all_of(is_related(part, relation.kind, anchor, workspace), anchor in anchors or None)
        for anchor in anchors + possible
    ]
    return True if True in answers else None if None in answers else False


def _ranked(
    task: Task, count: int, sure: list[Part], doubts: Doubts, ranking: Ranking, workspace: Workspace
) -> list[Part]:
    keys, wanted, skipped = ranking.keys, task.describe_target(), (task.ordinal or 1) - 1
    order = sorted(sure, key=keys.__getitem__)
    ahead, chosen, behind = order[:skipped], order[skipped : skipped + count], order[skipped + count :]
    if len(chosen) < count:
        raise _NoMatch(
            f'"{wanted}" needs {skipped + count} matching parts, but {len(sure)} are surely in view'
        )
    if task.location and ranking.is_by_location and len(sure) == 1:
        index = workspace.parts.index(sure[0])
        if is_clearly_elsewhere(apparent_positions(workspace), index, task.location):
            raise _NoMatch(f"no {wanted}: the only match, part {sure[0].id}, is elsewhere")
    rivals = [
        *((part, other) for part in ahead for other in chosen),
        *((part, other) for part in chosen for other in [*behind, *doubts]),
    ]
    for first, second in rivals:
        if not keys[first].surely_precedes(keys[second]):
            is_unmeasured = math.isnan(keys[first].value + keys[second].value)
            why = doubts.get(second, "one is not fully in view" if is_unmeasured else "they are level")
            raise _NoMatch(f"cannot tell whether part {first.id} or part {second.id} is the {wanted}: {why}")
    return chosen


def rank_parts(parts: list[Part], task: Task, workspace: Workspace, grasper: Grasper) -> list[Choice]:
    """Best first, leaving out parts with no grasp."""
    choices = [choice_of(part, grasper(part, workspace), task, workspace) for part in parts]
    return sorted((each for each in choices if each.grasps), key=lambda choice: -choice.scores["total"])


def choice_of(part: Part, grasp_set: GraspSet, task: Task, workspace: Workspace) -> Choice:
    best, location = grasp_set.grasps[0].scores if grasp_set.grasps else defaultdict(float), 1.0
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
    terms = {name: min(max(term, LOWEST_TERM), 1.0) for name, term in terms.items()}
    return Choice(part, grasp_set.grasps, terms | {"total": total_of(terms)})


def total_of(terms: dict[str, float]) -> float:
    return math.prod(term ** EXPONENTS[name] for name, term in terms.items())
