"""Which unit a file is in."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError, no_such
from dentpick.cell.settings import UNITS

FARTHEST = 20.0  # no sensor that resolves a dent works at 20 m
NEAREST = 0.15  # a few work nearer, but then the numbers would suit centimetres or inches too
SMALLEST = 0.03  # likewise for a scan's size, where the range is not known
SURELY_METRES = 5.0  # no scan is so small or so near in millimetres
MAP_DISTANCES = (1e5, 1e7)  # of a map's points from its origin


def unit_length(name: str) -> float:
    if name.lower() not in UNITS:
        raise no_such("unit", name, UNITS)
    return UNITS[name.lower()]


def guess_unit(sample: Array) -> float:
    """Metres or millimetres, whichever alone makes the sensor's range or the scan's size believable."""
    low, middle, high = np.percentile(sample, [5, 50, 95], axis=0)
    size, depths = np.linalg.norm(high - low), sample[:, 2] * np.sign(middle[2])
    if 10 * size < MAP_DISTANCES[0] < np.abs(middle).max() < MAP_DISTANCES[1]:
        return UNITS["m"]
    if (np.abs(sample[:, :2]).max(axis=1) < 1.5 * depths).mean() > 0.98:  # ahead of a camera
        measure, least = abs(middle[2]), NEAREST
        found = f"the points are {measure:.4g} from the sensor"
    else:
        measure, least = size, SMALLEST
        found = f"the scan is {measure:.4g} across"
    if measure < SURELY_METRES:
        return UNITS["m"]
    if least <= measure * UNITS["mm"] < FARTHEST:
        return UNITS["mm"]
    raise InputError(f"the unit is ambiguous, since {found}: give --units ({', '.join(UNITS)})")
