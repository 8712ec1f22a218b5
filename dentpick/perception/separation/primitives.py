"""Which box, cylinder or cone lies where a body's points are."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import unit
from dentpick.perception.robust import share, some, spread
from dentpick.perception.separation.extents import LEVEL, Extent, close_sides, to_its_rim
from dentpick.perception.separation.guesses import (
    disc_guesses,
    level_box_guesses,
    oriented_guesses,
    upright_guesses,
)
from dentpick.perception.separation.refine import EVERYTHING, SHARP, UPRIGHT, narrowing, refine
from dentpick.perception.separation.sighting import Sighting

ROUGH_POINTS, FINE_POINTS = 300, 2000
BEYOND_RIVALRY = 0.95  # no other shape explains this share of a part's points
BULK_COST, LEANING_COST = 0.3, 0.1
RIVALS_POLISHED = 3


def fit_upright(points: Array, sighting: Sighting) -> Extent:
    """The usual case, which needs no normals."""
    guesses = upright_guesses(some(points, ROUGH_POINTS), sighting.floor)
    return polish(_ranked(guesses, UPRIGHT, points, sighting, BEYOND_RIVALRY)[0], points, sighting)


def fit_any(points: Array, normals: Array, sighting: Sighting) -> Iterator[Extent]:
    """The best first."""
    guesses = [
        *oriented_guesses(some(points, ROUGH_POINTS), some(normals, ROUGH_POINTS)),
        *disc_guesses(some(points, FINE_POINTS), some(normals, FINE_POINTS), sighting),
    ]
    ranked = _ranked(guesses, SHARP, points, sighting)[:RIVALS_POLISHED]
    level = level_box_guesses(some(points, ROUGH_POINTS), some(normals, ROUGH_POINTS))
    for solid in chain(
        ranked, (refine(box, some(points, FINE_POINTS), SHARP, [2 * sighting.tolerance] * 4) for box in level)
    ):
        rounded = refine(solid, some(points, FINE_POINTS), EVERYTHING, [1.5 * sighting.tolerance] * 3)
        yield polish(rounded, points, sighting)


def polish(solid: Solid, points: Array, sighting: Sighting) -> Extent:
    """Refit a solid that is nearly right, its edge radius too."""
    few, many = some(points, ROUGH_POINTS), some(points, FINE_POINTS)
    solid = to_its_rim(solid, points, sighting)
    for sample in some(points, FINE_POINTS // 3), many:
        tolerance = max(4.5 * spread(solid.distance(few)), 0.00015)
        solid = refine(solid, sample, EVERYTHING, [tolerance] * 2)
    return close_sides(solid, points, tolerance, sighting)


def is_leaning(solid: Solid) -> bool:
    return bool(solid.underside()[2] > -LEVEL)


def _ranked(
    guesses: Iterable[Solid], free: Array, points: Array, sighting: Sighting, enough: float = 1
) -> list[Solid]:
    few, close = some(points, ROUGH_POINTS), max(4 * sighting.noise, 0.0006)
    rivals: list[tuple[float, Solid]] = []
    for guess in guesses:
        solid = refine(guess, few, free, narrowing(max(0.008, 2 * close), close, 5))
        misfit = np.minimum(np.abs(solid.distance(few)), close)
        # From above, a box explains a disc's points as well as a cylinder does, but it leaves corners bare.
        bulk = math.log(solid.silhouette(unit(sighting.sensor - solid.center)))
        leans = free is not UPRIGHT and is_leaning(solid)
        rivals.append((misfit.sum() / len(few) / close + BULK_COST * bulk + LEANING_COST * leans, solid))
        if share(misfit < close) > enough and close < 0.001:
            break
    return [solid for _, solid in sorted(rivals, key=lambda rival: rival[0])]
