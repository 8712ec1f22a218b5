"""Telling parts from walls, the sides of bins and trays, and things beside the table."""

import math

import numpy as np
import scipy

from dentpick.cell.arrays import Array, extremes
from dentpick.cell.voxels import thinned
from dentpick.perception.robust import share
from dentpick.perception.separation.bodies import Body, Fitter
from dentpick.perception.table import Table

SHORTEST_WALL, LOWEST_WALL = 0.35, 0.025  # a carton seen face on is shorter
SHORTEST_RIM = 0.1
SLIMNESS = 8  # length over thickness
BESIDE_TABLE = 0.03
NEAR_OUTLINE, ENCLOSED = 0.02, 0.85


def without_furniture(bodies: list[Body], fitter: Fitter, table: Table) -> list[Body]:
    bodies = [body for body in bodies if not body.is_speck and _is_over(table, fitter.points(body, 30))]
    long = [body for body in bodies if not body.is_primitive or math.hypot(*body.solid.size) > SHORTEST_RIM]
    slim = {body: own for body in long if _is_slim(own := fitter.points(body, 3000))}
    rim = np.concatenate([np.empty((0, 3)), *slim.values()])
    if slim and (outline := _enclosure(rim[:, :2])) is not None:
        scraps = [body for body in bodies if not body.is_convincing]
        of_rim = [body for body in scraps if _lies_along(outline, rim[:, 2].max(), fitter.points(body, 100))]
        return [body for body in bodies if body not in slim and body not in of_rim]
    return [body for body in bodies if not (body in slim and _is_tall(slim[body]))]


def _is_over(table: Table, points: Array) -> bool:
    low, high = table.bounds[:, :2] + [[-BESIDE_TABLE], [BESIDE_TABLE]]
    return share(((points[:, :2] > low) & (points[:, :2] < high)).all(axis=1)) >= 0.3


def _is_slim(points: Array) -> bool:
    """Seen from above, it is a line, straight or not."""
    *across, height = np.diff(extremes(points), axis=0)[0]
    span = float(np.hypot(*across))
    if span < SHORTEST_RIM:
        return False
    cell = span / 60
    thickness = len(thinned(points * (1, 1, 0), cell)) * cell**2 / span
    return bool(span > SLIMNESS * thickness and height > thickness / 2)


def _is_tall(points: Array) -> bool:
    *across, height = np.diff(extremes(points), axis=0)[0]
    return bool(np.hypot(*across) > SHORTEST_WALL and height > LOWEST_WALL)


def _lies_along(outline: Array, top: float, points: Array) -> bool:
    gaps, _ = scipy.spatial.KDTree(outline).query(points[:, :2])
    return bool(((gaps < NEAR_OUTLINE) & (points[:, 2] < top + 0.002)).mean() > 0.9)


def _enclosure(flat: Array) -> Array | None:
    """The outline that the points run round, as a tray's rim does and rods that lie about do not."""
    hull = scipy.spatial.ConvexHull(flat, qhull_options="QJ")
    corners = flat[np.append(hull.vertices, hull.vertices[0])]
    along = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    outline = np.column_stack(
        [np.interp(np.linspace(0, along[-1], 100), along, column) for column in corners.T]
    )
    gaps, _ = scipy.spatial.KDTree(flat).query(np.vstack([outline, outline.mean(axis=0)]))
    return outline if (gaps[:-1] < NEAR_OUTLINE).mean() > ENCLOSED and gaps[-1] > 2 * NEAR_OUTLINE else None
