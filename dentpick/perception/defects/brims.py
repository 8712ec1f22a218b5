"""All but a point or two of a hollow can lie in a shadow, or behind its own lip."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import unit
from dentpick.perception.defects.blind_pixels import STEEP, Picture
from dentpick.perception.defects.residuals import Residuals

PLUNGE = 7.0  # standard deviations
MOST_POINTS = 5  # with more, the detector has measured the hollow
NEIGHBOURS = 8  # of a pixel
NEIGHBOURHOOD, OUTLINE_PLAY = 1.6, 1.5  # in pitches


def shows_a_brim(residuals: Residuals, picture: Picture, least_depth: float) -> bool:
    """Whether a point lies too deep for noise, beside pixels that gave no returns."""
    if residuals.has_false_returns:  # then a lone point says nothing
        return False
    depths = residuals.depths
    outlying = np.flatnonzero((np.abs(depths) > PLUNGE * residuals.noise) & ~residuals.beside_edge)
    outlying = outlying[residuals.judged[outlying] & (residuals.rays.facing[outlying] > STEEP)]
    if not 0 < len(outlying) <= MOST_POINTS or (depths[outlying] < 0).any():  # strays fall to both sides
        return False
    deep = outlying[(depths[outlying] > least_depth) & _are_within_the_outline(outlying, residuals)]
    if len(deep):
        entries = residuals.rays.entries[deep]
        deep = deep[~picture.show_another_part(entries, np.zeros(len(deep), bool), residuals)]
    reach = NEIGHBOURHOOD * residuals.pitch
    return any(len(residuals.around(point, reach)) <= NEIGHBOURS for point in deep[:, None])


def _are_within_the_outline(members: Array, residuals: Residuals) -> Array:
    """By a pixel and the fit's error, so that none can be a flying pixel."""
    entries, normals = residuals.rays.entries[members], residuals.rays.normals[members]
    outside = unit(entries + OUTLINE_PLAY * residuals.pitch * normals - residuals.eye)
    eyes, reach = np.tile(residuals.eye, (len(members), 1)), 2 * float(np.linalg.norm(residuals.eye))
    return np.isfinite(residuals.surface.bounds.at(np.eye(4)).trace(eyes, outside, reach))
