"""Matched filters: the groove or the pit that best explains the residuals around a point.

Positions here are in template units, usually millimetres.
A match is a weighted sum of sigmas over its standard deviation.
"""

import math

import numpy as np

from dentpick.cell.arrays import Array, inlined, kernel, summing, unsigned
from dentpick.perception.view import Buckets, neighbours

HEADINGS = 12
SINES, COSINES = (f(np.arange(HEADINGS) * math.pi / HEADINGS).astype(np.float32) for f in (np.sin, np.cos))
PROBE_RADIUS = 6.0
HALF_LENGTH = 22
SHORTEST_GROOVE = 6
SHARPEST_BEND = 0.08
GROOVE_WIDTHS = (0.35, 2.0)  # half widths
PIT_RADII = (1.2, 12.0)


@kernel
def probe(
    buckets: Buckets, sigmas: Array, usable: Array, pitch: float, unit: float, gate: float
) -> tuple[Array, Array, Array]:
    """A quick first look in the sensor's view.

    Gives each point's match with a small pit and, where that shows promise, its best match with a short
    straight groove, and another point along that groove.
    """
    count, flat, half_width = len(sigmas), buckets.flat, max(0.9, pitch / unit)
    pits, grooves, partners = np.zeros(count), np.zeros(count), np.arange(count)
    found, around = np.empty(count + 1, np.int64), np.empty((3, count), np.float32)
    scale = buckets.size / unit / half_width
    for i in range(count):
        if not usable[i] or sigmas[i] < 0.28 * gate:
            continue
        total, members = 0.0, 0
        for k in range(neighbours(buckets, i, 1.6 * unit * half_width, found)):
            total, members = total + sigmas[found[k]], members + usable[found[k]]
        pits[i] = total / math.sqrt(members)
        if pits[i] + sigmas[i] < gate:
            continue
        near = 0
        for k in range(neighbours(buckets, i, PROBE_RADIUS * unit, found)):
            j, place = unsigned(found[k]), unsigned(near)
            around[0, place], around[1, place] = (
                (flat[j, 0] - flat[i, 0]) * scale,
                (flat[j, 1] - flat[i, 1]) * scale,
            )
            around[2, place], found[place], near = sigmas[j], j, near + usable[j]
        grooves[i], farthest = _best_heading(around, near)
        partners[i] = i if farthest < 0 else found[farthest]
    return pits, grooves, partners


@summing
def _best_heading(around: Array, count: int) -> tuple[float, int]:
    """Of points' x, y and sigma: the best match with a groove through the origin, and which lies along it."""
    f = np.float32  # single precision doubles the vector width
    best, heading = -math.inf, 0
    for h in range(HEADINGS):
        total, norm = f(0), f(1e-9)
        for k in range(count):
            off = around[1, k] * COSINES[h] - around[0, k] * SINES[h]
            weight = max(f(0), f(1) - off * off)
            total, norm = total + weight * around[2, k], norm + weight * weight
        match = float(total / math.sqrt(norm))
        if match > best:
            best, heading = match, h
    straightest, farthest = 0.0, -1
    for k in range(count):
        along = around[0, k] * COSINES[heading] + around[1, k] * SINES[heading]
        ahead = abs(along) - 4 * abs(around[1, k] * COSINES[heading] - around[0, k] * SINES[heading])
        if ahead > straightest:
            straightest, farthest = ahead, k
    return best, farthest


@inlined
def _groove_weight(shape: Array, u: float, v: float) -> float:
    """`shape` starts with a parabola's offset, slope and bend, and the groove's half width."""
    off = v - shape[0] - (shape[1] + 0.5 * shape[2] * u) * u
    weight = max(0.0, 1 - off * off / ((1 + (shape[1] + shape[2] * u) ** 2) * shape[3] ** 2))
    return weight if abs(off) < 2 * shape[3] else 0.0


@kernel
def _groove_weights(shape: Array, u: Array, v: Array) -> Array:
    weights = np.zeros(len(u))
    for i in range(len(u)):
        if shape[4] <= u[i] < shape[5]:
            weights[i] = _groove_weight(shape, u[i], v[i])
    return weights


@kernel
def _groove_match(shape: Array, u: Array, v: Array, sigmas: Array, sums: Array) -> float:
    """The best match over all stretches of the curve, whose ends it writes to `shape`."""
    sums[:] = 0.0
    weights = np.empty(len(u))
    for i in range(len(u)):  # a loop of its own, which has no branch and so is vectorised
        weights[i] = _groove_weight(shape, u[i], v[i])
    for i, weight in enumerate(weights):
        if weight > 0:
            step = int(u[i] + HALF_LENGTH) + 1
            sums[0, step] += weight * sigmas[i]
            sums[1, step] += weight * weight
    for step in range(2 * HALF_LENGTH):
        sums[0, step + 1] += sums[0, step]
        sums[1, step + 1] += sums[1, step]
    best = 0.0
    for start in range(HALF_LENGTH + 3):
        if start and sums[1, start] == sums[1, start - 1]:
            continue  # nothing lies between this start and the last
        for end in range(max(start + SHORTEST_GROOVE, HALF_LENGTH - 2), 2 * HALF_LENGTH + 1):
            total, norm = (
                sums[0, unsigned(end)] - sums[0, start],
                sums[1, unsigned(end)] - sums[1, start] + 0.5,
            )
            if total * abs(total) > best * norm:
                best, shape[4], shape[5] = total * total / norm, start - HALF_LENGTH, end - HALF_LENGTH
    return math.sqrt(best)


@summing
def _pit_match(shape: Array, u: Array, v: Array, sigmas: Array) -> float:
    total, norm = 0.0, 0.5
    for i in range(len(u)):
        weight = max(0.0, 1 - ((u[i] - shape[0]) ** 2 + (v[i] - shape[1]) ** 2) / shape[2] ** 2)
        total, norm = total + weight * sigmas[i], norm + weight * weight
    return total / math.sqrt(norm)


@kernel
def _climb(shape: Array, search: Array, u: Array, v: Array, sigmas: Array) -> float:
    """Pattern search over a pit's three parameters or a groove's first four, in place."""
    steps, low, high = search[0], search[1], search[2]
    sums, trial, best = np.empty((2, 2 * HALF_LENGTH + 1)), shape.copy(), -math.inf
    scale = 1.0
    for _ in range(12):
        improved = False
        for move in range(-1 if best == -math.inf else 0, 2 * len(steps)):
            for k in range(len(shape)):
                trial[k] = shape[k]
            if move >= 0:
                k = move // 2
                trial[k] = min(max(shape[k] + steps[k] * scale * (1 - 2 * (move % 2)), low[k]), high[k])
            match = (
                _pit_match(trial, u, v, sigmas)
                if len(shape) == 3
                else _groove_match(trial, u, v, sigmas, sums)
            )
            if match > best:
                best, improved = match, move >= 0
                for k in range(len(shape)):
                    shape[k] = trial[k]
        if not improved:
            scale /= 2
            if scale < 0.4:
                break
    return best


GROOVE_SEARCH = np.array(
    [
        (0.5, 0.1, 0.025, 0.4),
        (-2, -0.7, -SHARPEST_BEND, GROOVE_WIDTHS[0]),
        (2, 0.7, SHARPEST_BEND, GROOVE_WIDTHS[1]),
    ]
)
PIT_SEARCH = np.array([(1.0, 1.0, 1.0), (-9, -9, PIT_RADII[0]), (9, 9, PIT_RADII[1])])


def fit_groove(u: Array, v: Array, sigmas: Array) -> tuple[float, Array]:
    """The match of the best groove that runs roughly along u through the origin, and its weights."""
    along = np.abs(u)
    near = (along < HALF_LENGTH) & (np.abs(v) < 4 + 0.6 * along)
    shape = np.array([0.0, 0.0, 0.0, 1.1, 0.0, 0.0])
    match = _climb(shape, GROOVE_SEARCH, u[near], v[near], sigmas[near])
    return match, _groove_weights(shape, u, v)


def fit_pit(u: Array, v: Array, sigmas: Array) -> tuple[float, Array]:
    """The match of the best round pit near the origin, and its weights."""
    near = np.flatnonzero(u * u + v * v < 16**2)
    shape = np.array([0.0, 0.0, 2.5])
    match = _climb(shape, PIT_SEARCH, u[near], v[near], sigmas[near])
    return match, np.maximum(0, 1 - ((u - shape[0]) ** 2 + (v - shape[1]) ** 2) / shape[2] ** 2)
