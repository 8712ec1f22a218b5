"""Spots on a part's faces, each with a flat chart of the surface around it."""

import math
from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import frame_with_z


@dataclass(frozen=True, eq=False)
class Site:
    """A point on a face, in the part's frame. The chart runs on past the face's edges."""

    point: Array
    normal: Array
    curved: bool
    heading: float  # turns the chart about the normal

    def wrap(self, chart: Array) -> Array:
        """Take (along, across, height above the surface) to the part's frame."""
        sin, cos = math.sin(self.heading), math.cos(self.heading)
        u, v, height = (
            chart[:, 0] * cos - chart[:, 1] * sin,
            chart[:, 0] * sin + chart[:, 1] * cos,
            chart[:, 2],
        )
        if not self.curved:
            return self.point + np.column_stack([u, v, height]) @ frame_with_z(self.normal).T
        outward, upward = math.hypot(*self.normal[:2]), self.normal[2]
        radius = math.hypot(*self.point[:2]) - v * upward
        angle = math.atan2(self.point[1], self.point[0]) + u / radius
        radius = radius + height * outward
        z = self.point[2] + v * outward + height * upward
        return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), z])


def draw_site(solid: Solid, rng: np.random.Generator) -> Site:
    """Uniform by area: a thin shell around a surface has volume in proportion to it."""
    shell = 0.0005
    while True:
        points = rng.uniform(-1, 1, (256, 3)) * (solid.size / 2 + shell)
        signed, normals = solid.distance_and_normal(points)
        for i in np.flatnonzero((signed > 0) & (signed < shell))[:1]:
            flat = np.abs(normals[i]).max() > 1 - 1e-12
            return Site(points[i] - signed[i] * normals[i], normals[i], not flat, rng.uniform(0, math.tau))
