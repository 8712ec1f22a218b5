"""What the paper's two detectors share: each gives a whole part one score."""

from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.voxels import centroids
from dentpick.perception.parts import Defect, Part
from dentpick.perception.planes import plane_frame

VOXEL, PATCH = 0.005, 0.010


def judged_whole(part: Part, score: float, defect: Defect | None, defect_map: Array) -> Part:
    # A surface that runs obliquely through the voxels crosses more of them.
    _, normals = part.solid.distance_and_normal(centroids(part.points, VOXEL)[0])
    return replace(
        part,
        verdict="defective" if defect else "clean",
        reason="",
        score=score,
        seen=min(1.0, float((VOXEL**2 / np.abs(normals).sum(axis=1)).sum()) / part.solid.area),
        defects=(defect,) if defect else (),
        defect_map=defect_map,
    )


def strongest_patch(points: Array, response: Array, threshold: float) -> Array:
    """Whether each point responds, and lies near the one that responds most."""
    distances = np.linalg.norm(points - points[response.argmax()], axis=1)
    return np.asarray((distances <= PATCH) & (response > threshold))


def defect_over(patch: Array, sensor: Array) -> Defect:
    """Of no known kind, and as deep as the patch's relief."""
    center, axes = plane_frame(patch, sensor)
    *sides, relief = np.ptp((patch - center) @ axes, axis=0).tolist()
    return Defect("other", center, relief, max(sides) + VOXEL, min(sides) + VOXEL, patch)
