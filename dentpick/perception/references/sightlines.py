"""The rays around a cluster, and what they say for and against a solid there."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import unit
from dentpick.perception.robust import some
from dentpick.perception.view import rays_near

LONELY = 2.3  # pitches to a point's fourth neighbour
PROBES = np.array([0.0004, 0.001, 0.0025, 0.006, 0.015])  # along a ray, from where it enters a solid


class Crossings(NamedTuple):
    """The rays that ran on into a solid."""

    rays: Array
    entries: Array
    deepest: Array  # the point of each that is farthest inside
    depths: Array
    normals: Array


class Tally(NamedTuple):
    """Areas of the view."""

    agreed: float
    seen_through: float
    expected: float  # all that the solid would cover, with nothing in front

    @property
    def support(self) -> float:
        return self.agreed - self.seen_through


@dataclass(frozen=True, eq=False)
class Sightlines:
    """Returns from the cluster, the table and anything else: all before each is empty."""

    sensor: Array
    points: Array
    area: float  # of the view that each stands for

    def thinned(self, area: float) -> Sightlines:
        """Fewer, so that each stands for about that area."""
        points = some(self.points, max(1, int(len(self.points) * self.area / area)))
        return Sightlines(self.sensor, points, self.area * max(len(self.points), 1) / max(len(points), 1))

    def around(self, solid: Solid, margin: float = 0.0) -> Sightlines:
        radius = float(np.linalg.norm(solid.size)) / 2 + margin
        return Sightlines(
            self.sensor, self.points[rays_near(self.points, self.sensor, solid.center, radius)], self.area
        )

    def meeting(self, solid: Solid) -> Sightlines:
        return Sightlines(self.sensor, self.points[np.isfinite(self._trace(solid)[1])], self.area)

    def crossings(self, solid: Solid, least: float) -> Crossings:
        """Those that reached at least that far below its surface."""
        return self._crossings(solid, *self._trace(solid), least)

    def tally(self, solid: Solid, own: Sightlines, tolerance: float) -> Tally:
        """`own` are the returns that may be from the solid."""
        directions, runs = self._trace(solid)
        agreed = np.count_nonzero(np.abs(solid.distance(own.around(solid).points)) < tolerance)
        through = len(self._crossings(solid, directions, runs, tolerance).rays)
        return Tally(agreed * own.area, through * self.area, np.isfinite(runs).sum() * self.area)

    def _trace(self, solid: Solid) -> tuple[Array, Array]:
        directions = unit(self.points - self.sensor)
        return directions, solid.trace(np.broadcast_to(self.sensor, directions.shape), directions, 100.0)

    def _crossings(self, solid: Solid, directions: Array, runs: Array, least: float) -> Crossings:
        beyond = np.linalg.norm(self.points - self.sensor, axis=1) - runs
        rays = np.flatnonzero(beyond > least)
        entries = self.sensor + runs[rays, None] * directions[rays]
        probes = entries[:, None] + np.minimum(PROBES, beyond[rays, None])[..., None] * directions[rays, None]
        signed, normals = solid.distance_and_normal(probes.reshape(-1, 3))
        # No point is deeper than its way in, whatever the sign of an open surface says.
        signed = np.maximum(signed, -np.minimum(PROBES, beyond[rays, None]).ravel())
        best = signed.reshape(-1, len(PROBES)).argmin(axis=1) + len(PROBES) * np.arange(len(rays))
        fields = rays, entries, probes.reshape(-1, 3)[best], -signed[best], normals[best]
        return Crossings(*(field[-signed[best] > least] for field in fields))


def in_company(points: Array, pitch: float, noise: float) -> Array:
    """Marks the points that are not flying pixels."""
    return np.asarray(KDTree(points).query(points, [5])[0][:, 0] < LONELY * pitch + 2 * noise)
