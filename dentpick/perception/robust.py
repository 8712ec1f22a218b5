"""Statistics that outliers do not move."""

import math
from functools import cache, lru_cache

import numpy as np

from dentpick.cell.arrays import Array, summing


def median(values: Array) -> float:
    """The upper median, at a fifth of `np.median`'s overhead."""
    ordered, half = values.copy(), len(values) // 2
    ordered.partition(half)
    return float(ordered[half])


def middle(points: Array) -> Array:
    """The mean row, at a fifth of `mean`'s cost."""
    return np.full(len(points), 1 / len(points)) @ points


def spread(residuals: Array) -> float:
    """The standard deviation of the Gaussian bulk of residuals that centre on zero."""
    rough = 1.4826 * median(np.abs(residuals))
    return (
        _bulk_deviation(np.ascontiguousarray(residuals, float), 3 * rough) / 0.9866
    )  # the cut takes that off


@summing
def _bulk_deviation(residuals: Array, cut: float) -> float:
    total, count = 0.0, 0
    for i in range(len(residuals)):
        if abs(residuals[i]) <= cut:
            total, count = total + residuals[i] ** 2, count + 1
    return math.sqrt(total / count)


def some(items: Array, most: int) -> Array:
    """Up to `most` rows spread through an array, out of step with any image's rows."""
    return items if len(items) <= most else items.take(_spread_indices(len(items), most), axis=0)


@lru_cache(maxsize=32)
def _spread_indices(length: int, most: int) -> Array:
    return (_golden_shares(most) * length).astype(np.intp)


@cache
def _golden_shares(count: int) -> Array:
    return np.sort(np.arange(count) * 0.6180339887498949 % 1)


def share(mask: Array) -> float:
    """Of a mask that is true, at a fifth of `mean`'s cost."""
    return np.count_nonzero(mask) / mask.size if mask.size else math.nan
