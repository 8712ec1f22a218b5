"""Ranking the grasps on one part, by the paper's equations 15 to 17."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from dentpick.cell.arrays import Array, inlined, summing
from dentpick.cell.distance import to_local
from dentpick.cell.hardware import GripperConfig
from dentpick.cell.kinematics import LEAST_WRIST_BEND, Kinematics, kinematics_of
from dentpick.cell.shapes import finger_solids, palm_solid
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, rigid
from dentpick.perception.parts import Part, rounded
from dentpick.perception.robust import some
from dentpick.policies.antipodal import Pinches, find_pinches
from dentpick.policies.obstacles import LEAST_CLEARANCE, SAFETY_MARGIN, height_above_table
from dentpick.policies.squeeze_lines import Squeezes
from dentpick.policies.workspace import Workspace

WEIGHTS = {"align": 0.25, "clear": 0.25, "stable": 0.25, "safe": 0.15, "defect_free": 0.10}
JAW_ROOM, TIGHT_JAW_ROOM, LEAST_JAW_ROOM = 0.008, 0.003, 0.002  # between each open pad and the part
# Grasps nearer a defect than each of these rank below all that are not. The wider one allows for error.
DEFECT_GAPS = (0.002, 0.005)
TILTS = np.radians([0, 25, -25, 45, -45])  # of the approach from straight down, about the closing direction
SAME_GRASP = 0.005, 0.95  # distance, and cosine between the closing directions
ENOUGH_GRASPS = 6
APPROACH_LENGTH = 0.08
NEARLY_STRAIGHT = math.radians(15)
STABLE_LEVER = 0.012
CENTRED = 0.006
TIPPED_LEVER = 0.02  # what closing from above and below counts for
SAFE_MOMENT, LARGEST_MOMENT = 2e-6, 3e-6  # lever times volume: 0.05 and 0.08 N m in aluminium
CONTACT_SKIN, DEEPEST_DEFECT = 0.001, 0.006


@dataclass(frozen=True, eq=False)
class Grasp:
    pose: Array  # columns: closing direction, their cross product, approach direction, centre
    width: float
    scores: dict[str, float] = field(default_factory=dict)
    defect_gap: float = math.inf  # from the nearer pad to the nearest detected defect
    jaw_room: float = JAW_ROOM
    may_rub: bool = False  # whether the part may be drawn straight up from between others
    width_tolerance: float = 0.005  # fingers that stop farther than this from `width` have missed

    def moved(self, T: Array) -> Grasp:
        return replace(self, pose=T @ self.pose)

    def resembles(self, other: Grasp) -> bool:
        near = np.linalg.norm(self.pose[:3, 3] - other.pose[:3, 3]) < SAME_GRASP[0]
        return bool(near and abs(self.pose[:3, 0] @ other.pose[:3, 0]) > SAME_GRASP[1])

    def to_dict(self) -> dict[str, Any]:
        scores = {name: round(score, 4) for name, score in self.scores.items()}
        gap = round(self.defect_gap, 6) if math.isfinite(self.defect_gap) else None
        return {
            "pose": rounded(self.pose),
            "width": round(self.width, 6),
            "scores": scores,
            "defect_gap": gap,
        }


@dataclass(frozen=True, eq=False)
class GraspSet:
    grasps: list[Grasp]  # best first
    reach: float  # share of the collision-free candidates that the arm can reach


Grasper = Callable[[Part, Workspace], GraspSet]


def opening_for(width: Array | float, gripper: GripperConfig, jaw_room: float) -> Array:
    return np.asarray(np.minimum(width + 2 * jaw_room, gripper.stroke))


def rank_grasps(part: Part, workspace: Workspace, squeezes: Squeezes | None = None) -> GraspSet:
    """Tilted approaches are added only when few upright ones are roomy and well clear of defects.

    A model's `squeezes` take the place of the part's own. They are few, so none on damage is kept.
    """
    if squeezes:
        checked = _rank(part, workspace, TILTS, squeezes=squeezes)
        return replace(
            checked, grasps=[grasp for grasp in checked.grasps if grasp.defect_gap >= DEFECT_GAPS[0]]
        )
    upright = _rank(part, workspace, TILTS[:1])
    good = [
        grasp
        for grasp in upright.grasps
        if grasp.defect_gap >= DEFECT_GAPS[-1] and grasp.scores["safe"] > 0.5
    ]
    return upright if len(good) >= ENOUGH_GRASPS else _rank(part, workspace, TILTS)


def tight_grasps(part: Part, workspace: Workspace) -> list[Grasp]:
    """With the fingers opened less if need be, to break up a jam."""
    return rank_grasps(part, workspace).grasps or all_grasps(part, workspace)


def all_grasps(part: Part, workspace: Workspace) -> list[Grasp]:
    """Tilted ones too, and all with the fingers opened little."""
    return _rank(part, workspace, TILTS, TIGHT_JAW_ROOM).grasps


def _rank(
    part: Part,
    workspace: Workspace,
    tilts: Array,
    jaw_room: float = JAW_ROOM,
    squeezes: Squeezes | None = None,
) -> GraspSet:
    pinches = find_pinches(part, workspace.cell.gripper, tilts, workspace.sensor, squeezes)
    return checked_grasps(pinches, part, workspace, jaw_room)


def checked_grasps(
    pinches: Pinches, part: Part, workspace: Workspace, jaw_room: float = JAW_ROOM
) -> GraspSet:
    """Those that are clear and can be reached, scored."""
    gripper, poses, widths = workspace.cell.gripper, pinches.poses, pinches.widths
    if not len(poses):
        return GraspSet([], 0.0)
    at_grasp, on_approach = _clearances(pinches, part, workspace, jaw_room)
    free = (widths + 2 * LEAST_JAW_ROOM <= gripper.stroke) & (
        np.minimum(at_grasp, on_approach) >= LEAST_CLEARANCE
    )
    moments = _moments(pinches, part.solid)
    free &= moments < LARGEST_MOMENT
    feasible = free.copy()
    if workspace.calibrated and free.any():
        feasible[free] = can_descend_to(poses[free], kinematics_of(workspace.cell))
    heat, gaps = _defects_under_pads(pinches, part, gripper)
    terms = {
        "align": pinches.alignment,
        "clear": np.minimum(at_grasp / SAFETY_MARGIN, (gripper.stroke - widths) / (2 * JAW_ROOM)),
        "stable": _stability(pinches, part.solid),
        "safe": on_approach / SAFETY_MARGIN,
        "defect_free": 1 - heat,
    }
    terms["total"] = np.sum([WEIGHTS[name] * term for name, term in terms.items()], axis=0)
    tiers = np.minimum(np.digitize(gaps, DEFECT_GAPS), np.where(moments > SAFE_MOMENT, 1, 2))
    order = np.lexsort((-terms["total"], -tiers))
    rows = np.column_stack(list(terms.values())).tolist()
    grasps = [
        Grasp(poses[i], float(widths[i]), dict(zip(terms, rows[i], strict=True)), float(gaps[i]), jaw_room)
        for i in order[feasible[order]]
    ]
    return GraspSet(grasps, int(feasible.sum()) / max(int(free.sum()), 1))


def can_descend_to(poses: Array, kinematics: Kinematics) -> Array:
    """Each has an arm solution, and the wrist does not straighten on the way in."""
    bends = kinematics.inverse(poses, kinematics.home)[:, 4]
    able, doubtful = np.abs(bends) > LEAST_WRIST_BEND, np.abs(bends) < NEARLY_STRAIGHT
    if doubtful.any():
        before = kinematics.inverse(poses[doubtful] @ rigid(position=-APPROACH_LENGTH * Z), kinematics.home)
        able[doubtful] &= before[:, 4] * np.sign(bends[doubtful]) > LEAST_WRIST_BEND
    return np.asarray(able)


def _clearances(pinches: Pinches, part: Part, workspace: Workspace, jaw_room: float) -> tuple[Array, Array]:
    """The open gripper's clearance at the grasp, the table included, and on its way in."""
    gripper, obstacles, poses = workspace.cell.gripper, workspace.obstacles, pinches.poses
    sideways = poses[:, :3, 0] * opening_for(pinches.widths, gripper, jaw_room)[:, None] / 2
    at_grasp, on_approach = np.full((2, len(poses)), SAFETY_MARGIN)
    for side, (solids, swept) in _hand(gripper).items():
        carriers = poses.copy()
        carriers[:, :3, 3] += side * sideways
        # The palm must clear the target too; the fingers do by their opening.
        ignore = part.id if side else None
        at_grasp = np.minimum(at_grasp, 2 * height_above_table(solids, carriers) - LEAST_CLEARANCE)
        at_grasp = np.minimum(at_grasp, obstacles.clearance(solids, carriers, ignore))
        on_approach = np.minimum(on_approach, obstacles.clearance(swept, carriers, ignore))
        if side:  # nor may a finger catch a neighbour as it closes
            carriers[:, :3, 3] = poses[:, :3, 3] + side * poses[:, :3, 0] * pinches.widths[:, None] / 2
            at_grasp = np.minimum(at_grasp, obstacles.clearance(solids, carriers, ignore))
    return at_grasp, on_approach


@lru_cache(maxsize=4)
def _hand(gripper: GripperConfig) -> dict[int, tuple[list[Solid], list[Solid]]]:
    """The palm as side 0, and each finger: its boxes, and what they sweep on the way in."""
    sides = {0: [palm_solid(gripper)], 1: finger_solids(gripper, 1), -1: finger_solids(gripper, -1)}
    return {side: (boxes, list(map(_swept, boxes))) for side, boxes in sides.items()}


def _swept(box: Solid) -> Solid:
    longer = np.array([0, 0, APPROACH_LENGTH])
    return Solid(box.form, box.size + longer, 0.0, rigid(position=box.center - longer / 2))


def _stability(pinches: Pinches, solid: Solid) -> Array:
    """Best when the part hangs straight below well-covered pads of an upright gripper."""
    offsets = solid.centroid - pinches.contacts
    lever = np.hypot(offsets[:, 0], offsets[:, 1]) + np.maximum(offsets[:, 2] + 0.004, 0)
    upright = -pinches.poses[:, 2, 2]
    return np.exp(-lever / STABLE_LEVER - np.abs(offsets[:, 2]) / 0.1) * pinches.cover * upright**2


def _moments(pinches: Pinches, solid: Solid) -> Array:
    """A big part gripped off its centre turns between the pads."""
    offsets = solid.centroid - pinches.contacts
    levers = np.hypot(offsets[:, 0], offsets[:, 1]) + TIPPED_LEVER * np.abs(pinches.poses[:, 2, 0])
    return np.where(levers > CENTRED, levers * solid.volume, 0.0)


def _defects_under_pads(pinches: Pinches, part: Part, gripper: GripperConfig) -> tuple[Array, Array]:
    """The mean of the defect map under both pads, and their gap to the nearest defect."""
    sample = some(np.arange(len(part.points)), 500)
    damage = np.concatenate([np.empty((0, 3)), *(defect.footprint for defect in part.defects)])
    pad = gripper.pad_width / 2, gripper.pad_length / 2
    return _under_pads(
        pinches.poses, pinches.widths, pad, part.points[sample], part.defect_map[sample], damage
    )


@inlined
def _squared_gap(T: Array, width: float, pad: tuple[float, float], points: Array, i: int) -> float:
    x, y, z = to_local(T, points[i, 0], points[i, 1], points[i, 2])
    return max(width / 2 - abs(x), 0.0) ** 2 + max(abs(y) - pad[0], 0.0) ** 2 + max(abs(z) - pad[1], 0.0) ** 2


@summing
def _under_pads(
    poses: Array, widths: Array, pad: tuple[float, float], points: Array, heat: Array, damage: Array
) -> tuple[Array, Array]:
    means, gaps = np.empty(len(poses)), np.empty(len(poses))
    for g in range(len(poses)):
        T, width, total, count, least = poses[g], widths[g], 0.0, 0, math.inf
        for i in range(len(points)):
            skin = DEEPEST_DEFECT if heat[i] >= 0.5 else CONTACT_SKIN  # a dent's floor lies back from the pad
            is_under = _squared_gap(T, width, pad, points, i) < skin**2
            total, count = total + heat[i] * is_under, count + is_under
        means[g] = total / max(count, 1)
        for i in range(len(damage)):
            least = min(least, _squared_gap(T, width, pad, damage, i))
        gaps[g] = math.sqrt(least)
    return means, gaps
