"""How far small windows of a surface are from smooth. It needs no faces, so a crack may cross any."""

from typing import NamedTuple

import numpy as np
import scipy

from dentpick.cell.arrays import Array
from dentpick.perception.robust import median, some

WINDOW, POINTS_A_WINDOW = 40, 4  # how many points one holds, and how many it stands for
NEIGHBOURS, PAIRS = 10, 10
SPARED = WINDOW // 5  # so that false returns, or a second scan a little out of register, are not roughness
QUIETEST = 0.003  # the least misfit that another is measured against, in a window's radius
PLAINEST = 1.0  # and the least variation in brightness, in grey levels


class Windows(NamedTuple):
    """`roughness` and `mottling` are 1 for the surface's median window."""

    points: Array
    centers: Array
    members: Array  # of each, into the points, from its centre out
    neighbours: Array  # the nearest windows to each, itself first
    radius: float
    roughness: Array  # about a quadric
    relief: Array  # about a plane, in metres
    coherence: Array  # whether adjacent points depart alike: about 0 for noise, up to 1
    mottling: Array

    @classmethod
    def of(cls, points: Array, colors: Array | None) -> Windows:
        centers = some(points, len(points) // POINTS_A_WINDOW)
        distances, members = scipy.spatial.KDTree(points).query(centers, WINDOW)
        neighbours, radius = (
            scipy.spatial.KDTree(centers).query(centers, NEIGHBOURS)[1],
            median(distances[:, -1]),
        )
        offsets = points[members] - points[members].mean(axis=1, keepdims=True)
        local = offsets @ np.linalg.eigh(offsets.swapaxes(1, 2) @ offsets)[1] / radius
        misfit = _misfit(*local.transpose(2, 0, 1))
        roughness = np.median(misfit[neighbours[:, :3]], axis=1) / max(median(misfit), QUIETEST)
        coherence = _coherence(local[..., 0], local[..., 1] + 1j * local[..., 2])
        mottling = np.zeros(len(centers)) if colors is None else colors.mean(axis=1)[members].std(axis=1)
        mottling /= max(median(mottling), PLAINEST)
        return cls(
            points,
            centers,
            members,
            neighbours,
            radius,
            roughness,
            local[..., 0].std(axis=1) * radius,
            coherence,
            mottling,
        )


def _misfit(heights: Array, u: Array, v: Array) -> Array:
    """How near a robust quadric most of each window's points keep."""
    terms, weights = np.stack([np.ones_like(u), u, v, u * u, u * v, v * v], axis=2), np.ones_like(u)
    for _ in range(2):
        weighted = terms.swapaxes(1, 2) * weights[:, None]
        quadric = np.linalg.solve(weighted @ terms + 1e-6 * np.eye(6), weighted @ heights[..., None])
        departures = heights - (terms @ quadric)[..., 0]
        misfit = np.sort(np.abs(departures), axis=1)[:, -SPARED - 1]
        weights = (1 + (departures / (1.5 * misfit[:, None] + 1e-9)) ** 2) ** -2
    return misfit


def _coherence(heights: Array, places: Array) -> Array:
    """Points are paired in the plane, since the nearest in space are those with like noise."""
    gaps = np.abs(places[:, :PAIRS, None] - places[:, None, : 2 * PAIRS])
    own, adjacent = heights[:, :PAIRS], np.take_along_axis(heights, gaps.argsort(axis=2)[..., 1], 1)
    return np.asarray(2 * np.vecdot(own, adjacent) / ((own**2 + adjacent**2).sum(axis=1) + 1e-18))
