"""The least move that puts a known solid back on its points."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import rigid
from dentpick.perception.separation.refine import LEVER, refine

DAMPING = 3 * np.eye(6)  # keeps a round mesh from spinning


def follow(solid: Solid, points: Array, free: Array, tolerances: Iterable[float]) -> Solid:
    """As `refine` with `RIGID` or `SLIDING`, for a mesh too."""
    if not isinstance(solid, MeshSolid):
        return refine(solid, points, free, tolerances)
    for tolerance in tolerances:
        signed, normals = solid.distance_and_normal(points)
        axes = solid.pose[:3, :3]
        rows = np.hstack([normals @ axes, np.cross(points - solid.center, normals) @ axes / LEVER]) * free[:6]
        weighted = rows.T * np.maximum(1 - (signed / tolerance) ** 2, 0) ** 2
        step = np.linalg.solve(weighted @ rows + DAMPING, weighted @ signed)
        solid = solid.at(solid.pose @ rigid(Rotation.from_rotvec(step[3:] / LEVER).as_matrix(), step[:3]))
    return solid
