"""Finding a known part again in a later scan."""

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.scan import Scan
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, invert
from dentpick.perception.following import follow
from dentpick.perception.parts import Part
from dentpick.perception.robust import some
from dentpick.perception.separation.extents import LEVEL
from dentpick.perception.separation.refine import RIGID, SLIDING, narrowing
from dentpick.perception.table import Table

SEARCH_RADIUS = 0.03
FEWEST_POINTS = 60
POINT_GAP = 0.001
CHANGED, STRAYS = 0.06, 18  # the share of the points that may be new, and the count if they are few


def track(part: Part, neighbours: list[Solid], scan: Scan, table: Table, T_world_scan: Array) -> Solid | None:
    """Where the part's solid is now; None if it is gone or lies otherwise.

    If the hovering gripper hides it, it is taken to be where it was.
    """
    solid, close = part.solid, max(4.5 * table.noise, 0.001)
    points = some(_around(solid, scan, table, T_world_scan), 1000)
    for neighbour in neighbours:
        points = points[neighbour.distance(points) > 2 * close]
    if len(points) < FEWEST_POINTS:
        return solid
    has_surface = part.shape != "other" or isinstance(solid, MeshSolid)
    free = SLIDING if abs(solid.pose[2, 2]) > LEVEL else RIGID
    # The narrow search spares a part that has not moved the pull of stray points.
    for widest in (2 * close, SEARCH_RADIUS) if has_surface else ():
        found = follow(solid, points, free, narrowing(widest, close, 8))
        if (np.abs(found.distance(points)) < close).mean() > 0.9:
            return found
    # What no solid explains, such as a dent or an unknown shape, may yet be just as it was.
    gaps, _ = KDTree(_around(solid, table.scan, table, T_world_scan)).query(points)
    return solid if (gaps > close + POINT_GAP).sum() < max(CHANGED * len(points), STRAYS) else None


def _around(solid: Solid, scan: Scan, table: Table, T_world_scan: Array) -> Array:
    _, raised = table.raised(scan.points)
    points = apply(T_world_scan @ invert(table.T_table_scan), raised)
    points = points[points[:, 2] < solid.extreme(Z) + 0.005]
    return np.asarray(points[solid.distance(points) < SEARCH_RADIUS])
