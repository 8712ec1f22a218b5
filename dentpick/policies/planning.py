"""Policies, which map a scan and a task to ranked grasps or a refusal, and the default one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from dentpick.cell.config import DEFAULT_CELL, Cell
from dentpick.cell.errors import NotUnderstood
from dentpick.cell.scan import Scan
from dentpick.cell.task import Task
from dentpick.cell.transforms import invert
from dentpick.perception.inspection import inspect
from dentpick.perception.parts import Part
from dentpick.policies.advice import Advice, Adviser, confirmed, learned_adviser
from dentpick.policies.blockers import burdens, is_free
from dentpick.policies.grasps import Grasp, Grasper, rank_grasps
from dentpick.policies.grounding import Choice, matching_parts, rank_parts
from dentpick.policies.language import parse
from dentpick.policies.routes import Route, first_route
from dentpick.policies.workspace import Workspace

NO_ROUTE = "the arm has no collision-free way to any grasp and on to the place"


@dataclass(frozen=True, eq=False)
class Plan:
    """`choices` are in the world frame; `target` and `grasp` are the best of them, in the scan's frame."""

    status: Literal["ok", "not_understood", "no_match", "no_grasp"]
    message: str = ""
    choices: list[Choice] = field(default_factory=list, repr=False)
    workspace: Workspace | None = field(default=None, repr=False)
    wanted: list[Part] = field(default_factory=list, repr=False)  # all that satisfy the task, grasp or none
    may_clear: bool = field(default=True, repr=False)  # whether other parts may be moved out of the way

    def __post_init__(self) -> None:
        if not self.wanted:
            object.__setattr__(self, "wanted", [choice.part for choice in self.choices])

    @property
    def target(self) -> Part | None:
        return (
            self.choices[0].part.moved(invert(self.workspace.T_world_scan))
            if self.choices and self.workspace
            else None
        )

    @property
    def grasp(self) -> Grasp | None:
        if not self.choices or not self.workspace:
            return None
        return self.choices[0].grasps[0].moved(invert(self.workspace.T_world_scan))

    def to_dict(self) -> dict[str, Any]:
        target, grasp = self.target, self.grasp
        return {
            "status": self.status,
            "message": self.message,
            "target": target and target.to_dict(),
            "grasp": grasp and grasp.to_dict(),
            "grounding": {name: round(score, 4) for name, score in self.choices[0].scores.items()}
            if target
            else None,
            "reach_checked": bool(self.workspace and self.workspace.calibrated),
        }


Policy = Callable[[Scan, Task, Cell], Plan]


def geometric_policy(scan: Scan, task: Task, cell: Cell) -> Plan:
    return advised_policy(None, scan, task, cell)


def advised_policy(adviser: Adviser | None, scan: Scan, task: Task, cell: Cell) -> Plan:
    inspection = inspect(scan, cell)
    if not inspection.has_table:
        return Plan(
            "no_match", "the scan shows one surface and no table: it can be inspected, but not picked from"
        )
    return plan_in(Workspace.of(inspection, cell), task, adviser)


def plan_in(
    workspace: Workspace, task: Task, adviser: Adviser | None = None, grasper: Grasper = rank_grasps
) -> Plan:
    advice = Advice(*matching_parts(task, workspace))
    if adviser:
        advice = confirmed(adviser, task, workspace, advice.parts)
    if not (parts := advice.parts):
        return Plan("no_match", advice.reason, workspace=workspace)
    if workspace.calibrated and task.place and task.place not in workspace.cell.places:
        return Plan("no_grasp", f'the cell has no place named "{task.place}"', workspace=workspace)
    if advice.squeezes:
        grasper = partial(rank_grasps, squeezes=advice.squeezes)
    choices = rank_parts([part for part in parts if is_free(part, workspace)], task, workspace, grasper)
    if not choices:
        return Plan("no_grasp", _why_no_grasp(parts, task, workspace), [], workspace, parts)
    return Plan("ok", "", choices, workspace, parts)


def _why_no_grasp(parts: list[Part], task: Task, workspace: Workspace) -> str:
    target = task.describe_target()
    if not any(is_free(part, workspace) for part in parts):
        if on_top := burdens(parts[0], workspace):
            return f"part {on_top[0].id} lies on the {target}, part {parts[0].id}, and must be moved first"
        return f"a side of the {target}, part {parts[0].id}, is hidden, so its size is unknown"
    return f"no grasp on the {target} fits the gripper, is clear and can be reached"


def route_to(choices: Iterable[Choice], task: Task, workspace: Workspace) -> Route | None:
    return first_route(((choice.part, choice.grasps) for choice in choices), task.place, workspace)


def plan(
    scan: Scan, instruction: str | Task, cell: Cell = DEFAULT_CELL, policy: str | Path | None = None
) -> Plan:
    """Choose the part that an instruction means, and a grasp on it. Nothing moves.

    `policy` names a learned model: geolang, triangulang, or what `dentpick train` made of either.
    """
    try:
        task = parse(instruction, cell) if isinstance(instruction, str) else instruction
    except NotUnderstood as refusal:
        return Plan("not_understood", str(refusal))
    text = instruction if isinstance(instruction, str) else None
    return plan_for(scan, task, cell, learned_adviser(policy, text, task))


def plan_for(scan: Scan, task: Task, cell: Cell, adviser: Adviser | None) -> Plan:
    result = _with_route(advised_policy(adviser, scan, task, cell), task)
    return replace(
        result, message="; ".join(filter(None, [result.message, _limit_of_one_look(result, task)]))
    )


def _limit_of_one_look(result: Plan, task: Task) -> str:
    """A job would turn the part before the camera. One scan can only say how much it saw."""
    if result.choices and task.asks_for_absence:
        return f"this scan shows {result.choices[0].part.seen:.0%} of the part, and the rest may be damaged"
    parts = result.workspace.parts if result.workspace and result.status == "no_match" else []
    if parts and task.defect not in ("any", "clean"):
        return f"this scan shows at most {max(part.seen for part in parts):.0%} of any part"
    return ""


def _with_route(result: Plan, task: Task) -> Plan:
    if result.status != "ok" or result.workspace is None:
        return result
    if not result.workspace.calibrated:
        return replace(
            result, message="reach unchecked: the camera has no calibration, so only the gripper was checked"
        )
    route = route_to(result.choices, task, result.workspace)
    if route is None:
        return Plan("no_grasp", NO_ROUTE, workspace=result.workspace)
    chosen = next(choice for choice in result.choices if choice.part is route.part)
    # The route may take the grasp the other way round, but shares its scores.
    grasps = [route.grasp, *(grasp for grasp in chosen.grasps if grasp.scores is not route.grasp.scores)]
    others = [choice for choice in result.choices if choice is not chosen]
    return replace(result, choices=[replace(chosen, grasps=grasps), *others])
