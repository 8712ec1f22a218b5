"""The pick loop: look, plan, try, and recover as in the paper's section 3.7."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.devices import Devices
from dentpick.cell.task import Task
from dentpick.perception.parts import Part
from dentpick.policies.attempt import Attempt, Observer, Result
from dentpick.policies.clearing import route_aside
from dentpick.policies.grounding import Choice
from dentpick.policies.planning import NO_ROUTE, Plan, Policy, geometric_policy, route_to
from dentpick.policies.routes import Route
from dentpick.policies.workspace import Workspace

SAME_PART = 0.025  # between centres in two scans
TRIES_BEFORE_RETARGETING = 2
MOST_CLEARED = 8
LOOKS = 3  # for a part that an earlier look found
EXPLANATIONS: dict[Result, str] = {
    "moved": "the part moved after the scan",
    "force": "the gripper's force passed the alarm",
    "empty": "the fingers did not close on the part as planned",
    "slip": "the part slipped at lift-off",
    "dropped": "the part was dropped in transit",
}


@dataclass(frozen=True, eq=False)
class Try:
    route: Route
    result: Result


@dataclass(frozen=True, eq=False)
class Outcome:
    status: Literal["done", "not_understood", "no_match", "no_grasp", "failed", "dropped"]
    message: str
    plans: list[Plan]  # one for each look
    tries: list[Try]  # at the part that is wanted
    cleared: list[Try]  # at parts that were in its way


def pick(
    devices: Devices,
    cell: Cell,
    task: Task,
    policy: Policy = geometric_policy,
    observer: Observer | None = None,
) -> Outcome:
    """Carry out one task. The arm must be at home, out of the camera's view."""
    plans: list[Plan] = []
    tries: list[Try] = []
    cleared: list[Try] = []
    finish = partial(Outcome, plans=plans, tries=tries, cleared=cleared)
    attempts = cell.recovery.attempts if cell.recovery.enabled else 1
    while len(failures := [tried for tried in cleared + tries if tried.result != "done"]) < attempts:
        # The first look says which part is on the left, and so on: setting others aside must not change that.
        asked = task.attributes_only() if cleared else task
        for _ in range(LOOKS if plans else 1):
            plans.append(plan := policy(devices.camera.capture(), asked, cell))
            wanted = _still_wanted(plans[0], plan)
            if wanted or not _may_be_misread(plans[0], plan, task):
                break
        if plan.workspace is None or not plan.wanted:
            return finish(plan.status if plan.status != "ok" else "no_match", plan.message)
        if not wanted:
            return finish("failed", f"a different part now seems to be the {task.describe_target()}")
        choices = _reranked([choice for choice in plan.choices if choice.part in wanted], tries)
        route, record = route_to(choices, task, plan.workspace), tries
        if route is None and plan.may_clear and len(cleared) < MOST_CLEARED:
            failed = [tried.route.grasp for tried in failures if tried.result != "moved"]
            route, record = route_aside(wanted, plan.workspace, failed), cleared
        if route is None:
            return finish("no_grasp", plan.message or NO_ROUTE)
        firm = any(tried.result == "slip" for tried in failures)
        result = Attempt(devices, plan.workspace, task, observer).run(route, firm)
        record.append(Try(route, result))
        if result == "dropped" or (result == "done" and record is tries):
            return finish(result, EXPLANATIONS.get(result, ""))
    return finish("failed", "; then ".join(EXPLANATIONS[tried.result] for tried in failures))


def _still_wanted(first: Plan, plan: Plan) -> list[Part]:
    """A later look can rule parts out, never in: a bump must not hand a name or a verdict to another."""
    again = [_found_again(part, plan.workspace) for part in first.wanted] if plan.workspace else []
    return [part for part in plan.wanted if part in again]


def _may_be_misread(first: Plan, plan: Plan, task: Task) -> bool:
    """One scan can lose a shape or a faint defect. A defect that it finds on a clean part stands."""
    if not (first.wanted and plan.workspace):
        return False
    now = [plan.workspace.part_nearest(part.center) for part in first.wanted]
    return task.defect != "clean" or any(part and part.kind == "other" for part in now)


def _reranked(choices: list[Choice], tries: list[Try]) -> list[Choice]:
    """Without the grasps that failed. A part gets a second try before any other, and then goes last."""
    ranked = []
    for choice in choices:
        failed = [
            tried.route.grasp
            for tried in tries
            if tried.result != "moved" and _same_part(choice.part, tried.route.part)
        ]
        fresh = [grasp for grasp in choice.grasps if not any(map(grasp.resembles, failed))]
        turn = (len(failed) >= TRIES_BEFORE_RETARGETING, not failed)
        ranked.append((turn, replace(choice, grasps=fresh)))
    return [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]


def _found_again(part: Part, workspace: Workspace) -> Part | None:
    nearest = min(workspace.parts, key=lambda other: np.linalg.norm(other.center - part.center), default=None)
    return nearest if nearest and _same_part(part, nearest) else None


def _same_part(a: Part, b: Part) -> bool:
    return a.kind == b.kind and bool(np.linalg.norm(a.center - b.center) < SAME_PART)
