"""How noise at one point is tied to noise nearby. Ignoring it would pass ripples off as scratches."""

import math

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.perception.residuals import Residuals
from dentpick.perception.view import Buckets, neighbours

LAGS, LAG_STEP = 9, 0.45  # in point pitches
PROBES = 3000


def measure_correlation(parts: list[Residuals]) -> Array:
    """The correlation at each lag, pooled over one scan's parts."""
    stride = max(1, sum(len(part.sigmas) for part in parts) // PROBES)
    products, pairs = sum(
        (
            _lagged(part.buckets, part.pitch, part.sigmas, part.judged & (np.abs(part.sigmas) < 3), stride)
            for part in parts
        ),
        start=np.zeros((2, LAGS)),
    )
    # Leave out what chance could explain: the far lags have so many pairs that it would add up.
    return np.clip(products / (pairs + 1) - 0.5 / np.sqrt(pairs + 1), 0, 1)


@kernel
def _lag(flat: Array, i: int, j: int, scale: float) -> int:
    return int(math.sqrt((flat[i, 0] - flat[j, 0]) ** 2 + (flat[i, 1] - flat[j, 1]) ** 2) * scale + 0.3)


@kernel
def _lagged(buckets: Buckets, pitch: float, sigmas: Array, sound: Array, stride: int) -> Array:
    sums, found = np.zeros((2, LAGS)), np.empty(len(sigmas) + 1, np.int64)
    for i in range(0, len(sigmas), stride):
        if sound[i]:
            for k in range(neighbours(buckets, i, (LAGS - 1) * LAG_STEP * pitch, found)):
                j = found[k]
                if j != i and sound[j]:
                    lag = _lag(buckets.flat, i, j, buckets.size / (LAG_STEP * pitch))
                    sums[0, lag] += sigmas[i] * sigmas[j]
                    sums[1, lag] += 1
    return sums


@kernel
def sum_variance(flat: Array, weights: Array, correlation: Array) -> float:
    """The variance of a weighted sum of unit noise, at view positions given in pitches."""
    variance = 0.0
    for i in range(len(weights)):
        variance += weights[i] ** 2
        for j in range(i):
            lag = _lag(flat, i, j, 1 / LAG_STEP)
            if lag < LAGS:
                variance += 2 * weights[i] * weights[j] * correlation[lag]
    return variance
