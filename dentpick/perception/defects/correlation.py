"""How noise at one point is tied to noise nearby. Ignoring it would pass ripples off as scratches."""

import math
from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array, inlined, kernel, summing, unsigned
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.view import Buckets, neighbours

LAGS, LAG_STEP = 9, 0.45  # in point pitches
PROBES = 2000
SMOOTHED = 0.3  # the correlation between neighbours from which a sensor must be averaging them
REACH = (LAGS - 1) * LAG_STEP


@dataclass(frozen=True, eq=False)
class Correlation:
    """Of the noise in one scan, at each lag."""

    by_lag: Array

    @classmethod
    def measure(cls, parts: list[Residuals]) -> Correlation:
        stride = max(1, sum(len(part.sigmas) for part in parts) // PROBES)
        sums = np.zeros(LAGS, complex)  # the imaginary parts count
        for part in parts:
            _add_lagged(
                part.buckets, part.pitch, part.sigmas, part.judged & (np.abs(part.sigmas) < 3), stride, sums
            )
        products, pairs = sums.real, sums.imag + 1
        # Leave out what chance could explain: the far lags have so many pairs that it would add up.
        return cls(np.clip(products / pairs - 0.5 / np.sqrt(pairs), 0, 1))

    @property
    def is_smoothed(self) -> bool:
        """As by stereo or speckle matching, which also bends edges and draws print as relief."""
        return bool(self.by_lag[2] > SMOOTHED)

    def contrast_left(self, positions: Array, template: Array) -> float:
        """The share of a relief that survives the sensor's smoothing."""
        if not self.is_smoothed:
            return 1.0
        ties = _ties(positions, self.by_lag)
        blurred = (template + ties @ template) / (1 + ties.sum(axis=1).max())
        return float(blurred @ template / (template @ template))

    def match(self, positions: Array, template: Array, sigmas: Array) -> float:
        """How many standard deviations the sigmas at view positions (in pitches) rise with the template."""
        return _match(_ties(positions, self.by_lag), template, sigmas)


@summing
def _match(ties: Array, template: Array, sigmas: Array) -> float:
    """Under nearly the generalised least-squares weights, which dip beside the template."""
    count, weights, most_tied = len(template), np.empty(len(template)), 0.0
    for i in range(count):
        echo = tied = 0.0
        for j in range(count):
            echo, tied = echo + ties[i, j] * template[j], tied + ties[i, j]
        weights[i], most_tied = echo, max(most_tied, tied)
    for i in range(count):
        weights[i] = template[i] - weights[i] / (1.5 + most_tied)
    signal = own = shared = 0.0
    for i in range(count):
        signal, own = signal + weights[i] * sigmas[i], own + weights[i] ** 2
        for j in range(count):
            shared += weights[i] * ties[i, j] * weights[j]
    return signal / math.sqrt(max(own + shared, 0.25 * own) + 0.05)


@inlined
def _lag(x: float, y: float, scale: float) -> int:
    return int(math.sqrt(x * x + y * y) * scale + 0.3)


@kernel
def _add_lagged(
    buckets: Buckets, pitch: float, sigmas: Array, sound: Array, stride: int, sums: Array
) -> None:
    found, flat, scale = np.empty(len(sigmas) + 1, np.int64), buckets.flat, buckets.size / (LAG_STEP * pitch)
    for i in range(0, len(sigmas), stride):
        if sound[i]:
            x, y, own = flat[i, 0], flat[i, 1], sigmas[i]
            reach = REACH / 2 if i // stride % 3 else REACH  # the far lags have pairs to spare
            for k in range(neighbours(buckets, i, reach * pitch, found)):
                j = unsigned(found[k])
                lag = unsigned(_lag(flat[j, 0] - x, flat[j, 1] - y, scale))
                sums[lag] += complex(own * sigmas[j], 1.0) if sound[j] & (found[k] != i) else 0j


@kernel
def _ties(positions: Array, by_lag: Array) -> Array:
    """The correlation matrix, less its diagonal."""
    ties = np.zeros((len(positions), len(positions)))
    for i in range(len(positions)):
        for j in range(i):
            x, y = positions[i, 0] - positions[j, 0], positions[i, 1] - positions[j, 1]
            if x * x + y * y < (LAGS * LAG_STEP) ** 2:
                lag = _lag(x, y, 1 / LAG_STEP)
                ties[i, j] = ties[j, i] = by_lag[lag] if lag < LAGS else 0.0
    return ties
