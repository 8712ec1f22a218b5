"""Where a part's label goes in a picture."""

import math

import numpy as np

from dentpick.cell.arrays import Array

BEARINGS = np.exp(1j * math.tau * np.array([4, 12, 0, 8, 3, 5, 11, 13, 2, 6, 10, 14, 1, 7, 9, 15]) / 16)
GAPS = np.arange(6, 400, 24)  # in pixels


def label_center(outline: Array, size: Array, taken: Array, low: Array, high: Array) -> Array:
    """The place nearest the part that hides none of the `taken` pixels, or else the fewest."""
    middle, reach = (outline.min(axis=0) + outline.max(axis=0)) / 2, (np.ptp(outline, axis=0) + size) / 2
    ways = np.column_stack([BEARINGS.real, BEARINGS.imag])
    ways /= np.abs(ways).max(axis=1, keepdims=True)
    centers = (
        (middle + ways * (reach + GAPS[:, None, None])).reshape(-1, 2).clip(low + size / 2, high - size / 2)
    )
    hidden = [(np.abs(taken - center) < size / 2 + 3).all(axis=1).sum() for center in centers]
    return np.asarray(centers[np.argmin(hidden)])


def pixels_under(center: Array, size: Array) -> Array:
    return center + (np.indices((60, 8)).reshape(2, -1).T / (59, 7) - 0.5) * size
