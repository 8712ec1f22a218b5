"""Adding what a part's reference showed to the detector's verdict."""

from dataclasses import replace

import numpy as np
import scipy

from dentpick.cell.arrays import Array
from dentpick.perception.parts import Defect, Part

SAME_PLACE = 0.004  # a dent has a rim, and lets rays into the nominal solid: neither is a second defect
ON_DEFECT = 0.0002


def with_departures(part: Part) -> Part:
    assert part.match
    kinds, departures, doubt = part.match.kinds, part.match.departures, part.match.doubt
    if len(kinds) > 1:  # what is a fault in one may be the design of the other
        departures, doubt = (), f"it may be a {' or a '.join(kinds)}"
    defects, heat = list(part.defects), part.defect_map.copy()
    for departure in departures:
        if not any(_near(departure.footprint, other, SAME_PLACE).any() for other in defects):
            defects.append(departure)
            heat[_near(part.points, departure, ON_DEFECT)] = 1.0
    if defects:
        score = part.score if part.defects else 1.0
        return replace(
            part, verdict="defective", reason="", score=score, defects=tuple(defects), defect_map=heat
        )
    return replace(part, verdict="unsure", reason=doubt, is_sharp=False) if doubt else part


def _near(points: Array, defect: Defect, gap: float) -> Array:
    return np.asarray(
        np.isfinite(scipy.spatial.KDTree(defect.footprint).query(points, distance_upper_bound=gap)[0])
    )
