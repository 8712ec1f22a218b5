"""Like parts pushed flush together fit one solid, but leave a groove all round it."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX, CONE
from dentpick.cell.transforms import apply, invert
from dentpick.perception.bodies import Body, Fitter

SHORTEST_PART = 0.01
STRETCHES = 6  # of a groove, every one of which must be sunken: a scratch leaves some out
MOST_POINTS = 6000
STANDS_OUT = 0.9  # times the noise, in each stretch


def split_at_seams(body: Body, fitter: Fitter) -> list[Body]:
    if not body.is_primitive or body.solid.form == CONE:
        return [body]
    points, T_solid_table = fitter.points(body, MOST_POINTS), invert(body.solid.pose)
    local, depths = apply(T_solid_table, points), -body.solid.distance(points)
    for axis in range(3) if body.solid.form == BOX else [2]:
        if (seam := _seam(local, depths, axis, body)) is not None:
            first = apply(T_solid_table, fitter.points(body))[:, axis] < seam
            halves = [fitter.any_way_up(body.part(mask)) for mask in (first, ~first)]
            if all(half.is_primitive for half in halves):
                return [piece for half in halves for piece in split_at_seams(half, fitter)]
    return [body]


def _seam(local: Array, depths: Array, axis: int, body: Body) -> float | None:
    """Where along the axis a groove runs round all that shows of the solid."""
    half, pitch, noise = body.solid.size / 2, body.sighting.pitch, max(body.sighting.noise, 0.00004)
    inner = np.flatnonzero(np.abs(local[:, axis]) < half[axis] - SHORTEST_PART)
    along, depths = local[inner, axis], depths[inner].clip(-4 * noise, 4 * noise)
    if len(inner) < 300:
        return None
    # Windows one pitch wide, half a pitch apart.
    strips = ((along + half[axis]) / (pitch / 2)).astype(int)
    sums, counts = (np.convolve(np.bincount(strips, weights), (1, 1)) for weights in (depths, None))
    deepest = int((sums / (counts + 5)).argmax())
    if sums[deepest] < STANDS_OUT * noise * counts[deepest] or counts[deepest] < max(
        4 * STRETCHES, 0.7 * np.median(counts)
    ):
        return None
    seam = deepest * pitch / 2 - half[axis]
    around = np.arctan2(*(local[inner][:, [axis - 1, axis - 2]] @ _facing(local[inner], axis)).T)
    off = np.abs(along - seam) / pitch
    groove, sides = (
        np.flatnonzero(off < 0.5),
        [(off > 2) & (off < 6) & (side * (along - seam) > 0) for side in (-1, 1)],
    )
    for stretch in np.array_split(groove[around[groove].argsort()], STRETCHES):
        beside = (around >= around[stretch].min()) & (around <= around[stretch].max())
        banks = [depths[side & beside].mean() if (side & beside).any() else np.inf for side in sides]
        if max(banks) > 3 * noise or depths[stretch].mean() - np.mean(banks) < STANDS_OUT * noise / 2:
            return None
    return seam


def _facing(local: Array, axis: int) -> Array:
    """A turn about the axis that keeps the angles of the points seen from wrapping round."""
    a, b = local[:, [axis - 1, axis - 2]].mean(axis=0)
    return np.array([[b, a], [-a, b]])
