"""Telling damage from what a part's maker may have meant, when there is no drawing to ask."""

import math

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import frame_with_z, unit
from dentpick.perception.flaws import Flaw
from dentpick.perception.residuals import Residuals
from dentpick.perception.robust import median, some

SHEER = 3.0  # the slope from which a wall that keeps within a pitch of its lip was cut, not pressed
FLAT_FLOOR = 2.0  # the most that the middle half of a floor's depths spans, in its noise
PLAINLY_DEEP, FEWEST_ON_A_FLOOR = 7.0, 20
GENTLE = 0.15  # the most depth for its width that the fit's own error has
MOST_FEATURES = 6
TIP_TURN = math.radians(40)
SURROUNDINGS = 8  # in pitches
# How far a fit misses at a bend, as a rule and at worst, over how far it strays from a cubic there.
BEND_ERRORS = (7.0, 20.0)


def sort_out(flaws: list[Flaw], residuals: Residuals) -> tuple[list[Flaw], bool]:
    """The flaws that are damage, and whether any of the others might be."""
    damage, in_doubt = [], 0
    for flaw in flaws:
        usual, worst = np.multiply(BEND_ERRORS, _bend(flaw, residuals))
        depth = flaw.defect.depth
        if depth > worst and not _is_half_a_step(flaw, residuals) and not _looks_machined(flaw, residuals):
            damage.append(flaw)
        elif depth > min(usual, GENTLE * flaw.defect.width):
            in_doubt += 1
    has_relief = in_doubt > max(MOST_FEATURES, len(damage))  # embossed, cast or knurled all over
    return [] if has_relief else damage, in_doubt > 0


def _bend(flaw: Flaw, residuals: Residuals) -> float:
    """How far the fit strays from a cubic around it, as at a gentle crease or where a fillet begins."""
    near = some(_sound_around(flaw, residuals, SURROUNDINGS), 600)
    if len(near) < 20:
        return flaw.defect.depth / sum(BEND_ERRORS) * 2
    fitted, normals = residuals.rays.entries[near], residuals.rays.normals[near]
    u, v, w = ((fitted - fitted.mean(axis=0)) @ frame_with_z(normals.sum(axis=0)) / residuals.unit).T
    # With the square of the height, balls and rods fit exactly.
    terms = np.column_stack([w * w, *(u**i * v**j for i in range(4) for j in range(4 - i))])
    strays = w - terms @ np.linalg.lstsq(terms, w)[0]
    return float(strays.std()) * residuals.unit


def _is_half_a_step(flaw: Flaw, residuals: Residuals) -> bool:
    """A smooth fit across a low step leaves a hollow along one side of it and a ridge along the other."""
    beside = residuals.depths[residuals.around(flaw.members, 3 * residuals.pitch)[len(flaw.members) :]]
    opposed = beside * (1 if flaw.defect.raised else -1)
    least = max(0.4 * flaw.defect.depth, 2.5 * median(residuals.noise[flaw.members]))
    return bool((opposed > least).sum() > 0.1 * len(beside))


def _looks_machined(flaw: Flaw, residuals: Residuals) -> bool:
    """Bores, pockets and bosses have sheer walls or flat floors, and around a tip the surface falls away."""
    lip = _sound_around(flaw, residuals, 4)
    if len(lip) < 3 or np.linalg.norm(normal := residuals.rays.normals[lip].mean(axis=0)) < math.cos(
        TIP_TURN
    ):
        return True
    noise = median(residuals.noise[flaw.members])
    displaced = some(flaw.members[np.abs(residuals.depths[flaw.members]) > 3 * noise], 1000)
    depths = np.abs(residuals.depths[displaced])
    if not len(depths):
        return False
    low, middle, high = np.percentile(depths, [25, 50, 75])
    is_level = high - low < FLAT_FLOOR * noise + 0.03 * middle
    if is_level and middle > PLAINLY_DEEP * noise and len(depths) >= FEWEST_ON_A_FLOOR:
        return True
    wall = displaced[(depths > 0.4 * depths.max()) & (depths < 0.85 * depths.max())]
    if len(wall) < 2:
        return bool(middle > SHEER * residuals.pitch)
    feet = residuals.points[wall] + residuals.depths[wall, None] * unit(normal)
    from_lip = median(KDTree(residuals.points[lip]).query(feet)[0])
    height = median(np.abs(residuals.depths[wall]))
    return from_lip < min(1.1 * residuals.pitch + 0.03 * height, height / SHEER)


def _sound_around(flaw: Flaw, residuals: Residuals, pitches: float) -> Array:
    near = residuals.around(flaw.members, pitches * residuals.pitch)
    return near[residuals.judged[near] & (np.abs(residuals.sigmas[near]) < 2.5)]
