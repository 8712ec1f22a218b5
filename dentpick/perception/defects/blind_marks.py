"""Marks in the colour picture where there is little or no depth to test them against."""

from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import unit
from dentpick.perception.algebra import gaps_between
from dentpick.perception.defects.blind_pixels import Picture, Pixels
from dentpick.perception.defects.incidence import SELDOM_RETURNS
from dentpick.perception.defects.marks import CONTRAST, FEWEST_POINTS, QUIETEST, brightness_at
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.robust import median, some, spread
from dentpick.perception.separation.clusters import components

SAME_SHADE = 0.95  # cosine between normals
# In grey levels. A sound steep side is itself a dark line between the top and the table.
RIDGE, VALLEY = 9.0, 40.0
SPARKLE = 45.0  # so bright that one pixel counts
RIDGE_REACH, FEWEST_ON_A_RIDGE = 3, 2  # pixels
FEWEST_IN_A_PATCH, LONGEST_PATCH = 7, 0.02
LINK = 10.0  # in template units: enough to join the dashes of a glinting edge, which are then too long
FEWEST_PEERS, MOST_MARKED = 8, 400
LONGEST, LONGEST_SHARE = 0.035, 0.6  # the share is of the part: a glint runs the length of its edge
BLIND_SHARE = 0.35  # surface is blind if fewer of its pixels than this have a return


class BlindMark(NamedTuple):
    members: Array  # indices into the residuals, of the returns that it has
    walls: Array  # those of them that sound surface there would not give


def find_blind_marks(picture: Picture, residuals: Residuals, own: Array) -> list[BlindMark]:
    """`own` is each residual's index in the scan."""
    pixels = picture.blind_pixels(residuals, own)
    if pixels is None:
        return []
    contrasts = _contrasts(pixels, picture.colors)
    weights = np.where(contrasts > SPARKLE, FEWEST_POINTS, contrasts != 0)
    if weights.sum() < FEWEST_POINTS or np.count_nonzero(weights) > MOST_MARKED:
        return []
    sound = picture.points[pixels.indices[(contrasts == 0) & (pixels.facing < SELDOM_RETURNS)], 2]
    is_blind = np.isfinite(sound).sum() < BLIND_SHARE * len(sound)
    pixels, contrasts, weights = pixels.only(weights > 0), contrasts[weights > 0], weights[weights > 0]
    is_telling = _are_ridges(pixels, np.sign(contrasts), picture, residuals)
    if _is_lone_patch(pixels, residuals):
        is_telling |= contrasts > RIDGE
    if weights[is_telling].sum() < FEWEST_ON_A_RIDGE:
        return []
    is_telling &= ~picture.show_another_part(pixels.entries, pixels.backdrops != pixels.indices, residuals)
    for k in np.flatnonzero(is_telling):
        is_telling[k] = not picture.is_screened(pixels.indices[k], pixels.entries[k], residuals)
    marks = []
    for group in _groups(pixels.entries, residuals):
        if weights[group].sum() >= FEWEST_POINTS and weights[group & is_telling].sum() >= FEWEST_ON_A_RIDGE:
            members = np.flatnonzero(np.isin(own, pixels.indices[group]))
            is_wall = is_blind & (residuals.rays.facing[members] < SELDOM_RETURNS)
            marks.append(BlindMark(members, members[is_wall]))
    return marks


def _are_ridges(pixels: Pixels, signs: Array, picture: Picture, residuals: Residuals) -> Array:
    """Blurred or misaligned colour makes a ramp across an edge. A mark falls off both ways."""
    own = brightness_at(picture.colors, pixels.indices) * signs
    beside = brightness_at(picture.colors, picture.across(pixels, residuals, RIDGE_REACH)) * signs[:, None]
    shoulders = beside.reshape(-1, 2, RIDGE_REACH).min(axis=2).max(axis=1)
    return np.asarray(own - shoulders > np.where(signs > 0, RIDGE, VALLEY))


def _is_lone_patch(marked: Pixels, residuals: Residuals) -> bool:
    """A dent that bites into an edge is a ramp too, but blur would run the length of a straight edge."""
    is_compact = np.linalg.norm(np.ptp(marked.entries, axis=0)) < LONGEST_PATCH
    return bool(residuals.surface.flat_faces and is_compact and len(marked.entries) >= FEWEST_IN_A_PATCH)


def _contrasts(pixels: Pixels, colors: Array) -> Array:
    """How much brighter each is than its face; 0 if it may be a blend of that and its backdrop."""
    brightness, backdrops = brightness_at(colors, pixels.indices), brightness_at(colors, pixels.backdrops)
    is_within = pixels.backdrops == pixels.indices
    contrasts, is_left = np.zeros_like(brightness), np.ones_like(is_within)
    while is_left.any():
        sample = pixels.normals[some(np.flatnonzero(is_left), 30)]
        commonest = sample[(sample @ sample.T > SAME_SHADE).sum(axis=1).argmax()]
        alike = pixels.normals @ commonest > SAME_SHADE
        group, peers = alike & is_left, brightness[alike & is_within]
        is_left &= ~alike
        if len(peers) < FEWEST_PEERS:
            peers = brightness[alike]
        if len(peers) < FEWEST_PEERS:
            break
        shade = median(peers)
        other = np.where(is_within, shade, backdrops)
        off = np.maximum(brightness - np.maximum(shade, other), np.minimum(shade, other) - brightness)
        is_marked = group & (off > CONTRAST * max(spread(peers - shade), QUIETEST))
        contrasts[is_marked] = brightness[is_marked] - shade
    return contrasts


def _groups(entries: Array, residuals: Residuals) -> list[Array]:
    """Masks of those that lie together in the view, if they are no longer than a defect."""
    seen = unit(entries - residuals.eye) * np.linalg.norm(residuals.eye)
    gaps = gaps_between(seen)
    labels = components(len(gaps), *np.nonzero(gaps < LINK * residuals.unit))
    groups = [labels == label for label in np.unique(labels)]
    longest = min(LONGEST, LONGEST_SHARE * residuals.surface.bounds.size.max())
    return [group for group in groups if gaps[group][:, group].max() < longest]
