"""Which grip and which poses show the camera the most of what it has not seen."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.hardware import GripperConfig
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.shapes import finger_solids
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Y, Z, apply, frame_with_z, invert, rigid, rotation, unit
from dentpick.perception.fusion.survey import Survey
from dentpick.perception.fusion.views import screened
from dentpick.perception.robust import some
from dentpick.policies.grasps import Grasp
from dentpick.policies.workspace import Workspace

HEIGHTS = (0.28, 0.22, 0.34, 0.16)  # at which the part may be held on the camera's axis, the best first
SLANTS = np.radians([48, 59, 90, 120, 130])  # between the tool's axis and the way to the camera
ROLLS = np.radians(np.arange(0, 360, 30))
ASPECTS = np.concatenate([rotation(Y, slant) @ rotation(Z, ROLLS) for slant in SLANTS])
LEANS = np.radians([0, 60, -60])  # about the camera's axis
TRIED_AT_A_STATION = 6
SPOTS_JUDGED = 250
SHADOW = 0.003  # around the gripper, where the projector's light and the pixels fail
STILL_TIME = 0.5  # what a view costs besides the move to it, in seconds
WORTH_A_VIEW = 0.02  # of the surface, if the part must be gripped again in any case
NEAR_FINGER = 0.005
LEVER_STEP = 0.004


class Showing(NamedTuple):
    joints: Array
    aspect: int  # which of `ASPECTS`


class ViewPlanner:
    """For one grip. What a view shows depends on its aspect alone, and each aspect is taken once."""

    def __init__(self, survey: Survey, gripper: list[Solid], workspace: Workspace) -> None:
        """`gripper` is in the tool's frame."""
        self._survey, self._gripper, self._cell = survey, gripper, workspace.cell
        self._kinematics, self.untried = kinematics_of(workspace.cell), np.ones(len(ASPECTS), bool)
        sensor, gaze = workspace.sensor, unit(workspace.middle - workspace.sensor)
        ranges = [(height - sensor[2]) / gaze[2] for height in HEIGHTS]
        ranges = [each for each in ranges if each >= workspace.cell.inspection.nearest_look]
        self._range = ranges[0] if ranges else 0.0
        # The tool leans from the camera towards the way that the arm reaches, or else to one side.
        outward = unit((workspace.middle - self._kinematics.T_world_base[:3, 3]) * (1, 1, 0))
        frame = frame_with_z(-gaze, outward - Z)
        self._stations = [
            (frame @ rotation(Z, lean), sensor + each * gaze) for lean in LEANS for each in ranges
        ]

    def next_views(self, T_tool_part: Array, joints: Array) -> Iterator[Showing]:
        """At each station in turn, by how much they show for their time. None once none is worth having."""
        gains = self._gains(T_tool_part) * self.untried if self._stations else np.zeros(len(ASPECTS))
        aspects = np.flatnonzero(gains)
        for frame, spot in self._stations if len(aspects) else ():
            poses = np.array(
                [rigid(turn, spot - turn @ T_tool_part[:3, 3]) for turn in frame @ ASPECTS[aspects]]
            )
            targets = self._kinematics.inverse(poses, joints)
            sweeps = np.degrees(np.abs(targets - joints)) / self._cell.arm.acceleration_deg
            worth = gains[aspects] / (STILL_TIME + 2 * np.sqrt(sweeps.max(axis=1)))
            for index in np.argsort(-worth)[: min(np.isfinite(worth).sum(), TRIED_AT_A_STATION)]:
                yield Showing(targets[index], aspects[index])

    def _gains(self, T_tool_part: Array) -> Array:
        """The share of the surface that each aspect would add."""
        survey, unseen, first = self._survey, self._survey.unseen, self._survey.views[0]
        pitch = first.pitch * self._range / float(np.linalg.norm(first.sensor - first.part.center))
        screens = [solid.moved(invert(T_tool_part)) for solid in self._gripper]
        eyes, sample = self._range * ASPECTS[:, 2] @ T_tool_part[:3, :3], some(unseen, SPOTS_JUDGED)
        facing = [survey.in_sight(sample, eye, pitch)[0] for eye in eyes]
        spots, aspect_of = np.concatenate(facing), np.repeat(np.arange(len(eyes)), list(map(len, facing)))
        is_shown = ~screened(survey.spots[spots], eyes[aspect_of], screens, SHADOW)
        share = len(unseen) / max(len(sample), 1) / len(survey.spots)  # for which each of the sample stands
        gains = share * np.bincount(aspect_of[is_shown], minlength=len(eyes))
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
