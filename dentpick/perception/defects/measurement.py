"""The size of something found."""

import math

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.perception.defects.bowls import fit_bowl
from dentpick.perception.defects.kinds import EDGE_ON, kind_of
from dentpick.perception.defects.outline import WIDEST_SCRATCH, outline_of
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.parts import Defect

WALL_SLOPE = 0.5  # taken for a wall whose foot is out of sight
SHALLOW, DEEPEST_SCRATCH = 0.001, 0.0015
FEWEST_FOR_A_SHALLOW_DENT = 30  # points
WORST_BOWL = 3.0  # the misfit from which a dent is not round


def measure_defect(residuals: Residuals, members: Array) -> Defect:
    """In the part's own frame."""
    outline = outline_of(residuals, members)
    members, facing = outline.members, outline.facing
    points, depths = residuals.rays.entries[members], residuals.depths[members]
    noise, width = float(residuals.noise[members].mean()), math.hypot(outline.width, residuals.pitch / 2)
    run = _peak(depths, noise, 0.1) * math.sqrt(max(1 - facing**2, 0)) / facing  # from lip to landing
    hidden_depth = WALL_SLOPE * run if run > 0.4 * width or facing < EDGE_ON else 0.0

    is_narrow = width < WIDEST_SCRATCH and outline.length > 2 * max(width, run)
    kind = kind_of(residuals, outline, is_narrow, run)
    if kind == "scratch" or (kind == "other" and is_narrow):
        # Few points fall on a groove's bottom. Its mean depth, at least half the whole, bounds a noisy peak.
        depth = min(_peak(depths, noise, 0.12) * (1.06 + 1.5 / len(depths)), 2.2 * depths.mean())
        depth, is_hidden = max(depth, hidden_depth), bool(hidden_depth > depth)
        return Defect(kind, outline.middle, depth, outline.arc, width, points, depth_is_estimate=is_hidden)
    seen_depth = min(_peak(depths, noise, 0.02), 4 * depths.mean())
    depth, is_hidden = max(seen_depth, hidden_depth), bool(hidden_depth > 0)
    bowl = fit_bowl(residuals, members, seen_depth) if seen_depth > 4 * noise else None
    is_round = False
    if bowl and bowl.misfit < WORST_BOWL:
        depth, is_round = max(bowl.depth, seen_depth - 2 * noise), bowl.shows_middle
        is_hidden = is_hidden and not is_round
    is_slight = depth < DEEPEST_SCRATCH and len(members) < FEWEST_FOR_A_SHALLOW_DENT and not is_round
    if is_slight or (is_hidden and depth < SHALLOW and outline.breadth < WIDEST_SCRATCH):
        kind = "other"  # what shows of it is no larger or deeper than a scratch
    length = max(outline.diameter, outline.breadth)
    return Defect(kind, outline.center, depth, length, outline.breadth, points, depth_is_estimate=is_hidden)


def _peak(depths: Array, noise: float, share: float) -> float:
    """The mean of the deepest share of the points, less what picking the deepest gains from noise."""
    deepest = np.sort(depths)[-max(2, round(share * len(depths))) :].mean()
    return float(deepest - 0.6 * noise)
