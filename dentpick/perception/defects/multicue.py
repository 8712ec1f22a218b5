"""The paper's detector: five cues fused over three radii (equations 5 and 6, with table 5's values)."""

from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.voxels import centroids
from dentpick.perception.defects.cues import RADII, five_cues, strongest
from dentpick.perception.parts import Defect, Part
from dentpick.perception.planes import plane_frame

VOXEL = 0.005
TEMPERATURE, THRESHOLD = 3.0, 0.45
FEWEST_VOXELS = 20


def judge_by_cues(part: Part, sensor: Array) -> Part:
    voxels, voxel_of = centroids(part.points, VOXEL)
    if len(voxels) < FEWEST_VOXELS:
        return replace(part, reason="too little of it is in view")
    cues = [five_cues(voxels, sensor, radius) for radius in RADII]
    response = np.mean(cues, axis=1).max(axis=0)
    score = float(np.average(response, weights=np.exp(TEMPERATURE * response)))
    return replace(
        part,
        verdict="defective" if score > THRESHOLD else "clean",
        reason="",
        score=score,
        seen=_share_seen(part, voxels),
        defects=(_peak(voxels, cues, response, sensor),) if score > THRESHOLD else (),
        defect_map=response[voxel_of],
    )


def _peak(voxels: Array, cues: list[Array], response: Array, sensor: Array) -> Defect:
    """The paper judges whole parts. This is the patch around the strongest response, with its relief."""
    distances = np.linalg.norm(voxels - voxels[response.argmax()], axis=1)
    patch = (distances <= RADII[1]) & (response > THRESHOLD)
    center, axes = plane_frame(voxels[patch], sensor)
    *sides, relief = np.ptp((voxels[patch] - center) @ axes, axis=0).tolist()
    explanation = strongest([each[:, patch] for each in cues])
    return Defect("other", center, relief, max(sides) + VOXEL, min(sides) + VOXEL, voxels[patch], explanation)


def _share_seen(part: Part, voxels: Array) -> float:
    """A surface that runs obliquely through the voxels crosses more of them."""
    _, normals = part.solid.distance_and_normal(voxels)
    return min(1.0, float((VOXEL**2 / np.abs(normals).sum(axis=1)).sum()) / part.solid.area)
