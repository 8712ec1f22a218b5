"""Signs of a defect that one view shows from too low an angle, or in too deep a shadow, to measure."""

from dataclasses import dataclass, replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import InspectionConfig
from dentpick.perception.defects.blind_marks import find_blind_marks
from dentpick.perception.defects.blind_pixels import STEEP, Picture
from dentpick.perception.defects.brims import shows_a_brim
from dentpick.perception.defects.detector import CERTAIN, FEWEST_WITNESSES, SIGNIFICANT
from dentpick.perception.defects.false_returns import OPEN_FACE
from dentpick.perception.defects.flaws import Flaw, Search, rejecting_depth
from dentpick.perception.defects.marks import brightness_at
from dentpick.perception.defects.measurement import measure_defect
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.robust import median

LOW_ANGLE = 0.5  # cosine of incidence below which a narrow groove's lip hides its floor
OUTLINE_ANGLE = 0.4  # and below which curved surface is within a pixel or two of its outline
WITNESS = 3.0  # standard deviations
GLINT = 12.0  # grey levels
SHORTEST_GLINT = 4.0  # in template units, across the view
WIDEST_GLINT = 2.5  # in pitches
# Significances that noise does not reach in thousands of parts, nor flying pixels along an outline.
CLEAR, CLEAR_AT_A_SLANT = 6.7, 8.0


@dataclass(frozen=True, eq=False)
class Colouring:
    """One part's colour. `own` is each residual's index in the scan."""

    own: Array
    colors: Array  # of the whole scan
    marks: list[Array] | None
    picture: Picture | None


def weigh_glimpses(
    flaws: list[Flaw],
    found: Search,
    residuals: Residuals,
    colouring: Colouring | None,
    limits: InspectionConfig,
) -> tuple[list[Flaw], str]:
    """The flaws, once colour has had its say, and any other reason not to pass it."""
    if colouring and colouring.marks is not None:
        flaws = [_held_to_colour(flaw, colouring.marks, residuals) for flaw in flaws]
    specks = [flaw for flaw in flaws if flaw.is_certain and _is_speck(flaw, residuals)]
    is_damaged = any(flaw.is_certain and flaw not in specks for flaw in flaws)
    if is_damaged and not specks:
        return flaws, ""
    doubt = "a face too steep to measure gives returns" if len(residuals.walls) > FEWEST_WITNESSES else ""
    if any(_is_on_a_slanted_face(blemish.members, residuals) for blemish in found.blemishes):
        doubt = "a hollow seen at a slant may be deeper than it looks"
    if colouring is None:
        return flaws, doubt
    if colouring.picture and shows_a_brim(residuals, colouring.picture, rejecting_depth("other", limits)):
        doubt = "a deep point beside unmeasured surface may be the brim of a hollow"
    lines = [mark for mark in colouring.marks or [] if _is_bright_line(mark, residuals, colouring)]
    if any(np.isin(line, groove.members).mean() > 0.5 for line in lines for groove in found.grooves):
        doubt = "the floor of a narrow scratch may lie between the points"
    if not (is_damaged or _is_plain(colouring.marks, residuals)):
        return flaws, doubt
    if any(_is_on_a_slanted_face(line, residuals) for line in lines):
        doubt = "a bright line on a slanted face may be a scratch"
    if colouring.picture is None:
        return flaws, doubt
    marks = find_blind_marks(colouring.picture, residuals, colouring.own)
    # Flying pixels can fall together, but unlike a wall they have the shade of what is around them.
    unmarked = [
        flaw for flaw in specks if not any(np.isin(flaw.members, mark.members).any() for mark in marks)
    ]
    flaws = [replace(flaw, significance=SIGNIFICANT) if flaw in unmarked else flaw for flaw in flaws]
    if not any(flaw.is_certain for flaw in flaws):
        walls = [_wall(mark.walls, residuals) for mark in marks if len(mark.walls) >= FEWEST_WITNESSES]
        flaws = [wall for wall in walls if wall.share_of(limits) >= 1] + flaws
    return flaws, "a mark lies where the sensor measures no depth" if marks else doubt


def _held_to_colour(flaw: Flaw, marks: list[Array], residuals: Residuals) -> Flaw:
    """A hollow nearly always changes the shade. One that does not must stand well clear of the noise."""
    clear = CLEAR_AT_A_SLANT if median(residuals.rays.facing[flaw.members]) < OUTLINE_ANGLE else CLEAR
    if not CERTAIN < flaw.significance < clear or any(np.isin(mark, flaw.members).any() for mark in marks):
        return flaw
    return replace(flaw, significance=SIGNIFICANT)


def _wall(returns: Array, residuals: Residuals) -> Flaw:
    """Returns from blind surface that differ from it in shade are off a wall, however shallow they lie."""
    return Flaw(measure_defect(residuals.with_walls(returns), returns), CERTAIN, returns)


def _is_speck(flaw: Flaw, residuals: Residuals) -> bool:
    witnesses = flaw.members[residuals.sigmas[flaw.members] > WITNESS]
    if len(witnesses) > FEWEST_WITNESSES:
        return False
    is_steep = len(witnesses) and median(residuals.rays.facing[witnesses]) < STEEP
    return bool(is_steep or len(flaw.members) <= FEWEST_WITNESSES + 1)


def _is_plain(marks: list[Array] | None, residuals: Residuals) -> bool:
    """Whether its open faces are free of marks. On a printed or stained part, one more says nothing."""
    return marks is not None and not any(
        _is_on_a_face(mark, residuals) and median(residuals.rays.facing[mark]) > OPEN_FACE for mark in marks
    )


def _is_bright_line(mark: Array, residuals: Residuals, colouring: Colouring) -> bool:
    """Rays that just clear a groove's lip show no depth, but a thin bright line. Ink is dark."""
    if not _is_on_a_face(mark, residuals):
        return False
    picture, entries = colouring.picture, residuals.rays.entries[mark]
    if picture and picture.show_another_part(entries, np.zeros(len(mark), bool), residuals).mean() > 0.5:
        return False
    near = residuals.around(mark, 2 * residuals.pitch)
    own, beside = np.split(brightness_at(colouring.colors, colouring.own[near]), [len(mark)])
    length = float(np.linalg.norm(np.ptp(residuals.buckets.flat[mark], axis=0))) * residuals.buckets.size
    is_line = length > SHORTEST_GLINT * residuals.unit and len(mark) * residuals.pitch < WIDEST_GLINT * length
    return bool(is_line and len(beside) and median(own) > np.quantile(beside, 0.8) + GLINT)


def _is_on_a_slanted_face(members: Array, residuals: Residuals) -> bool:
    return median(residuals.rays.facing[members]) < LOW_ANGLE and _is_on_a_face(members, residuals)


def _is_on_a_face(members: Array, residuals: Residuals) -> bool:
    """A rounded edge catches the light too, and is where the fit is least sure."""
    to_edge = np.minimum(residuals.rays.to_edge[members], residuals.rays.own_to_edge[members])
    return bool((to_edge > residuals.edge_clearance).mean() > 0.6)
