"""Whether the best fit among some points is truly a named part, and which."""

import math
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.solid import Solid
from dentpick.perception.references.alignment import LARGEST_STRETCH, Placement
from dentpick.perception.references.reference import Reference
from dentpick.perception.references.search import Candidate, Search
from dentpick.perception.references.sightlines import Sightlines
from dentpick.perception.separation.instances import shape_of
from dentpick.perception.separation.primitives import fit_any, fit_upright
from dentpick.perception.separation.segments import LINK, Patches, convex_segments, find_patches
from dentpick.perception.separation.sighting import Sighting

MOST_SEEN_THROUGH, LEAST_IN_SIGHT = 0.15, 0.25  # of what agrees, and of the outline
FLUSH, SUNK = 0.12, 0.4  # shares of its rim along which the surface runs on
TELLING_AREA, TELLING_SHARE = 12e-6, 0.006  # by which one reading must beat another


class Reading(NamedTuple):
    placement: Placement
    kinds: list[str]  # what it may be; empty if it is no named part
    body: Array  # marks its points


def read(points: Array, rays: Sightlines, references: list[Reference], sighting: Sighting) -> Reading | None:
    patches, search = find_patches(points, sighting), Search(points, rays, sighting)
    candidates = search.candidates(references, patches.centers, patches.normals)
    if not candidates:
        return None
    # A fit swells into a neighbour that stands flush with it.
    candidates = [
        search.unswollen(each.placement)
        if not each.placement.is_right_size and _spill(each.placement, patches, sighting) > FLUSH
        else each
        for each in candidates
    ]
    best, *level = _level_with_best(candidates, sighting)
    placement, names = best.placement, [each.placement.reference.name for each in (best, *level)]
    body = _stretches_holding(placement.solid, points, patches, sighting)
    if not _is_plausible(best, sighting):
        return Reading(placement, [], body)
    search, normals = search.shown_by(placement), patches.normals[patches.of_point[body]]
    extents = chain(
        [fit_upright(points[body], sighting)], islice(fit_any(points[body], normals, sighting), 1)
    )
    plain = min((each.solid for each in extents), key=lambda solid: _lead(placement, solid, search, sighting))
    lead, is_sunk = _lead(placement, plain, search, sighting), _spill(placement, patches, sighting) > SUNK
    if (lead > 1 and not is_sunk) or _shows_its_features(best, plain, search, sighting):
        return Reading(placement, names, body)
    is_level = lead > -1 and placement.is_right_size and not is_sunk
    return Reading(placement, [*names, shape_of(plain)] if is_level else [], body)


def _margin(agreed: float, sighting: Sighting) -> float:
    return max(TELLING_AREA, 8 * sighting.pitch**2, TELLING_SHARE * agreed)


def _lead(placement: Placement, rival: Solid, search: Search, sighting: Sighting) -> float:
    """By how many margins the reference explains the view better."""
    own, other = (search.tally(solid, placement.reference.model.span) for solid in (placement.solid, rival))
    return float(own.support - other.support) / _margin(own.agreed, sighting)


def _level_with_best(candidates: list[Candidate], sighting: Sighting) -> list[Candidate]:
    """The best, and those that explain the same points as well. One of the right size beats the others."""
    best = max(candidates, key=lambda each: each.tally.support)
    level = [
        each
        for each in sorted(candidates, key=lambda each: -each.tally.support)
        if each.tally.support > best.tally.support - _margin(best.tally.agreed, sighting)
        and best.placement.box.distance(each.placement.box.center[None])[0] < 0
    ]
    right_size = [each for each in level if each.placement.is_right_size]
    return right_size or sorted(level, key=lambda each: each.placement.size_error)


def _shows_its_features(candidate: Candidate, plain: Solid, search: Search, sighting: Sighting) -> bool:
    """Whether, within its own box, it plainly beats that box and the primitive, whatever lies beside it."""
    placement, tally = candidate
    if not placement.is_right_size or tally.seen_through > MOST_SEEN_THROUGH / 3 * tally.agreed:
        return False
    within = search.within(placement.box)
    return all(_lead(placement, rival, within, sighting) > 3 for rival in (placement.box, plain))


def _stretches_holding(solid: Solid, points: Array, patches: Patches, sighting: Sighting) -> Array:
    """The points on a solid, with the rest of each convex stretch of surface that they are much of."""
    on_it = np.abs(solid.distance(points)) < sighting.tolerance
    body = on_it.copy()
    for segment in convex_segments(patches, sighting):
        body[segment] |= on_it[segment].mean() > 0.3
    return body


def _is_plausible(candidate: Candidate, sighting: Sighting) -> bool:
    placement, tally = candidate
    return bool(
        tally.seen_through < MOST_SEEN_THROUGH * tally.agreed
        and tally.agreed > max(LEAST_IN_SIGHT * tally.expected, 100 * sighting.pitch**2)
        and np.abs(placement.growth / placement.reference.nominal.size).max() < 0.95 * LARGEST_STRETCH
        and placement.lowest[2] > sighting.floor - sighting.tolerance - 0.001
    )


def _spill(placement: Placement, patches: Patches, sighting: Sighting) -> float:
    """Along how much of its rim the surface runs on, as where a small shape is sunk in a large one."""
    bounds = placement.box if placement.reference.scan else placement.solid
    beyond = bounds.distance(patches.centers) > sighting.tolerance + 0.0005
    own, slot = np.nonzero(
        (patches.gaps < LINK) & beyond[:, None] & np.append(~beyond, False)[patches.neighbours]
    )
    is_level = (patches.normals[own] * patches.normals[patches.neighbours[own, slot]]).sum(axis=1) > 0.98
    return len(np.unique(own[is_level])) / (4 * math.sqrt(np.count_nonzero(~beyond)) + 1)
