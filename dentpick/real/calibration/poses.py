"""The poses at which the arm shows the sphere."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.devices import ArmState
from dentpick.cell.errors import InputError
from dentpick.cell.hardware import CameraConfig
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.transforms import unit
from dentpick.policies.motion import LEVERS
from dentpick.real.calibration.clearance import HEADROOM, Clearance
from dentpick.real.calibration.verdict import FEWEST_SIGHTINGS

POSES, DRAWS, LEGS_TRIED = 24, 30_000, 4
SMALLEST_SPHERE, JAW_ROOM = 0.025, 0.005
HIGHEST = 0.4  # above every height at which a part is shown
VIZUM_SLOPES = (1187 / 1600, 724 / 1600)  # half of the data sheet's field
VIEW_USED = 0.8
SLANTS = np.radians([45, 110])  # between the tool's axis and the way to the camera, so that no palm intrudes
FINGER_IN_FRONT = 0.5  # the largest cosine between the closing direction and the way to the camera
WIDEST_TURN = math.radians(130)  # of any joint from home, which spares the gripper's cable
TURN_WORTH = 0.03  # the distance that a radian of the wrist counts as, in spreading the poses


def calibration_poses(cell: Cell, diameter: float, camera: int = 0) -> list[ArmState]:
    """In the order visited. Every move from home, through them and back is clear."""
    if not 0 <= camera < len(cell.cameras):
        raise InputError(f"there is no camera {camera}: the cell has {len(cell.cameras)}, numbered from 0")
    if not SMALLEST_SPHERE <= diameter <= cell.gripper.stroke - JAW_ROOM:
        raise InputError(
            f"the diameter must be from {SMALLEST_SPHERE:g} to {cell.gripper.stroke - JAW_ROOM:g} m, "
            f"not {diameter:g}"
        )
    poses = poses_before(cell.cameras[camera].T_world_camera, cell, diameter, camera)
    if len(poses) < FEWEST_SIGHTINGS:
        raise InputError(
            f"only {len(poses)} safe poses are in the camera's view, and {FEWEST_SIGHTINGS} are needed: "
            "check the camera's rough pose, `workspace`, `fixtures` and `inspection.nearest_look`, and that "
            f"at home the gripper is in the workspace and {HEADROOM:g} m or more above the table"
        )
    return poses


def poses_before(T_world_camera: Array, cell: Cell, diameter: float, camera: int) -> list[ArmState]:
    kinematics, eye = kinematics_of(cell), T_world_camera[:3, 3]
    others = [each.T_world_camera[:3, 3] for i, each in enumerate(cell.cameras) if i != camera]
    clearance = Clearance(cell, diameter, np.array([eye, *others]))
    tools = _facing_poses(T_world_camera, cell.cameras[camera], cell.inspection.nearest_look)
    if not len(tools):
        return []
    joints = kinematics.inverse(tools, kinematics.home)
    features = np.column_stack([tools[:, :3, 3], TURN_WORTH * tools[:, :3, :3].reshape(-1, 9)])
    novelty = np.where((np.abs(joints - kinematics.home) < WIDEST_TURN).all(axis=1), np.inf, 0)
    tour = [kinematics.home] * 2
    while len(tour) < POSES + 2 and novelty.any():
        best = novelty.argmax()
        novelty[best] = 0
        if (
            clearance.allows(joints[best][None])
            and clearance.arm_distance(joints[best], np.linspace(tools[best, :3, 3], eye, 30)) > diameter
            and (slot := _slot(tour, joints[best], clearance))
        ):
            tour.insert(slot, joints[best])
            novelty = np.minimum(novelty, np.linalg.norm(features - features[best], axis=1))
    return [ArmState(each, kinematics.forward(each)) for each in tour[1:-1]]


def _facing_poses(T_world_camera: Array, camera: CameraConfig, nearest: float) -> Array:
    """Tool poses all over the view that turn the sphere's bare side to the camera. Always the same ones."""
    rng, eye = np.random.default_rng(0), T_world_camera[:3, 3]
    across = math.tan(math.radians(camera.fov_deg) / 2)
    field = VIZUM_SLOPES if camera.sensor == "vizum" else (across, across * camera.height / camera.width)
    slopes = rng.uniform(-VIEW_USED, VIEW_USED, (DRAWS, 2)) * field
    rays = unit(np.column_stack([slopes, np.ones(DRAWS)])) @ T_world_camera[:3, :3].T
    ranges = (rng.uniform(HEADROOM, HIGHEST, DRAWS) - eye[2]) / rays[:, 2]
    poses = np.tile(np.eye(4), (DRAWS, 1, 1))
    poses[:, :3, :3] = Rotation.random(DRAWS, rng).as_matrix()
    poses[:, :3, 3] = eye + ranges[:, None] * rays
    sideways, _, ahead = np.einsum("ni,nij->jn", -rays, poses[:, :3, :3])
    is_bare = (np.abs(sideways) < FINGER_IN_FRONT) & (ahead < np.cos(SLANTS[0])) & (ahead > np.cos(SLANTS[1]))
    return poses[is_bare & (ranges >= nearest) & (poses[:, 2, 2] < 0)]


def _slot(tour: list[Array], target: Array, clearance: Clearance) -> int | None:
    """Where in a round trip the target adds the least travel, with clear moves to it and on from it."""
    stops = np.array(tour) * LEVERS
    ways = np.linalg.norm(stops - target * LEVERS, axis=1)
    detours = ways[:-1] + ways[1:] - np.linalg.norm(np.diff(stops, axis=0), axis=1)
    for leg in np.argsort(detours)[:LEGS_TRIED]:
        if clearance.allows_move(tour[leg], target) and clearance.allows_move(target, tour[leg + 1]):
            return int(leg) + 1
    return None
