"""Like parts pushed flush together fit one solid, but leave a groove all round it."""

import math
from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.distance import BOX, CONE, Dims, distance, to_local
from dentpick.cell.transforms import apply, invert, unit
from dentpick.perception.robust import some, spread
from dentpick.perception.separation.bodies import Body, Fitter

SHORTEST_PART = 0.01
SHORTEST_SEAM = 0.04
STRETCHES = 4  # of a seam, every one of which must be sunken: a scratch leaves some out
MOST_POINTS = 6000
GLANCING = 0.3
NOISE_FLOOR = 0.00004
SHOWS, STANDS_OUT = 2.4, 3.6  # standard errors: in the weakest stretch, and in the others
EVENNESS = 0.33
MOST_IN_A_ROW, UNEVEN = 8, 0.002
NOISIEST = 0.0005  # beyond this no seam shows, and the steps of quantised depth pass for one


def split_at_seams(body: Body, fitter: Fitter) -> list[Body]:
    if not (body.extent and body.is_primitive) or body.solid.form == CONE or body.sighting.noise > NOISIEST:
        return [body]
    solid, pitch = body.solid, body.sighting.pitch
    points, T_solid_table = fitter.points(body, MOST_POINTS), invert(solid.pose)
    noise = max(spread(solid.distance(some(points, 300))), NOISE_FLOOR)
    gaze = unit(apply(T_solid_table, body.sighting.sensor))
    local, sunken, scores = _girths(solid.form, solid.dims, solid.pose, points, gaze, noise, pitch)
    for axis in range(3) if solid.form == BOX else [2]:
        half = solid.size[axis] / 2
        seam = _seam(local, sunken, scores[axis], axis, half, pitch)
        if seam is not None:
            first = apply(T_solid_table, fitter.points(body))[:, axis] < seam
            halves = [
                replace(body, members=body.members[mask], extent=body.extent.closed(axis, side, -cut_off))
                for mask, side, cut_off in ((first, 1, half - seam), (~first, 0, half + seam))
            ]
            return [piece for each in halves for piece in split_at_seams(each, fitter)]
    return [body]


@kernel
def _girths(
    form: int, dims: Dims, pose: Array, points: Array, gaze: Array, noise: float, pitch: float
) -> tuple[Array, Array, Array]:
    """The points on open faces, how sunken each is, and along each axis how sunken each girth is.

    Girths are half a pitch apart from the low end on, and a pitch and a half wide.
    """
    local, sunken, count = np.empty((len(points), 3)), np.empty(len(points)), 0
    sums = np.zeros((3, int(4 * max(dims[0], dims[1], dims[2]) / pitch) + 5), np.complex128)  # and counts
    for i in range(len(points)):
        at = to_local(pose, points[i, 0], points[i, 1], points[i, 2])
        height, nx, ny, nz = distance(form, dims, *at)
        if nx * gaze[0] + ny * gaze[1] + nz * gaze[2] > GLANCING:
            sunken[count] = min(max(-height * (1 / noise), -3.0), 3.0)
            for axis in range(3):
                local[count, axis] = at[axis]
                if (form == BOX or axis == 2) and abs(at[axis]) < dims[axis] - SHORTEST_PART:
                    sums[axis, int((at[axis] + dims[axis]) * (2 / pitch) + 1.5)] += complex(sunken[count], 1)
            count += 1
    scores = np.empty((3, sums.shape[1] - 2))
    for axis, girth in np.ndindex(scores.shape):
        total = sums[axis, girth] + sums[axis, girth + 1] + sums[axis, girth + 2]
        scores[axis, girth] = total.real / math.sqrt(total.imag + 1)
    return local[:count], sunken[:count], scores


def _seam(local: Array, sunken: Array, scores: Array, axis: int, half: float, pitch: float) -> float | None:
    """Where along the axis a groove runs round all that shows of the solid."""
    if scores.max() < STANDS_OUT * STRETCHES**0.5:
        return None
    deepest = scores.argmax() * pitch / 2 - half
    if not _divide_evenly(
        np.flatnonzero(scores > STANDS_OUT * STRETCHES**0.5) * pitch / 2 - half, float(deepest), half
    ):
        return None
    off = (local[:, axis] - deepest) / pitch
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
