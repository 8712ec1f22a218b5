"""Following a mesh that has slid on the table."""

from collections.abc import Iterable

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, rigid, rotation
from dentpick.perception.separation.refine import LEVER


def slid(solid: MeshSolid, points: Array, tolerances: Iterable[float]) -> Solid:
    """As `refine` with `SLIDING`. The damping keeps a round part from spinning."""
    found: Solid = solid
    for tolerance in tolerances:
        signed, normals = found.distance_and_normal(points)
        rows = np.column_stack([normals[:, :2], np.cross(points - found.center, normals)[:, 2] / LEVER])
        weighted = rows.T * np.maximum(1 - (signed / tolerance) ** 2, 0) ** 2
        x, y, turn = np.linalg.solve(weighted @ rows + 3 * np.eye(3), weighted @ signed)
        found = found.at(
            rigid(rotation(Z, turn / LEVER) @ found.pose[:3, :3], found.center + np.array([x, y, 0]))
        )
    return found
