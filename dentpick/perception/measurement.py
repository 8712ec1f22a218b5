"""The kind and size of something found."""

import math

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.perception.detector import Finding
from dentpick.perception.parts import Defect
from dentpick.perception.residuals import Residuals

WIDEST_SCRATCH = 0.0045


def measure_defect(residuals: Residuals, finding: Finding) -> Defect:
    """In the part's own frame."""
    members = finding.members
    points, depths = residuals.entries[members], residuals.depths[members]
    noise = float(residuals.noise[members].mean())
    weights = np.clip(depths, 1e-9, 4 * noise)
    weights /= weights.sum()
    center = weights @ points
    offsets = points - center
    axes = np.linalg.eigh((offsets.T * weights) @ offsets)[1]
    along = offsets @ axes[:, 2]
    curve = np.column_stack([along**0, along, along * along])
    beside = offsets @ axes[:, :2]
    bend = np.linalg.lstsq(curve * np.sqrt(weights)[:, None], beside * np.sqrt(weights)[:, None])[0]
    spread_along, spread_across = _deviation(along, weights), _deviation(beside - curve @ bend, weights)
    width = math.sqrt(13 * spread_across**2 + (residuals.pitch / 2) ** 2)
    if finding.elongated and width < WIDEST_SCRATCH and spread_along > 2 * spread_across:
        course = np.linspace(-1, 1, 9) * math.sqrt(3) * spread_along
        path = np.column_stack([course, np.column_stack([course**0, course, course**2]) @ bend])
        length = float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())
        depth = _peak(depths, noise, 0.2)
        return Defect("scratch", center + axes[:, :2] @ bend[0], depth, length, width, points)
    width = 4 * _deviation(beside, weights)
    return Defect("dent", center, _peak(depths, noise, 0.02), max(4 * spread_along, width), width, points)


def _deviation(offsets: Array, weights: Array) -> float:
    return math.sqrt((weights @ offsets**2).sum())


def _peak(depths: Array, noise: float, share: float) -> float:
    """The mean of the deepest share of the points, less what picking the deepest gains from noise."""
    deepest = np.sort(depths)[-max(2, round(share * len(depths))) :].mean()
    return float(deepest - 0.5 * noise)
