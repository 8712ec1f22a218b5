"""The paper's five geometric cues (equations 3 and 4), and defects explained by them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.voxels import centroids
from dentpick.perception.parts import Part
from dentpick.perception.robust import some
from dentpick.perception.view import MOST_CELLS, Buckets, bucket, neighbours

NAMES = ("curvature", "normal_variation", "plane_residual", "concavity", "density")
RADII = (0.005, 0.010, 0.020)
VOXELS_A_RADIUS = 2.5  # for explanations: the paper's 5 mm voxels would erase a scratch
POINTS_AT_ONCE, MOST_PLACES = 20_000, 2000
Scale = tuple[Array, Array]  # voxels, and their cues at one radius


def five_cues(points: Array, sensor: Array, radius: float) -> Array:
    """5×N, in the order of `NAMES`. Each runs from 0 to 1 between its 5th and 95th percentiles."""
    cues = raw_cues(points, sensor, radius)
    low, high = np.percentile(cues, [5, 95], axis=1, keepdims=True)
    return np.asarray(np.clip((cues - low) / (high - low + 1e-12), 0, 1))


def raw_cues(points: Array, sensor: Array, radius: float) -> Array:
    count, middles, spreads, normals = local_frames(points, sensor, radius)
    cues = np.empty((5, len(points)))
    cues[0], cues[4] = spreads[:, 0] / (spreads.sum(axis=1) + 1e-15), np.abs(count - np.median(count))
    for own, i, k in _neighbourhoods(points, radius):
        normal = normals[own].take(i, axis=0)
        heights = np.einsum("ij,ij->i", normal, points.take(k, axis=0) - middles[own].take(i, axis=0))
        agreement = np.abs(np.einsum("ij,ij->i", normal, normals.take(k, axis=0)))
        cues[1:4, own] = _means(i, np.array([1 - agreement, np.abs(heights), np.maximum(-heights, 0)]))
    return cues


def local_frames(points: Array, sensor: Array, radius: float) -> tuple[Array, Array, Array, Array]:
    """Of each point's neighbours: their count, centroid, variances from the least up, and normal."""
    count, middles, covariances = np.empty(len(points)), np.empty_like(points), np.empty((len(points), 3, 3))
    for own, i, k in _neighbourhoods(points, radius):
        count[own] = np.bincount(i)
        offsets = points.T.take(k, axis=1) - points[own].T.take(i, axis=1)
        shift = _means(i, offsets)
        moments = _means(i, (offsets[:, None] * offsets).reshape(9, -1)).reshape(3, 3, -1)
        middles[own], covariances[own] = points[own] + shift.T, (moments - shift[:, None] * shift).T
    spreads, axes = np.linalg.eigh(covariances)
    normals = axes[..., 0] * np.copysign(1, (axes[..., 0] * (sensor - points)).sum(axis=1, keepdims=True))
    return count, middles, spreads, normals


def strongest(by_radius: list[Array]) -> dict[str, float]:
    """A patch's mean cues, at the radius where together they respond most."""
    means = max((cues.mean(axis=1) for cues in by_radius), key=np.sum)
    return dict(zip(NAMES, means.round(3).tolist(), strict=True))


def explained(part: Part, sensor: Array) -> Part:
    """The part with cues for each defect that has a place, worked out only if someone reads them."""
    scales = cache(partial(_scales, part.points, sensor))
    defects = (
        each
        if each.cues or not len(each.footprint)
        else replace(each, cues=_Explanation(scales, each.footprint))
        for each in part.defects
    )
    return replace(part, defects=tuple(defects))


class _Explanation(Mapping[str, float]):
    def __init__(self, scales: Callable[[], list[Scale]], footprint: Array) -> None:
        self._scales, self._footprint = scales, footprint

    @cached_property
    def _cues(self) -> dict[str, float]:
        return strongest(
            [cues[:, _nearest(voxels, some(self._footprint, MOST_PLACES))] for voxels, cues in self._scales()]
        )

    def __getitem__(self, name: str) -> float:
        return self._cues[name]

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)

    def __repr__(self) -> str:
        return repr(self._cues)

    def __reduce__(self) -> tuple[type, tuple[dict[str, float]]]:
        return dict, (self._cues,)


def _scales(points: Array, sensor: Array) -> list[Scale]:
    voxels = {radius: centroids(points, radius / VOXELS_A_RADIUS)[0] for radius in RADII}
    return [(each, five_cues(each, sensor, radius)) for radius, each in voxels.items()]


def _neighbourhoods(points: Array, radius: float) -> Iterator[tuple[Array, Array, Array]]:
    """For each run of points, every pair of one of them and a point within the radius, itself included."""
    offsets = points - points.min(axis=0)
    *wide, narrow = np.argsort(-offsets.max(axis=0))
    buckets, order = bucket(offsets[:, wide].copy(), max(radius, offsets.max() / MOST_CELLS))
    heights = offsets[order, narrow]
    for start in range(0, len(points), POINTS_AT_ONCE):
        own = order[start : start + POINTS_AT_ONCE]
        i, k = _pairs(buckets, heights, radius, start, len(own))
        yield own, i, order[k]


@kernel
def _pairs(buckets: Buckets, heights: Array, radius: float, start: int, count: int) -> tuple[Array, Array]:
    """SciPy's tree would do, but loading it takes longer than the search."""
    flat, found, most = buckets.flat, np.empty(len(heights) + 1, np.int64), 0
    for i in range(start, start + count):
        most += neighbours(buckets, i, radius, found)
    pairs, paired = np.empty((2, most), np.int64), 0
    for i in range(start, start + count):
        for k in found[: neighbours(buckets, i, radius, found)]:
            across = ((flat[k, 0] - flat[i, 0]) ** 2 + (flat[k, 1] - flat[i, 1]) ** 2) * buckets.size**2
            pairs[0, paired], pairs[1, paired] = i - start, k
            paired += across + (heights[k] - heights[i]) ** 2 <= radius**2
    return pairs[0, :paired], pairs[1, :paired]


@kernel
def _nearest(points: Array, places: Array) -> Array:
    nearest = np.zeros(len(places), np.int64)
    for i in range(len(places)):
        least = np.inf
        for k in range(len(points)):
            squared = 0.0
            for axis in range(3):
                squared += (points[k, axis] - places[i, axis]) ** 2
            if squared < least:
                least, nearest[i] = squared, k
    return nearest


def _means(groups: Array, rows: Array) -> Array:
    """The groups come in order."""
    counts = np.bincount(groups)
    return np.add.reduceat(rows, counts.cumsum() - counts, axis=1) / counts
