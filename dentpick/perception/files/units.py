"""Which unit a file is in."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "um": 1e-6, "in": 0.0254}
FARTHEST = 20.0  # no sensor that resolves a dent works at 20 m
NEAREST = 0.15  # a few work nearer, but then the numbers would suit centimetres or inches too
LARGEST, SMALLEST = 5.0, 0.03  # sizes that leave no doubt, where the range is not known
MAP_DISTANCE = 1e5


def unit_length(name: str) -> float:
    if name.lower() not in UNITS:
        raise InputError(f'no unit "{name}": choose from {", ".join(UNITS)}')
    return UNITS[name.lower()]


def guess_unit(sample: Array) -> float:
    """Metres or millimetres, whichever alone makes the sensor's range or the scan's size believable."""
    low, middle, high = np.percentile(sample, [5, 50, 95], axis=0)
    size, depths = np.linalg.norm(high - low), sample[:, 2] * np.sign(middle[2])
    if np.abs(middle).max() > MAP_DISTANCE > 10 * size:
        return UNITS["m"]
    if (np.abs(sample[:, :2]).max(axis=1) < 1.5 * depths).mean() > 0.98:  # ahead of a camera
        measure, most_metres, fewest_metres = abs(middle[2]), FARTHEST, NEAREST
        found = f"the points are {measure:.4g} from the sensor"
    else:
        measure, most_metres, fewest_metres = size, LARGEST, SMALLEST
        found = f"the scan is {measure:.4g} across"
    if measure < most_metres:
        return UNITS["m"]
    if fewest_metres <= measure * UNITS["mm"] < FARTHEST:
        return UNITS["mm"]
    raise InputError(f"the unit is ambiguous, since {found}: give --units ({', '.join(UNITS)})")
