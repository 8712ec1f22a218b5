"""Two parts whose surfaces run into each other with no fold between them."""

from collections.abc import Iterator

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.perception.robust import some
from dentpick.perception.separation.bodies import FEWEST_POINTS, Body, Fitter
from dentpick.perception.separation.guesses import oriented_guesses

AT_REST = 0.998  # cosine
CLOSE_FIT = 0.92
SMALLEST_SHARE = 0.04
THINNEST_HALF = 0.015


def split_in_two(body: Body, fitter: Fitter) -> list[Body]:
    """Two primitives if they explain it better; else the body as it is."""
    if not body.extent or (body.is_primitive and body.fit > 1 - SMALLEST_SHARE):
        return [body]
    points, normals = fitter.points(body), fitter.normals(body)
    for first in _cuts(body, points, normals):
        for _ in range(2):
            if not SMALLEST_SHARE < first.mean() < 1 - SMALLEST_SHARE:
                break
            halves = [fitter.any_way_up(body.part(mask), normals[mask]) for mask in (first, ~first)]
            if min(half.fit for half in halves) < 0.5:
                break
            gaps = np.array([half.solid.distance(points) for half in halves])
            if all(half.is_primitive for half in halves) and _improve_on(halves, body, gaps):
                return halves
            worse = int(halves[1].fit < halves[0].fit)  # keeps only what it explains
            first = (gaps[worse] < body.sighting.tolerance) & (gaps[worse] < gaps[1 - worse])
    return [body]


def _improve_on(halves: list[Body], body: Body, gaps: Array) -> bool:
    """Each half must hold points that the other does not."""
    on = np.abs(gaps) < body.sighting.tolerance
    own = (on & (gaps[::-1] > body.sighting.tolerance)).sum(axis=1) / [len(half.members) for half in halves]
    is_plain = all(half.is_convincing for half in halves)
    least = body.fit + (1 if is_plain else 2) * SMALLEST_SHARE if body.is_primitive else CLOSE_FIT
    is_fold = not any(half.is_convincing for half in halves)  # two faces of one thing
    is_fold |= all(half.solid.underside()[2] > -AT_REST for half in halves)  # as the slopes of a roof are
    return bool(not is_fold and own.min() > 0.7 and on.any(axis=0).mean() > max(least, CLOSE_FIT))


def _cuts(body: Body, points: Array, normals: Array) -> Iterator[Array]:
    """Masks of one half, the likeliest first."""
    gaps = body.solid.distance(points)
    if (height := _where_sides_thin_out(points[np.abs(gaps) < body.sighting.tolerance, 2], body)) is not None:
        yield (gaps < body.sighting.tolerance) & (points[:, 2] > height)
    yield gaps < body.sighting.tolerance
    local = points @ next(oriented_guesses(some(points, 300), some(normals, 300))).pose[:3, :3]
    cuts = [(*_tightest_cut(some(local, 2000), axis), axis) for axis in range(3)]
    for _, at, axis in sorted(cuts):
        yield local[:, axis] < at
    along = points @ np.linalg.eigh(np.cov(points.T))[1][:, 2]
    yield along < (along.min() + along.max()) / 2


def _where_sides_thin_out(heights: Array, body: Body) -> float | None:
    """Drawn on downwards, a solid's sides cut only a few points out of the part beneath."""
    if len(heights) < FEWEST_POINTS:
        return None
    strip = 4 * body.sighting.pitch
    counts = np.bincount(((heights.max() - heights) / strip).astype(int))
    drops = [
        k
        for k in range(4, len(counts) - 2)
        if counts[k + 1 : k + 3].max() < 0.65 * np.median(counts[k - 3 : k])
    ]
    if not drops:
        return None
    steepest = max(drops[:3], key=lambda k: counts[k - 1] - counts[k + 1])
    share = np.clip(
        (counts[steepest] - counts[steepest + 1]) / max(counts[steepest - 1] - counts[steepest + 1], 1), 0, 1
    )
    return float(heights.max() - (steepest + share) * strip)


def _tightest_cut(local: Array, axis: int) -> tuple[float, float]:
    """The least volume of two boxes that hold the points, and where on the axis they meet."""
    ordered = local[local[:, axis].argsort()]
    before, after = (
        (np.maximum.accumulate(run) - np.minimum.accumulate(run)).prod(axis=1)
        for run in (ordered, ordered[::-1])
    )
    along = ordered[:, axis]
    volumes = before + after[::-1] + (np.minimum(along - along[0], along[-1] - along) < THINNEST_HALF)
    return float(volumes.min()), float(along[volumes.argmin()])
