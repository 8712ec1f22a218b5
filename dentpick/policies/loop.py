"""The pick loop: look, plan, try, and recover as in the paper's section 3.7."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.devices import Devices
from dentpick.cell.task import Task
from dentpick.perception.parts import Part
from dentpick.policies.attempt import Attempt, Observer, Result
from dentpick.policies.grasps import Grasp
from dentpick.policies.grounding import Choice
from dentpick.policies.planning import NO_ROUTE, Plan, Policy, first_route, geometric_policy
from dentpick.policies.routes import Route

SAME_PART = 0.025  # between centres in two scans
SAME_GRASP = 0.005, 0.95  # distance, and cosine between the closing directions
TRIES_BEFORE_RETARGETING = 2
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
    tries: list[Try]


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
    for _ in range(cell.recovery.attempts if cell.recovery.enabled else 1):
        plan = policy(devices.camera.capture(), task, cell)
        plans.append(plan)
        if plan.status != "ok":
            return Outcome(plan.status, plan.message, plans, tries)
        assert plan.workspace
        # A second look can rule parts out, never in: a bump must not hand a name or a verdict to another.
        choices = [
            choice
            for choice in plan.choices
            if any(_same_part(choice.part, first.part) for first in plans[0].choices)
        ]
        if not choices:
            return Outcome(
                "failed", f"a different part now seems to be the {task.describe_target()}", plans, tries
            )
        route = first_route(_reranked(choices, tries), task, plan.workspace)
        if route is None:
            return Outcome("no_grasp", NO_ROUTE, plans, tries)
        firm = any(tried.result == "slip" for tried in tries)
        result = Attempt(devices, plan.workspace, task, observer).run(route, firm)
        tries.append(Try(route, result))
        if result == "done" or result == "dropped":
            return Outcome(result, EXPLANATIONS.get(result, ""), plans, tries)
    return Outcome("failed", "; then ".join(EXPLANATIONS[tried.result] for tried in tries), plans, tries)


def _reranked(choices: list[Choice], tries: list[Try]) -> list[Choice]:
    """Without the grasps that failed. A part gets a second try before any other, and then goes last."""
    ranked = []
    for choice in choices:
        failed = [
            tried.route.grasp
            for tried in tries
            if tried.result != "moved" and _same_part(choice.part, tried.route.part)
        ]
        fresh = [grasp for grasp in choice.grasps if not any(_same_grasp(grasp, other) for other in failed)]
        turn = (len(failed) >= TRIES_BEFORE_RETARGETING, not failed)
        ranked.append((turn, replace(choice, grasps=fresh)))
    return [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]


def _same_part(a: Part, b: Part) -> bool:
    return a.kind == b.kind and bool(np.linalg.norm(a.center - b.center) < SAME_PART)


def _same_grasp(a: Grasp, b: Grasp) -> bool:
    near = np.linalg.norm(a.pose[:3, 3] - b.pose[:3, 3]) < SAME_GRASP[0]
    return bool(near and abs(a.pose[:3, 0] @ b.pose[:3, 0]) > SAME_GRASP[1])
