"""The surface of a cylinder or cone, whole or by sectors."""

import math
from functools import cache

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.solid import Solid

POLES, ON_AXIS = 2, 1e-9


class Lathe:
    """In the solid's own frame. The vertices are the two poles, then each meridian from the bottom up."""

    def __init__(self, solid: Solid, segments: int) -> None:
        section, self.segments = _section(solid), segments
        self._poles = section[[0, -1], 1:] * (0, 0, 1)
        is_new = np.abs(np.diff(section, axis=0)).sum(axis=1) > ON_AXIS
        self._meridian = section[1:][is_new & (section[1:, 0] > ON_AXIS)]
        self.rings = len(self._meridian)

    def sector(self, first: int, count: int) -> tuple[Array, Array]:
        """Vertices and faces of `count` segments. It is open at both ends, unless it goes all round."""
        meridians = min(count + 1, self.segments)
        angles = (first + np.arange(meridians)[:, None]) % self.segments * (math.tau / self.segments)
        (radii, heights), points = self._meridian.T, np.empty((meridians, self.rings, 3))
        points[..., 0], points[..., 1], points[..., 2] = (
            radii * np.cos(angles),
            radii * np.sin(angles),
            heights,
        )
        return np.vstack([self._poles, points.reshape(-1, 3)]), _faces(self.rings, count, meridians)

    def ends(self, count: int) -> Array:
        """The vertices round each open end of a sector, from pole to pole."""
        return _outlines(self.rings, np.array([0, count]))


def _outlines(rings: int, meridians: Array) -> Array:
    return np.column_stack(
        [0 * meridians, POLES + rings * meridians[:, None] + np.arange(rings), 0 * meridians + 1]
    )


@cache
def _faces(rings: int, count: int, meridians: int) -> Array:
    this, following = (_outlines(rings, (np.arange(count) + step) % meridians) for step in (0, 1))
    lower = np.stack([this[:, 1:-1], following[:, 1:-1], following[:, 2:]], axis=-1)
    upper = np.stack([this[:, :-2], following[:, 1:-1], this[:, 1:-1]], axis=-1)
    return np.concatenate([lower, upper], axis=1).reshape(-1, 3).astype(np.int32)


def _section(solid: Solid) -> Array:
    """A round solid's half section, its corners replaced by arcs."""
    outline, radius = solid.outline(), solid.edge_radius
    if radius == 0:
        return outline
    ring = np.vstack([outline, outline[-2] * (-1, 1)])
    steps = np.diff(ring, axis=0)
    headings = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
    points = [outline[:1]]
    for corner, before, after in zip(outline[1:], headings, headings[1:], strict=False):
        halfway = (before + after) / 2
        center = corner + radius / math.cos(halfway - before) * np.array(
            [-math.sin(halfway), math.cos(halfway)]
        )
        arc = np.linspace(before, min(after, math.pi), 5)  # the section ends on the axis
        points.append(center + radius * np.column_stack([np.sin(arc), -np.cos(arc)]))
    return np.concatenate(points)
