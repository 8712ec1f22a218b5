"""Which grip and which poses show the camera the most of what it has not seen."""

import math
from collections.abc import Iterator

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.hardware import GripperConfig
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.shapes import finger_solids
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, frame_with_z, invert, rigid, rotation, unit
from dentpick.perception.fusion.survey import Survey
from dentpick.perception.fusion.views import screened
from dentpick.perception.robust import some
from dentpick.policies.grasps import Grasp

HEIGHTS = (0.28, 0.22, 0.34, 0.16)  # at which the part may be held on the camera's axis, the best first
SLANTS = np.radians([48, 65, 90, 120])  # between the tool's axis and the way to the camera
ROLLS = np.radians(np.arange(0, 360, 30))
SPOTS_JUDGED = 250
SHADOW = 0.003  # around the gripper, where the projector's light and the pixels fail
STILL_TIME = 0.5  # what a view costs besides the move to it, in seconds
WORTH_A_VIEW = 0.02  # of the surface, if the part must be gripped again in any case
NEAR_FINGER = 0.005
LEVER_STEP = 0.004


class ViewPlanner:
    """For one grip. Each direction of view is offered once."""

    def __init__(self, survey: Survey, gripper: list[Solid], cell: Cell, sensor: Array, gaze: Array) -> None:
        """`gripper` is in the tool's frame."""
        self._survey, self._gripper, self._cell, self._sensor = survey, gripper, cell, sensor
        self._kinematics = kinematics_of(cell)
        ranges = [(height - sensor[2]) / min(gaze[2], -1e-6) for height in HEIGHTS]
        self._ranges = [each for each in ranges if each >= cell.inspection.nearest_look]
        self._spots = [sensor + each * gaze for each in self._ranges]
        self._turns = self._orientations(gaze) if self._spots else np.empty((0, 3, 3))

    def next_views(self, T_tool_part: Array, joints: Array) -> Iterator[Array]:
        """Joint targets, by how much they show for their time. None once no view is worth having."""
        gains = self._gains(T_tool_part)
        turns = np.flatnonzero(gains)
        for spot in self._spots if len(turns) else ():
            poses = np.array([rigid(turn, spot - turn @ T_tool_part[:3, 3]) for turn in self._turns[turns]])
            targets = self._kinematics.inverse(poses, joints)
            sweeps = np.degrees(np.abs(targets - joints)) / self._cell.arm.acceleration_deg
            worth = gains[turns] / (STILL_TIME + 2 * np.sqrt(sweeps.max(axis=1)))
            for index in np.argsort(-worth)[: np.isfinite(worth).sum()]:
                self._offered = turns[index]
                yield targets[index]

    def taken(self) -> None:
        """The arm has gone to the target last offered."""
        self._turns = np.delete(self._turns, self._offered, axis=0)

    def _orientations(self, gaze: Array) -> Array:
        """The tool leans from the camera towards the way that the arm reaches: outwards and down."""
        outward = unit((self._spots[0] - self._kinematics.T_world_base[:3, 3]) * (1, 1, 0))
        frame = frame_with_z(-gaze, outward - Z)
        return np.array(
            [frame @ rotation(np.eye(3)[1], slant) @ rotation(Z, ROLLS) for slant in SLANTS]
        ).reshape(-1, 3, 3)

    def _gains(self, T_tool_part: Array) -> Array:
        """The share of the surface that each orientation would add."""
        survey, unseen = self._survey, self._survey.unseen
        if not len(unseen) or not len(self._turns):
            return np.zeros(len(self._turns))
        first, T_part_tool = survey.views[0], invert(T_tool_part)
        pitch = first.pitch * self._ranges[0] / float(np.linalg.norm(first.sensor - first.part.center))
        screens = [solid.moved(T_part_tool) for solid in self._gripper]
        eyes = (self._sensor - self._spots[0]) @ self._turns @ T_tool_part[:3, :3]
        sample = some(unseen, SPOTS_JUDGED)
        facing = [survey.in_sight(sample, eye, pitch)[0] for eye in eyes]
        spots, turn_of = np.concatenate(facing), np.repeat(np.arange(len(eyes)), list(map(len, facing)))
        is_shown = ~screened(survey.spots[spots], eyes[turn_of], screens, SHADOW)
        share = len(unseen) / len(sample) / len(survey.spots)  # for which each of the sample stands
        gains = share * np.bincount(turn_of[is_shown], minlength=len(eyes))
        is_last_grip = share * (len(sample) - len(np.unique(spots[is_shown]))) < WORTH_A_VIEW
        return gains if is_last_grip else gains * (gains > WORTH_A_VIEW)


def for_showing(grasps: list[Grasp], survey: Survey, gripper: GripperConfig) -> list[Grasp]:
    """Without those whose fingers would hide most of what is unseen, and the safest for turning first."""
    solid, views = survey.part.solid, survey.views
    unseen = apply(solid.pose, survey.spots[some(survey.unseen, SPOTS_JUDGED)])
    towards_camera = unit(views[0].sensor - solid.center)
    ranked = []
    for grasp in grasps:
        T_tool_world = invert(grasp.pose)
        local = apply(T_tool_world, unseen)
        fingers = [each for side in (1, -1) for each in finger_solids(gripper, side, grasp.width)]
        hidden = (np.min([finger.distance(local) for finger in fingers], axis=0) < NEAR_FINGER).mean()
        # A pad on the far side may land on a defect that no view has shown, and lose its grip.
        blindness = abs(grasp.pose[:3, 0] @ towards_camera) if len(views) == 1 else hidden
        lever = math.hypot(*apply(T_tool_world, solid.centroid)[1:])
        if hidden < 0.5:
            ranked.append(((grasp.defect_gap < NEAR_FINGER, blindness // 0.1, lever // LEVER_STEP), grasp))
    return [grasp for _, grasp in sorted(ranked, key=lambda pair: pair[0])]
