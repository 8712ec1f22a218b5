"""Telling damage from what a part's maker may have meant, when there is no drawing to ask."""

import math
from typing import Literal

import numpy as np
import scipy

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import Z, apply, frame_with_z, unit
from dentpick.perception.defects.flaws import Flaw
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.freeform.surface import FittedSurface
from dentpick.perception.robust import median, some

MOST_FEATURES = 6
SURROUNDINGS = 8  # in pitches
# How far a fit misses at a bend, as a rule and at worst, over how far it strays from a cubic there.
BEND_ERRORS = (7.0, 20.0)
STEEPEST_ERROR = 0.15  # depth over width, of the fit's own error
GENTLEST_DAMAGE = 0.02
BLENDED = (0.06, 0.12)  # the abruptness below which it is the part's shape, and below which it may be
SHEER = 3.0  # the slope from which a wall that keeps within a pitch of its lip was cut, not pressed
FLAT_FLOOR = 2.0  # the most that the middle half of a floor's depths spans, in its noise
PLAINLY_DEEP, FEWEST_ON_A_FLOOR = 7.0, 20
SHALLOWEST_BORE, BORE_TAPER = 0.0035, 0.12
HOLE_DEPTH = 0.01
FOOT = 0.006  # a height
FAINTEST_BUMP = 4.0  # in the noise
ENCLOSED = 0.8  # the share of its border that must be judged surface
TIP_TURN = math.radians(40)


def sort_out(flaws: list[Flaw], residuals: Residuals, is_named: bool) -> tuple[list[Flaw], list[Flaw]]:
    """The flaws that are damage, and those that may be damage or design."""
    if isinstance(residuals.surface, FittedSurface):
        natures = [_nature(flaw, residuals) for flaw in flaws]
        if natures.count("either") > max(MOST_FEATURES, natures.count("damage")):
            return [], flaws  # it is embossed, cast or knurled all over
    else:
        natures = ["either" if _is_bore(flaw, residuals) else "damage" for flaw in flaws]
    damage, doubtful = [], []
    for flaw, nature in zip(flaws, natures, strict=True):
        if nature == "damage" and (is_named or not _is_too_large(flaw, residuals)):
            damage.append(flaw)
        elif nature != "shape":
            doubtful.append(flaw)
    return damage, doubtful


def _is_too_large(flaw: Flaw, residuals: Residuals) -> bool:
    return _is_deep_hole(flaw, residuals) or _is_undercut(flaw, residuals)


def _is_undercut(flaw: Flaw, residuals: Residuals) -> bool:
    """A broad hollow down to a primitive's foot may be a smaller part that carries it."""
    solid = residuals.surface.bounds
    is_broad = min(flaw.defect.length, 2 * flaw.defect.width) > solid.size.min()
    if isinstance(residuals.surface, FittedSurface) or not is_broad:
        return False
    lowest = apply(solid.pose, residuals.points[flaw.members])[:, 2].min()
    return bool(lowest + solid.extreme(-Z) < FOOT)


def _is_deep_hole(flaw: Flaw, residuals: Residuals) -> bool:
    """Narrow for its depth, in a scan that is fine enough to show drilling."""
    return residuals.pitch < HOLE_DEPTH and flaw.defect.depth > max(HOLE_DEPTH, flaw.defect.width / 2)


def _is_bore(flaw: Flaw, residuals: Residuals) -> bool:
    """Whether it is a deep round hole with a sheer wall: drilled, and so perhaps meant."""
    members = flaw.members[residuals.rays.hit[flaw.members]]
    entries, normals = residuals.rays.entries[members], residuals.rays.normals[members]
    below = ((entries - residuals.points[members]) * normals).sum(axis=1)
    if (below > SHALLOWEST_BORE).sum() < 2 or median(residuals.rays.facing[members]) < 0.5:
        return False  # seen edge on, any dent's far wall looks sheer
    wall = members[below > 0.2 * SHALLOWEST_BORE]
    frame = frame_with_z(normals[(normals @ normals.sum(axis=0)).argmax()])
    u, v, w = ((residuals.points[wall] - entries.mean(axis=0)) @ frame).T
    terms = np.column_stack([2 * u, 2 * v, w - w.mean(), np.ones_like(u)])
    x, y, widening, level = np.linalg.lstsq(terms, u * u + v * v)[0]
    return bool(widening**2 < (2 * BORE_TAPER) ** 2 * (level + x * x + y * y))


def _nature(flaw: Flaw, residuals: Residuals) -> Literal["damage", "shape", "either"]:
    depth, width = flaw.defect.depth, flaw.defect.width
    around = _sound_around(flaw, residuals, SURROUNDINGS)
    if len(around) < 20:
        return "either"
    abruptness = _abruptness(flaw, residuals) if depth < STEEPEST_ERROR * width else 1.0
    if abruptness < BLENDED[0]:
        return "shape"
    sample = some(around, 600)
    bend = _off_polynomial(residuals.rays.entries[sample], residuals.rays.normals[sample], 3).std()
    if depth < min(BEND_ERRORS[0] * bend, STEEPEST_ERROR * width):
        return "shape"  # a gentle crease, or where a fillet begins
    border = residuals.around(flaw.members, 2 * residuals.pitch)[len(flaw.members) :]
    if residuals.judged[border].sum() < ENCLOSED * len(border) and depth < SHEER * residuals.pitch:
        return "either"  # it may be where a step, too low to show its wall, meets an edge
    if flaw.defect.raised and depth < FAINTEST_BUMP * median(residuals.noise[flaw.members]):
        return "either"  # noise can hide the bend of a convex crease
    is_faint = abruptness < BLENDED[1] or depth < max(BEND_ERRORS[1] * bend, GENTLEST_DAMAGE * width)
    return (
        "either"
        if is_faint or _is_half_a_step(flaw, residuals) or _looks_machined(flaw, residuals)
        else "damage"
    )


def _abruptness(flaw: Flaw, residuals: Residuals) -> float:
    """The share of its depth that is left by one quartic through it and its surroundings alike."""
    near = residuals.around(
        some(flaw.members, 30), max(0.7 * flaw.defect.width, SURROUNDINGS * residuals.pitch)
    )
    near = near[residuals.judged[near]]
    near = some(near[(np.abs(residuals.sigmas[near]) < 3) | np.isin(near, flaw.members)], 1500)
    own = np.isin(near, flaw.members)
    left = -_off_polynomial(residuals.points[near], residuals.rays.normals[near], 4)[own]
    found, noise = residuals.depths[near[own]], residuals.noise[near[own]]
    return float((left @ found - noise @ noise) / max(found @ found - noise @ noise, 1e-18))


def _off_polynomial(points: Array, normals: Array, degree: int) -> Array:
    """Each point's height above the best polynomial over their tangent plane."""
    local = (points - points.mean(axis=0)) @ frame_with_z(normals.sum(axis=0))
    size = np.abs(local).max()
    u, v, w = local.T / size
    terms = np.column_stack(
        [u**i * v ** (total - i) for total in range(degree + 1) for i in range(total + 1)]
    )
    quadric = terms[:, :6] @ np.linalg.lstsq(terms[:, :6], w)[0]
    terms = np.column_stack([terms, quadric**2])  # with which balls and rods fit too
    return np.asarray((w - terms @ np.linalg.lstsq(terms, w)[0]) * size)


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
    from_lip = median(scipy.spatial.KDTree(residuals.points[lip]).query(feet)[0])
    height = median(np.abs(residuals.depths[wall]))
    return from_lip < min(1.1 * residuals.pitch + 0.03 * height, height / SHEER)


def _sound_around(flaw: Flaw, residuals: Residuals, pitches: float) -> Array:
    near = residuals.around(flaw.members, pitches * residuals.pitch)
    return near[residuals.judged[near] & (np.abs(residuals.sigmas[near]) < 2.5)]
