"""The stack with any of its stages swapped for the paper's, or for a baseline's."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.scan import Scan
from dentpick.cell.task import Task
from dentpick.perception.defects.detectors import Judge
from dentpick.perception.inspection import Inspection, Separator, inspect_with
from dentpick.perception.parts import Part
from dentpick.policies.grasps import Grasper, GraspSet, rank_grasps
from dentpick.policies.grounding import choice_of, total_of
from dentpick.policies.planning import Plan, plan_in
from dentpick.policies.workspace import Workspace


@dataclass(frozen=True)
class Method:
    """A policy. With nothing set, it is the default one."""

    separator: Separator | None = None
    judge: Judge | None = None
    terms: tuple[str, ...] | None = None  # that rank the parts of the category, in place of hard filters
    grasper: Grasper = rank_grasps
    assumes: tuple[tuple[str, Any], ...] = ()  # fields of the task, whatever the instruction says
    avoids_defects: bool = True
    recovers: bool = True  # for the pick loop to heed

    def inspect(self, scan: Scan, cell: Cell) -> Inspection:
        return inspect_with(self.separator, self.judge, scan, cell)

    def __call__(self, scan: Scan, task: Task, cell: Cell) -> Plan:
        """Its `wanted` parts are its whole ranking."""
        workspace = Workspace.of(self.inspect(scan, cell), cell)
        task = replace(task, **dict(self.assumes))
        if self.terms is not None:
            return self._by_score(self.terms, task, workspace)
        plan = plan_in(workspace, task, grasper=self._grasps_on)
        return replace(
            plan, wanted=list(dict.fromkeys([*(each.part for each in plan.choices), *plan.wanted]))
        )

    def _by_score(self, terms: tuple[str, ...], task: Task, workspace: Workspace) -> Plan:
        """Equation 8. Recovery may turn to another part, but only to one with the first's verdict."""
        ranked = [
            choice_of(part, self._grasps_on(part, workspace), task, workspace)
            for part in workspace.parts
            if task.shape in ("any", part.shape)
        ]
        if not ranked:
            return Plan("no_match", f"no {task.shape} among the parts found", workspace=workspace)
        ranked.sort(key=lambda choice: -total_of({name: choice.scores[name] for name in terms}))
        verdicts = {each.part.verdict for each in (ranked if task.defect == "any" else ranked[:1])}
        choices = [each for each in ranked if each.grasps and each.part.verdict in verdicts]
        wanted = [each.part for each in ranked]
        return Plan("ok" if choices else "no_grasp", "", choices, workspace, wanted, may_clear=False)

    def _grasps_on(self, part: Part, workspace: Workspace) -> GraspSet:
        if not self.avoids_defects:
            part = replace(part, defects=(), defect_map=np.zeros(len(part.points)))
        return self.grasper(part, workspace)
