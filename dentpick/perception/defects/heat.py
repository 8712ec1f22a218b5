"""Evidence as scores from 0 to 1, with a half at the threshold."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.perception.defects.detector import SIGNIFICANT
from dentpick.perception.defects.flaws import Flaw
from dentpick.perception.defects.residuals import Residuals

UNJUDGED = 0.02  # above most surface that was seen to be sound
HALO = {3.0: 0.3, 2.0: 0.35, 1.2: 0.42}  # the heat within so many pitches of a defect


def defect_map_of(residuals: Residuals, evidence: Array, certain: list[Flaw]) -> Array:
    """In the order of the part's points."""
    heat = np.minimum(squash(np.maximum(evidence, np.abs(residuals.sigmas) / 2)), min(HALO.values()))
    heat[~residuals.usable] = UNJUDGED
    for flaw in certain:  # a defect fades out, and pushes up a rim, beyond where depth can prove it
        for reach, level in HALO.items():
            near = residuals.around(flaw.members, reach * residuals.pitch)
            heat[near] = np.maximum(heat[near], level)
    for flaw in certain:
        members, depths = _with_stragglers(flaw, residuals)
        # A template overhangs a deep defect, whose own points stand clear of the noise one by one.
        shares, rim = depths / depths.max(), min(3 * residuals.noise[members].mean() / depths.max(), 0.1)
        heat[members] = np.maximum(heat[members], np.interp(shares, [0, rim, 1], [0.45, 0.5, 1]))
    defect_map = np.empty_like(heat)
    defect_map[residuals.indices] = heat
    return defect_map


def _with_stragglers(flaw: Flaw, residuals: Residuals) -> tuple[Array, Array]:
    """Its points and their depths, with those around that were set aside as false returns."""
    near = residuals.around(flaw.members, 3 * residuals.pitch)
    depths, set_aside = residuals.depths[near], residuals.depths[near] == 0
    depths = np.where(set_aside, residuals.rays.depths[near], depths) * (-1 if flaw.defect.raised else 1)
    own = (np.arange(len(near)) < len(flaw.members)) | (set_aside & (depths > 5 * residuals.noise[near]))
    return near[own], depths[own]


def squash(significance: Array | np.float64) -> Array:
    power = np.square(np.square(significance / SIGNIFICANT))
    return np.asarray(power / (1 + power))
