"""Finding the sensor from range noise, which moves each point along its own ray.

A pixel's point would lie midway between those of the pixels on either side. It is off by noise alone, and so
towards the sensor or away from it. That holds in any frame and order, and needs no table.
"""

from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import unit
from dentpick.perception.robust import median, some

NEIGHBOURS = 8
FAINTEST = 0.01  # of the distance between the two sides: less is perspective, not noise
OPPOSITE = 0.6  # of the spacing: two neighbours that are not on opposite sides miss by a whole one
FEWEST_RAYS = 50
LOOSEST_AIM = 0.5  # the median sine by which the rays may miss their meeting point
CLEARLY_BETTER = 30  # in log likelihood


class NoiseRays(NamedTuple):
    points: Array
    offsets: Array  # along each point's ray, either way

    def contradict(self, sensor: Array) -> bool:
        return len(self.points) >= FEWEST_RAYS and self._typical_miss(sensor) > 0.02

    def meeting_point(self) -> Array | None:
        """None if the rays do not meet, as when the points were never a camera's pixels."""
        sensor = self._fitted()
        if sensor is None:  # rounded coordinates drown the faint offsets
            loudest = np.argsort(np.linalg.norm(self.offsets, axis=1))[-2 * FEWEST_RAYS :]
            return NoiseRays(self.points[loudest], self.offsets[loudest])._fitted()
        return sensor

    def _fitted(self) -> Array | None:
        from scipy.optimize import least_squares

        if len(self.points) < FEWEST_RAYS:
            return None
        middle, size = self.points.mean(axis=0), np.linalg.norm(self.points.std(axis=0))
        directions = unit(self.offsets)
        axis = np.linalg.eigh(directions.T @ directions)[1][:, 2]
        along = np.outer((-size, size), 2.0 ** np.arange(6)).reshape(-1, 1) * axis
        sensor = min(middle + along, key=self._typical_miss)
        for _ in range(3):
            scale = median(np.linalg.norm(self._misses(sensor), axis=1)) + 1e-9
            step = least_squares(
                lambda step, start, scale: self._misses(start + step).ravel() / scale,
                np.zeros(3),
                loss="cauchy",
                max_nfev=10,
                args=(sensor, scale),
            )
            sensor = sensor + step.x
        if np.linalg.norm(sensor - middle) < size:  # as on a turntable
            return None
        # Noise along one axis, as in a height map, says nothing of the sensor.
        meeting, parallel = (
            np.log1p((self._misses(place) / scale) ** 2).sum()
            for place in (sensor, middle + 1000 * (sensor - middle))
        )
        return (
            sensor
            if self._typical_miss(sensor) < LOOSEST_AIM and parallel - meeting > CLEARLY_BETTER
            else None
        )

    def _misses(self, sensor: Array) -> Array:
        return np.cross(self.offsets, unit(self.points - sensor))

    def _typical_miss(self, sensor: Array) -> float:
        return median(np.linalg.norm(self._misses(sensor), axis=1) / np.linalg.norm(self.offsets, axis=1))


def noise_rays(scan: Scan, probes: int = 2000) -> NoiseRays:
    before, points, after = _grid_triples(scan.points, probes) if scan.grid else _nearby_triples(scan, probes)
    offsets, chords = before + after - 2 * points, after - before
    sizes, spans = np.linalg.norm(offsets, axis=1), np.linalg.norm(chords, axis=1)
    off_the_line = np.abs((offsets * chords).sum(axis=1)) < 0.9 * sizes * spans  # not just uneven spacing
    kept = off_the_line & (sizes > FAINTEST * spans)
    return NoiseRays(points[kept], offsets[kept])


def _grid_triples(points: Array, probes: int) -> Array:
    middles = np.linspace(1, len(points) - 2, probes).astype(int)
    return points[middles + np.array([[-1], [0], [1]])].astype(float)


def _nearby_triples(scan: Scan, probes: int) -> Array:
    from scipy.spatial import KDTree

    points = scan.points[np.isfinite(scan.points.sum(axis=1))].astype(float, copy=False)
    tree = KDTree(points, leafsize=64, balanced_tree=False, compact_nodes=False)
    gaps, near = tree.query(some(points, probes), NEIGHBOURS + 1)
    first, second = np.add(np.triu_indices(NEIGHBOURS, 1), 1)
    triples = points[np.array([near[:, first], near[:, 0 * first], near[:, second]])]
    misses = np.linalg.norm(triples[0] + triples[2] - 2 * triples[1], axis=-1)
    return np.asarray(triples[:, misses < OPPOSITE * gaps[:, 1:2]])
