"""Matched filters: the groove or the pit that best explains the residuals around a point.

Positions here are in template units, usually millimetres.
A match is a weighted sum of sigmas over its standard deviation.
"""

import math

import numpy as np

from dentpick.cell.arrays import Array, inlined, kernel
from dentpick.perception.view import Buckets, neighbours

HEADINGS = 12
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
    count, flat, to_units = len(sigmas), buckets.flat, buckets.size / unit
    pits, grooves, partners = np.zeros(count), np.zeros(count), np.arange(count)
    found = np.empty(count + 1, np.int64)
    half_width = max(0.9, pitch / unit)
    sin, cos = (
        np.sin(np.arange(HEADINGS) * math.pi / HEADINGS),
        np.cos(np.arange(HEADINGS) * math.pi / HEADINGS),
    )
    sums, norms = np.empty(HEADINGS), np.empty(HEADINGS)
    for i in range(count):
        if not usable[i] or sigmas[i] < 0.28 * gate:
            continue
        total, members = 0.0, 0
        for k in range(neighbours(buckets, i, 1.6 * unit * half_width, found)):
            total, members = total + sigmas[found[k]], members + usable[found[k]]
        pits[i] = total / math.sqrt(members)
        if pits[i] + sigmas[i] < gate:
            continue
        sums[:], norms[:] = 0.0, 1e-9
        near = neighbours(buckets, i, PROBE_RADIUS * unit, found)
        for k in range(near):
            j = found[k]
            if usable[j]:
                x, y = (
                    (flat[j, 0] - flat[i, 0]) * to_units / half_width,
                    (flat[j, 1] - flat[i, 1]) * to_units / half_width,
                )
                for h in range(HEADINGS):
                    weight = max(0.0, 1 - (y * cos[h] - x * sin[h]) ** 2)
                    sums[h] += weight * sigmas[j]
                    norms[h] += weight * weight
        best, heading = -math.inf, 0
        for h in range(HEADINGS):
            if sums[h] / math.sqrt(norms[h]) > best:
                best, heading = sums[h] / math.sqrt(norms[h]), h
        grooves[i], straightest = best, 0.0
        for k in range(near):
            x, y = flat[found[k], 0] - flat[i, 0], flat[found[k], 1] - flat[i, 1]
            ahead = abs(x * cos[heading] + y * sin[heading]) - 4 * abs(y * cos[heading] - x * sin[heading])
            if usable[found[k]] and ahead > straightest:
                straightest, partners[i] = ahead, found[k]
    return pits, grooves, partners


@inlined
def _groove_weight(shape: Array, u: float, v: float) -> float:
    """`shape` starts with a parabola's offset, slope and bend, and the groove's half width."""
    off = v - shape[0] - (shape[1] + 0.5 * shape[2] * u) * u
    if abs(off) >= 2 * shape[3]:
        return 0.0
    return max(0.0, 1 - off * off / ((1 + (shape[1] + shape[2] * u) ** 2) * shape[3] ** 2))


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
    for i in range(len(u)):
        weight = _groove_weight(shape, u[i], v[i])
        if weight > 0:
            step = int(u[i] + HALF_LENGTH) + 1
            sums[0, step] += weight * sigmas[i]
            sums[1, step] += weight * weight
    for step in range(2 * HALF_LENGTH):
        sums[0, step + 1] += sums[0, step]
        sums[1, step + 1] += sums[1, step]
    best = 0.0
    for start in range(HALF_LENGTH + 3):
        for end in range(max(start + SHORTEST_GROOVE, HALF_LENGTH - 2), 2 * HALF_LENGTH + 1):
            total, norm = sums[0, end] - sums[0, start], sums[1, end] - sums[1, start] + 0.5
            if total > 0 and total * total > best * norm:
                best, shape[4], shape[5] = total * total / norm, start - HALF_LENGTH, end - HALF_LENGTH
    return math.sqrt(best)


@kernel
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
    near = np.flatnonzero((np.abs(u) < HALF_LENGTH) & (np.abs(v) < 4 + 0.6 * np.abs(u)))
    shape = np.array([0.0, 0.0, 0.0, 1.1, 0.0, 0.0])
    match = _climb(shape, GROOVE_SEARCH, u[near], v[near], sigmas[near])
    return match, _groove_weights(shape, u, v)


def fit_pit(u: Array, v: Array, sigmas: Array) -> tuple[float, Array]:
    """The match of the best round pit near the origin, and its weights."""
    near = np.flatnonzero(u * u + v * v < 16**2)
    shape = np.array([0.0, 0.0, 2.5])
    match = _climb(shape, PIT_SEARCH, u[near], v[near], sigmas[near])
    return match, np.maximum(0, 1 - ((u - shape[0]) ** 2 + (v - shape[1]) ** 2) / shape[2] ** 2)
