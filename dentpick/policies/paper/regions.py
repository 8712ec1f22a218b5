"""The paper's grasps: one at the centroid of each planar or linear region (equations 11 to 14)."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import cross, rigid
from dentpick.cell.voxels import centroids
from dentpick.perception.defects.baselines import VOXEL
from dentpick.perception.defects.cues import RADII, local_frames
from dentpick.perception.paper.separators import TOLERANCE
from dentpick.perception.parts import Part
from dentpick.policies.antipodal import pinches_at
from dentpick.policies.grasps import Grasp, GraspSet, checked_grasps
from dentpick.policies.workspace import Workspace

# The paper gives none of these.
LEAST_RESPONSE = 0.5
SAME_FACE = math.cos(math.radians(20))  # between a seed's normal and those of the voxels that join it
FEWEST_VOXELS = 8


def region_grasps(part: Part, workspace: Workspace) -> GraspSet:
    """Best first by equation 16 alone, and with no check on the width that the fingers close to."""
    voxels, sensor = centroids(part.points, VOXEL)[0], workspace.sensor
    poses = [pose for region in regions(voxels, sensor) for pose in _poses_on(voxels[region], sensor)]
    pinches = pinches_at(part.solid, workspace.cell.gripper, np.reshape(poses, (-1, 4, 4)))
    checked = checked_grasps(pinches, part, workspace)
    by_center: dict[bytes, Grasp] = {}
    for grasp in sorted(checked.grasps, key=lambda grasp: -grasp.scores["clear"]):  # equation 14
        by_center.setdefault(grasp.pose[:3, 3].tobytes(), replace(grasp, width_tolerance=math.inf))
    return replace(checked, grasps=sorted(by_center.values(), key=lambda grasp: -grasp.scores["total"]))


def regions(voxels: Array, sensor: Array) -> list[Array]:
    """Each grows from the strongest response that is left, among the planar voxels and then the linear."""
    _, _, spreads, normals = local_frames(voxels, sensor, RADII[1])
    least, middle, most = spreads.T / (spreads[:, 2] + 1e-15)
    neighbours, found = KDTree(voxels).query_ball_point(voxels, TOLERANCE), []
    for response in middle - least, most - middle:
        is_free = response > LEAST_RESPONSE
        for seed in np.argsort(-response)[: is_free.sum()]:
            if is_free[seed]:
                found.append(_grown(seed, is_free & (normals @ normals[seed] > SAME_FACE), neighbours))
                is_free[found[-1]] = False
    return [region for region in found if len(region) >= FEWEST_VOXELS]


def _grown(seed: int, may_join: Array, neighbours: Array) -> Array:
    region, may_join[seed] = [seed], False
    for member in region:
        joining = [other for other in neighbours[member] if may_join[other]]
        may_join[joining] = False
        region += joining
    return np.array(region)


def _poses_on(region: Array, sensor: Array) -> list[Array]:
    """Against its normal, closing along either of its principal directions."""
    center = region.mean(axis=0)
    normal, *closings = np.linalg.eigh(np.cov(region.T))[1].T
    approach = normal * np.copysign(1, normal @ (center - sensor))
    return [rigid(np.column_stack([way, cross(approach, way), approach]), center) for way in closings]
