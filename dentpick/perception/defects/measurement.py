"""The kind and size of something found."""

import math
from typing import Final

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.perception.defects.bowls import fit_bowl
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.parts import Defect

WIDEST_SCRATCH = 0.0045
WALL_SLOPE = 0.5  # taken for a wall whose foot is out of sight
EDGE_ON = 0.16  # cosine of incidence below which a dent shows only as a sliver of its far wall
LONGEST_SLIVER = 0.015
WORST_BOWL = 3.0  # the misfit from which a dent is not round
FEWEST_FOR_A_KIND = 10


def measure_defect(residuals: Residuals, members: Array) -> Defect:
    """In the part's own frame."""
    points, depths = residuals.rays.entries[members], residuals.depths[members]
    noise = float(residuals.noise[members].mean())
    weights = np.clip(residuals.sigmas[members], 1e-3, 4)
    weights /= weights.sum()
    center = weights @ points
    offsets = points - center
    axes = np.linalg.eigh((offsets.T * weights) @ offsets)[1]
    along, beside = offsets @ axes[:, 2], offsets @ axes[:, :2]
    curve = np.vander(along, 3)
    bend = np.linalg.lstsq(curve * np.sqrt(weights)[:, None], beside * np.sqrt(weights)[:, None])[0]
    # An evenly filled strip is √12 standard deviations long; a disc is 4 across.
    length = math.sqrt(12) * _deviation(along, weights)
    width = math.hypot(math.sqrt(13) * _deviation(beside - curve @ bend, weights), residuals.pitch / 2)
    facing = max(float(weights @ residuals.rays.facing[members]), 0.04)
    run = (
        _peak(depths, noise, 0.1) * math.sqrt(max(1 - facing**2, 0)) / facing
    )  # from the lip to where rays land
    hidden_depth = WALL_SLOPE * run if run > 0.4 * width or facing < EDGE_ON else 0.0

    is_narrow = width < WIDEST_SCRATCH and length > 2 * max(width, run)
    if is_narrow and (facing > EDGE_ON or length > LONGEST_SLIVER):
        course = np.linspace(-0.5, 0.5, 9) * length
        path = np.column_stack([course, np.vander(course, 3) @ bend])
        arc = float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())
        # Few points fall on a groove's bottom. Its mean depth, at least half the whole, bounds a noisy peak.
        depth = min(_peak(depths, noise, 0.12) * (1.06 + 1.5 / len(depths)), 2.2 * depths.mean())
        middle = center + axes[:, :2] @ bend[2]
        return Defect(
            "scratch" if facing > EDGE_ON and run < WIDEST_SCRATCH else "other",
            middle,
            max(depth, hidden_depth),
            arc,
            width,
            points,
            depth_is_estimate=bool(hidden_depth > depth),
        )
    width = 4 * _deviation(beside, weights)
    length = max(4 * _deviation(along, weights), width)
    seen_depth = min(_peak(depths, noise, 0.02), 4 * depths.mean())
    depth, is_hidden = max(seen_depth, hidden_depth), bool(hidden_depth > 0)
    bowl = fit_bowl(residuals, members, seen_depth) if seen_depth > 4 * noise else None
    if bowl and bowl.misfit < WORST_BOWL:
        depth, is_hidden = max(bowl.depth, seen_depth - 2 * noise), is_hidden and not bowl.shows_middle
    is_speck = len(members) < FEWEST_FOR_A_KIND and facing > EDGE_ON and run < 0.003
    kind: Final = "other" if is_speck else "dent"
    return Defect(kind, center, depth, length, width, points, depth_is_estimate=is_hidden)


def _deviation(offsets: Array, weights: Array) -> float:
    return math.sqrt((weights @ offsets**2).sum())


def _peak(depths: Array, noise: float, share: float) -> float:
    """The mean of the deepest share of the points, less what picking the deepest gains from noise."""
    deepest = np.sort(depths)[-max(2, round(share * len(depths))) :].mean()
    return float(deepest - 0.6 * noise)
