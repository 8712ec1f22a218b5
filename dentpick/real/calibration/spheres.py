"""Finds a sphere in a cloud, ordered or not, with no idea of where it is."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import frame_with_z, unit
from dentpick.cell.voxels import centroids, voxel_keys
from dentpick.perception.robust import some, spread
from dentpick.real.clouds import finite_points

SIZES = (0.6, 1.6)  # radii looked for, as shares of the stated one, so that a wrong one can be named
VOXEL = 0.15  # of the radius
PATCH, MOST_PATCHES, GUESSES = 24, 4000, 6
STEEPEST = 0.4  # cosine of the incidence beyond which points are too noisy and too often lost
LEAST_COVER = 0.45  # of the cap that faces the camera
FEWEST_POINTS = 60
ROUGHEST = 0.06  # of the radius


@dataclass(frozen=True, eq=False)
class Ball:
    """In the scan's frame."""

    center: Array  # if its radius is the stated one
    radius: float  # as measured
    points: Array
    sensor: Array


class SphereFinder:
    def __init__(self, background: Scan, diameter: float) -> None:
        """Whatever is in the `background` is not the sphere."""
        self._radius, self._voxel = diameter / 2, VOXEL * diameter / 2
        self._background = np.unique(voxel_keys(finite_points(background), 2 * self._voxel))

    def find(self, scan: Scan) -> Ball | None:
        points = finite_points(scan)
        points = points[~np.isin(voxel_keys(points, 2 * self._voxel), self._background)]
        if len(points) < FEWEST_POINTS:
            return None
        balls = [self._fit(points, guess, scan.origin) for guess in self._guesses(points, scan.origin)]
        return min(filter(None, balls), key=lambda ball: abs(ball.radius - self._radius), default=None)

    def _guesses(self, points: Array, sensor: Array) -> list[Array]:
        """Each small patch names the centre and radius of its own sphere. A true sphere's patches agree."""
        coarse = centroids(points, self._voxel)[0]
        if len(coarse) < PATCH:
            return []
        seeds = some(coarse, MOST_PATCHES)
        patches = coarse[KDTree(coarse).query(seeds, PATCH)[1]] - seeds[:, None]
        terms = np.concatenate([2 * patches, np.ones((*patches.shape[:2], 1))], axis=2)
        squares = (patches**2).sum(axis=2, keepdims=True)
        fits = np.linalg.solve(terms.mT @ terms + 1e-14 * np.eye(4), terms.mT @ squares)[..., 0]
        shifts = fits[:, :3]
        radii = np.sqrt(np.abs(fits[:, 3] + (shifts**2).sum(axis=1)))
        is_convex = (shifts * (seeds - sensor)).sum(axis=1) > 0
        votes = np.column_stack([seeds + shifts, radii])[is_convex & self._is_plausible(radii)]
        support = KDTree(votes).query_ball_point(votes, self._voxel, return_length=True)
        guesses: list[Array] = []
        while len(guesses) < GUESSES and support.any():
            guesses.append(votes[support.argmax()])
            support[np.linalg.norm(votes - guesses[-1], axis=1) < self._radius / 2] = 0
        return guesses

    def _is_plausible(self, radii: Array) -> Array:
        return (radii > SIZES[0] * self._radius) & (radii < SIZES[1] * self._radius)

    def _fit(self, points: Array, guess: Array, sensor: Array) -> Ball | None:
        center, radius, tolerance = guess[:3], guess[3], self._voxel
        points = points[np.linalg.norm(points - center, axis=1) < 1.5 * radius]
        for _ in range(10):
            normals, gaps = _normals_and_gaps(points, center, radius)
            on = (np.abs(gaps) < tolerance) & (normals @ unit(sensor - center) > STEEPEST)
            if on.sum() < FEWEST_POINTS:
                return None
            terms = np.column_stack([normals[on], np.ones(on.sum())])
            step = np.linalg.lstsq(terms, gaps[on])[0]
            center, radius, noise = center + step[:3], radius + step[3], spread(gaps[on] - terms @ step)
            tolerance = min(max(3 * noise, 0.0001), self._voxel)
        cap = np.pi * radius**2 * (1 - STEEPEST**2)
        if noise > ROUGHEST * radius or not self._is_plausible(radius):
            return None
        if _area_facing(points[on], center - sensor, radius / 5) < LEAST_COVER * cap:
            return None
        for _ in range(3):
            normals, gaps = _normals_and_gaps(points[on], center, self._radius)
            center = center + np.linalg.lstsq(normals, gaps)[0]
        return Ball(center, float(radius), points[on], sensor)


def _normals_and_gaps(points: Array, center: Array, radius: float) -> tuple[Array, Array]:
    return unit(points - center), np.linalg.norm(points - center, axis=1) - radius


def _area_facing(points: Array, gaze: Array, pitch: float) -> float:
    flat = points @ frame_with_z(gaze) * (1, 1, 0)
    return len(np.unique(voxel_keys(flat, pitch))) * pitch**2
