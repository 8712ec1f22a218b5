"""Statistics that outliers do not move."""

import numpy as np

from dentpick.cell.arrays import Array


def median(values: Array) -> float:
    """The upper median, at a fifth of `np.median`'s overhead."""
    middle = len(values) // 2
    return float(np.partition(values, middle)[middle])


def spread(residuals: Array) -> float:
    """The standard deviation of the Gaussian bulk of residuals that centre on zero."""
    rough = 1.4826 * median(np.abs(residuals))
    bulk = residuals[np.abs(residuals) <= 3 * rough]
    return float(np.sqrt(bulk @ bulk / len(bulk))) / 0.9866  # what cutting at three sigma takes off


def spaced(count: int, most: int) -> Array:
    """Up to `most` indices spread through `count`, out of step with any image's rows."""
    if count <= most:
        return np.arange(count)
    return np.sort((np.arange(most) * 0.6180339887498949 % 1 * count).astype(np.intp))
