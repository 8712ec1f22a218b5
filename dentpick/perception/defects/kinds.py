"""Whether a hollow is a dent or a scratch, where enough of it shows to tell."""

from typing import Literal

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.task import DefectKind
from dentpick.perception.defects.incidence import STEEP
from dentpick.perception.defects.outline import SLANTED, WIDEST_SCRATCH, Outline
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.defects.slivers import kind_of_sliver

EDGE_ON = 0.16  # cosine of incidence below which a dent shows only as a sliver of its far wall
LONGEST_BRIM = 0.015
FEWEST_FOR_A_KIND, LARGEST_SLIVER = 10, 40  # points
SHORT_RUN = 0.003
FAINT = 4.5  # standard deviations, at its deepest
FLANK = 2.5  # in pitches

Kind = DefectKind | Literal["other"]


def kind_of(residuals: Residuals, outline: Outline, is_narrow: bool, run: float) -> Kind:
    """`run` is the way along the surface from the lip to where the deepest rays land."""
    by_outline = _kind_of_outline(residuals, outline, is_narrow, run)
    is_unsettled = outline.facing < (STEEP if by_outline == "other" else SLANTED)
    if not (is_unsettled and len(outline.members) < LARGEST_SLIVER):
        return by_outline
    is_glimpse = outline.facing < EDGE_ON or (len(outline.members) < FEWEST_FOR_A_KIND and not is_narrow)
    return kind_of_sliver(residuals, outline.members) or ("other" if is_glimpse else by_outline)


def _kind_of_outline(residuals: Residuals, outline: Outline, is_narrow: bool, run: float) -> Kind:
    if is_narrow:
        is_groove = outline.facing > EDGE_ON and run < WIDEST_SCRATCH
        is_whole = outline.length > LONGEST_BRIM or _has_both_flanks(residuals, outline)
        return "scratch" if is_groove and is_whole else "other"
    is_speck = len(outline.members) < FEWEST_FOR_A_KIND and run < SHORT_RUN
    is_faint = np.sort(residuals.sigmas[outline.members])[-3:].mean() < FAINT
    may_be_a_scratch_and_noise = is_faint and outline.width < 2 * WIDEST_SCRATCH
    return "other" if is_speck or may_be_a_scratch_and_noise else "dent"


def _has_both_flanks(residuals: Residuals, outline: Outline) -> bool:
    """Whether its face shows on both sides. If not, it may be the brim of a dent that is mostly hidden."""
    members, flat, normals = outline.members, residuals.buckets.flat, residuals.rays.normals
    near = residuals.around(members, FLANK * residuals.pitch)[len(members) :]
    is_close = np.linalg.norm(residuals.points[near] - outline.center, axis=1) < LONGEST_BRIM / 2
    is_alike = normals[near] @ (outline.weights @ normals[members]) > 0.6
    near = near[is_close & is_alike & (np.abs(residuals.depths[near]) < 3 * residuals.noise[near])]
    offsets: Array = flat[members] - (center := outline.weights @ flat[members])
    axes = np.linalg.eigh((offsets.T * outline.weights) @ offsets)[1]
    across, along = ((flat[near] - center) @ axes).T
    abreast = across[np.abs(along) < 0.6 * np.abs(offsets @ axes[:, 1]).max()]
    return bool(min((abreast > 0).sum(), (abreast < 0).sum()) >= max(2, 0.2 * len(abreast)))
