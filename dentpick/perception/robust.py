"""Statistics that outliers do not move."""

from functools import cache

import numpy as np

from dentpick.cell.arrays import Array


def median(values: Array) -> float:
    """The upper median, at a fifth of `np.median`'s overhead."""
    half = len(values) // 2
    return float(np.partition(values, half)[half])


def middle(points: Array) -> Array:
    """The mean row, at a fifth of `mean`'s cost."""
    return np.full(len(points), 1 / len(points)) @ points


def spread(residuals: Array) -> float:
    """The standard deviation of the Gaussian bulk of residuals that centre on zero."""
    rough = 1.4826 * median(np.abs(residuals))
    bulk = residuals[np.abs(residuals) <= 3 * rough]
    return float(np.sqrt(bulk @ bulk / len(bulk))) / 0.9866  # what cutting at three sigma takes off


def some(items: Array, most: int) -> Array:
    """Up to `most` rows spread through an array, out of step with any image's rows."""
    return (
        items
        if len(items) <= most
        else items.take((_golden_shares(most) * len(items)).astype(np.intp), axis=0)
    )


@cache
def _golden_shares(count: int) -> Array:
    return np.sort(np.arange(count) * 0.6180339887498949 % 1)
