"""Good grasps on each part, found by the stack's planner from the true shapes and defects."""

from typing import cast

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.scan import Scan
from dentpick.cell.task import Shape
from dentpick.cell.transforms import apply, invert, unit
from dentpick.datasets.record import View
from dentpick.objects.workpiece import NOMINAL, Workpiece
from dentpick.perception.inspection import Inspection
from dentpick.perception.parts import Defect, Part
from dentpick.perception.table import Table
from dentpick.policies.blockers import is_free
from dentpick.policies.grasps import DEFECT_GAPS, Grasp, opening_for, rank_grasps
from dentpick.policies.workspace import Workspace

MOST_GRASPS = 24
UPRIGHT = -0.99  # a rectangle cannot say that the gripper is tilted


def true_grasps(workpieces: list[Workpiece], cell: Cell) -> list[list[Grasp]]:
    """For each part, best first: straight down, clear of all else, and with the pads off its damage."""
    parts = [_as_part(number, workpiece) for number, workpiece in enumerate(workpieces, 1)]
    scan = Scan(np.empty((0, 3)), origin=cell.camera.T_world_camera[:3, 3], T_world_scan=np.eye(4))
    table = Table(np.eye(4), np.zeros(10), np.zeros((2, 3)), 0.0, scan.origin, None, scan)
    workspace = Workspace.of(Inspection(parts, table, scan.points, scan), cell)
    return [
        _distinct(rank_grasps(part, workspace).grasps) if is_free(part, workspace) else []
        for part in workspace.parts
    ]


def rectangle(grasp: Grasp, view: View, cell: Cell) -> Array:
    """Four corners in the picture. The first side is one pad, and the last runs across the opening."""
    opening, pad = opening_for(grasp.width, cell.gripper, grasp.jaw_room), cell.gripper.pad_width
    marks = np.array([(0, 0, 0), (opening / 2, 0, 0), (0, pad / 2, 0)])
    center, *tips = view.lens.project(apply(invert(view.T_world_camera) @ grasp.pose, marks))
    along = tips[0] - center
    normal = unit(np.array([-along[1], along[0]]))
    across = normal * abs((tips[1] - center) @ normal)
    return np.asarray(center + np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) @ [along, across])


def _as_part(number: int, workpiece: Workpiece) -> Part:
    defects = tuple(
        Defect(each.kind, each.center, each.depth, each.length, each.width, each.footprint(0.001)).moved(
            workpiece.solid.pose
        )
        for each in workpiece.defects
    )
    shape = cast(Shape, workpiece.shape if workpiece.shape in NOMINAL else "other")
    points = workpiece.solid.surface(0.01)[0]
    indices, heat = np.arange(len(points)), np.zeros(len(points))
    return Part(number, shape, workpiece.solid, 1.0, indices, points, heat, defects=defects)


def _distinct(grasps: list[Grasp]) -> list[Grasp]:
    kept: list[Grasp] = []
    for grasp in grasps:
        is_fit = grasp.pose[2, 2] < UPRIGHT and grasp.defect_gap >= DEFECT_GAPS[0]
        if is_fit and len(kept) < MOST_GRASPS and not any(map(grasp.resembles, kept)):
            kept.append(grasp)
    return kept
