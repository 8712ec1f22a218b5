"""Finding a known part again in a later scan."""

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.scan import Scan
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, invert
from dentpick.perception.extents import LEVEL
from dentpick.perception.parts import Part
from dentpick.perception.references.sliding import slid
from dentpick.perception.refine import RIGID, SLIDING, narrowing, refine
from dentpick.perception.robust import some
from dentpick.perception.table import Table

SEARCH_RADIUS = 0.03
FEWEST_POINTS = 60
POINT_GAP = 0.001
DENT_RADIUS = 0.009


def track(part: Part, neighbours: list[Solid], scan: Scan, table: Table, T_world_scan: Array) -> Solid | None:
    """Where the part's solid is now; None if it is gone or lies otherwise.

    If the hovering gripper hides it, it is taken to be where it was.
    """
    solid = part.solid
    _, raised = table.raised(scan.points)
    points = apply(T_world_scan @ invert(table.T_table_scan), raised)
    points = points[points[:, 2] < solid.extreme(Z) + 0.005]
    points = points[solid.distance(points) < SEARCH_RADIUS]
    points = some(points, 1000)
    close = max(4.5 * table.noise, 0.001)
    for neighbour in neighbours:
        points = points[neighbour.distance(points) > 2 * close]
    if len(points) < FEWEST_POINTS:
        return solid
    if part.shape == "other" and not isinstance(solid, MeshSolid):  # all it has are its old points
        gaps, _ = KDTree(some(part.points, 20_000)).query(points)
        return solid if (gaps < close + POINT_GAP).mean() > 0.95 else None
    free = SLIDING if abs(solid.pose[2, 2]) > LEVEL else RIGID
    for widest in 2 * close, SEARCH_RADIUS:  # a part that has not moved is spared the pull of stray points
        steps = narrowing(widest, close, 8)
        found = (
            slid(solid, points, steps) if isinstance(solid, MeshSolid) else refine(solid, points, free, steps)
        )
        explained = np.abs(found.distance(points)) < close
        for defect in part.moved(found.pose @ invert(solid.pose)).defects:
            explained |= np.linalg.norm(points - defect.center, axis=1) < DENT_RADIUS
        if explained.mean() > 0.9:
            return found
    return None
