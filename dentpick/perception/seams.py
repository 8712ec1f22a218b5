"""Like parts pushed flush together fit one solid, but leave a groove all round it."""

from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX, CONE
from dentpick.cell.transforms import apply, invert, unit
from dentpick.perception.bodies import Body, Fitter
from dentpick.perception.robust import some, spread

SHORTEST_PART = 0.01
SHORTEST_SEAM = 0.04
STRETCHES = 4  # of a seam, every one of which must be sunken: a scratch leaves some out
MOST_POINTS = 8000
GLANCING = 0.3
NOISE_FLOOR = 0.00004
SHOWS, STANDS_OUT = 2.4, 3.6  # standard errors: in the weakest stretch, and in the others
EVENNESS = 0.33
MOST_IN_A_ROW, UNEVEN = 8, 0.002
NOISIEST = 0.0005  # beyond this no seam shows, and the steps of quantised depth pass for one


def split_at_seams(body: Body, fitter: Fitter) -> list[Body]:
    if not (body.extent and body.is_primitive) or body.solid.form == CONE or body.sighting.noise > NOISIEST:
        return [body]
    points, T_solid_table = fitter.points(body, MOST_POINTS), invert(body.solid.pose)
    heights, normals = body.solid.distance_and_normal(points)
    facing = normals @ unit(body.sighting.sensor - body.solid.center)
    local, open_face = apply(T_solid_table, points), facing > GLANCING
    sunken = (-heights / max(spread(some(heights, 300)), NOISE_FLOOR)).clip(-3, 3)
    for axis in range(3) if body.solid.form == BOX else [2]:
        half = body.solid.size[axis] / 2
        inner = open_face & (np.abs(local[:, axis]) < half - SHORTEST_PART)
        seam = (
            _seam(local[inner], sunken[inner], axis, half, body.sighting.pitch) if inner.sum() > 300 else None
        )
        if seam is not None:
            first = apply(T_solid_table, fitter.points(body))[:, axis] < seam
            halves = [
                replace(body, members=body.members[mask], extent=body.extent.closed(axis, side, -cut_off))
                for mask, side, cut_off in ((first, 1, half - seam), (~first, 0, half + seam))
            ]
            return [piece for each in halves for piece in split_at_seams(each, fitter)]
    return [body]


def _seam(local: Array, sunken: Array, axis: int, half: float, pitch: float) -> float | None:
    """Where along the axis a groove runs round all that shows of the solid."""
    along = (local[:, axis] - local[:, axis].min()) / (pitch / 2)
    sums, counts = (np.convolve(np.bincount(along.astype(int), each), (1, 1, 1)) for each in (sunken, None))
    scores = sums / np.sqrt(counts + 1)
    grooves = local[:, axis].min() + (np.flatnonzero(scores > STANDS_OUT * STRETCHES**0.5) - 0.5) * pitch / 2
    if not len(grooves) or not _divide_evenly(
        grooves, local[:, axis].min() + (scores.argmax() - 0.5) * pitch / 2, half
    ):
        return None
    off = (along - scores.argmax() + 0.5) / 2  # in pitches
    groove, banks = np.flatnonzero(np.abs(off) < 0.75), [np.abs(off - side) < 2 for side in (-4.5, 4.5)]
    section = local[:, [axis - 1, axis - 2]]
    outward = section.mean(axis=0)
    around = np.arctan2(section @ (outward[1], -outward[0]), section @ outward)
    if np.ptp(section[groove], axis=0).sum() < SHORTEST_SEAM or len(groove) < 4 * STRETCHES:
        return None
    evidence = []
    for stretch in np.array_split(groove[around[groove].argsort()], STRETCHES):
        beside = (around >= around[stretch].min()) & (around <= around[stretch].max())
        level = np.mean([sunken[bank & beside].mean() for bank in banks if (bank & beside).any()] or np.inf)
        evidence.append((sunken[stretch].mean() - level) * np.sqrt(len(stretch)))
    weakest, *others = sorted(evidence)
    return (
        float(local[groove, axis].mean())
        if weakest > max(SHOWS, EVENNESS * others[-1]) and min(others) > STANDS_OUT
        else None
    )


def _divide_evenly(grooves: Array, deepest: float, half: float) -> bool:
    """Like parts are of one length, and a scratch round a part falls anywhere."""
    for count in range(2, MOST_IN_A_ROW + 1):
        seams = np.linspace(-half, half, count + 1)[1:-1]
        if (
            np.abs(seams - deepest).min() < UNEVEN
            and (np.abs(seams[:, None] - grooves).min(axis=1) < UNEVEN).all()
        ):
            return True
    return False
