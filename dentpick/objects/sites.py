"""Spots on a part's faces, each with a flat chart of the surface around it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, frame_with_z, rotation


@dataclass(frozen=True, eq=False)
class Site:
    """A point on a face, in the part's frame. The chart runs on past the face's edges."""

    point: Array
    normal: Array
    curved: bool
    heading: float  # turns the chart about the normal

    def wrap(self, chart: Array) -> Array:
        """Take (along, across, height above the surface) to the part's frame."""
        if not self.curved:
            return self.point + chart @ self._axes
        return _wrapped_round(np.ascontiguousarray(chart), self.point, self.normal, self.heading)

    @cached_property
    def _axes(self) -> Array:
        return (frame_with_z(self.normal) @ rotation(Z, self.heading)).T


@kernel
def _wrapped_round(chart: Array, point: Array, normal: Array, heading: float) -> Array:
    """Onto the flank of a cylinder or cone whose axis is z."""
    sin, cos = math.sin(heading), math.cos(heading)
    outward, upward = math.hypot(normal[0], normal[1]), normal[2]
    own_radius, own_angle = math.hypot(point[0], point[1]), math.atan2(point[1], point[0])
    wrapped = np.empty((len(chart), 3))
    for i in range(len(chart)):
        u, v, height = (
            chart[i, 0] * cos - chart[i, 1] * sin,
            chart[i, 0] * sin + chart[i, 1] * cos,
            chart[i, 2],
        )
        radius = own_radius - v * upward
        angle, radius = own_angle + u / radius, radius + height * outward
        wrapped[i, 0], wrapped[i, 1] = radius * math.cos(angle), radius * math.sin(angle)
        wrapped[i, 2] = point[2] + v * outward + height * upward
    return wrapped


def draw_site(solid: Solid, rng: np.random.Generator) -> Site:
    """Uniform by area: a thin shell around a surface has volume in proportion to it."""
    shell = 0.0005
    while True:
        points = rng.uniform(-1, 1, (256, 3)) * (solid.size / 2 + shell)
        signed, normals = solid.distance_and_normal(points)
        for i in np.flatnonzero((signed > 0) & (signed < shell))[:1]:
            flat = np.abs(normals[i]).max() > 1 - 1e-12
            return Site(points[i] - signed[i] * normals[i], normals[i], not flat, rng.uniform(0, math.tau))
