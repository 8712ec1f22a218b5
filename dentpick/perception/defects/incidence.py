"""What a sensor gives from surface that is turned away from it: more noise, and then no returns."""

import math

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.perception.robust import spread

GRAZING = 0.2  # cosine of incidence below which surface counts as unseen
BLIND = 0.13  # and below which most sensors get no return from it
SELDOM_RETURNS = 0.15  # or few
STEEP = 0.4
NOISE_FLOOR = 0.00003
INCIDENCE_BANDS = 4


def noise_by_incidence(depths: Array, facing: Array, judged: Array) -> Array:
    """A power law in the cosine of incidence, through the spread in each band of it."""
    slant = np.log(np.maximum(facing, 0.75 * GRAZING), dtype=np.float32)
    banded, counts, slants = _in_bands(depths, slant, judged)
    bands = np.flatnonzero(counts >= 10)
    weights, x = counts[bands], slants[bands] / counts[bands]
    y = np.log([max(spread(banded[band, : counts[band]]), NOISE_FLOOR) for band in bands])
    mean_x, mean_y = weights @ x / weights.sum(), weights @ y / weights.sum()
    power = weights @ ((x - mean_x) * (y - mean_y)) / (weights @ (x - mean_x) ** 2 + 2.0)
    return np.maximum(np.exp(float(power) * slant + float(mean_y - power * mean_x)), NOISE_FLOOR, dtype=float)


@kernel
def _in_bands(depths: Array, slant: Array, judged: Array) -> tuple[Array, Array, Array]:
    """For each band of incidence: a row that starts with its depths, their count, and its summed slant."""
    banded = np.empty((INCIDENCE_BANDS, len(depths)))
    counts, slants = np.zeros(INCIDENCE_BANDS, np.int64), np.zeros(INCIDENCE_BANDS)
    for i in range(len(depths)):
        if judged[i]:
            band = min(int(slant[i] * (INCIDENCE_BANDS / math.log(GRAZING))), INCIDENCE_BANDS - 1)
            banded[band, counts[band]] = depths[i]
            counts[band] += 1
            slants[band] += slant[i]
    return banded, counts, slants
