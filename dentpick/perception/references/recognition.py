"""Which named part, if any, lies in a cluster."""

import math
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, invert
from dentpick.perception.bodies import Body
from dentpick.perception.instances import find_instances, shape_of
from dentpick.perception.parts import Instance, Match
from dentpick.perception.primitives import fit_any, fit_upright
from dentpick.perception.references.alignment import LARGEST_STRETCH, Placement
from dentpick.perception.references.departures import Comparison
from dentpick.perception.references.reference import Reference, references_of
from dentpick.perception.references.search import Candidate, Search
from dentpick.perception.references.sightlines import Sightlines, rays_near
from dentpick.perception.segments import LINK, Patches, convex_segments, find_patches
from dentpick.perception.sighting import Sighting
from dentpick.perception.surfaces import PrimitiveSurface
from dentpick.perception.table import Table

MOST_SEEN_THROUGH, LEAST_IN_SIGHT = 0.15, 0.25  # of what agrees, and of the outline
MOST_SPILL = 0.4  # of the rim
TELLING_AREA, TELLING_SHARE = 12e-6, 0.006  # by which one reading must beat another
MOST_ROUNDS = 6
REACH = 0.6  # of the largest reference


def find_named_instances(points: Array, table: Table, cell: Cell) -> tuple[list[Instance], Array]:
    """As `find_instances`, with the cell's named parts sought first."""
    references = references_of(cell)
    instances, debris = find_instances(points, table.sensor, table, _Recogniser(references, table, points))
    return [each if each.shape == "other" else _doubted(each, references) for each in instances], debris


class _Recogniser:
    """Takes one scan's clusters in turn, and claims the points of the named parts in them."""

    def __init__(self, references: list[Reference], table: Table, points: Array) -> None:
        self._references, self._table, self._points = references, table, points
        self._span = max(each.model.span for each in references)
        self._free = np.ones(len(points), bool)

    def __call__(self, cluster: Array, sighting: Sighting) -> Instance | None:
        rest = self._with_neighbours(cluster)
        rays = self._rays_around(self._points[rest], sighting)
        for _ in range(MOST_ROUNDS):  # what is no named part is set aside, lest it outvote one that is
            own = self._points[rest]
            patches, search = find_patches(own, sighting), Search(own, rays, sighting)
            candidates = search.candidates(self._references, patches.centers, patches.normals)
            if not candidates:
                break
            readings = _readings(candidates, sighting)
            best, kinds = readings[0], [each.placement.reference.name for each in readings]
            body = _stretches_holding(best.placement.solid, own, patches, sighting)
            if _is_plausible(best, patches, sighting):
                normals = patches.normals[patches.of_point[body]]
                plain, lead = _plain_reading(own[body], normals, best, search, sighting)
                if lead < -1:
                    return self._claim(best.placement, kinds, rays, sighting)
                if lead < 1 and best.placement.is_right_size:
                    return self._claim(best.placement, [*kinds, shape_of(plain)], rays, sighting)
            rest = rest[~body]
            left = np.intersect1d(rest, cluster)
            if Body(left, sighting).is_speck or len(left) < 0.1 * len(cluster):
                break
        self._free[cluster] = False
        return None

    def _with_neighbours(self, cluster: Array) -> Array:
        """A part that hides its own middle is in several clusters."""
        own, reach = self._points[cluster], REACH * self._span
        near = (self._points > own.min(axis=0) - reach) & (self._points < own.max(axis=0) + reach)
        return np.flatnonzero(self._free & near.all(axis=1))

    def _rays_around(self, points: Array, sighting: Sighting) -> Sightlines:
        table, center = self._table, (points.min(axis=0) + points.max(axis=0)) / 2
        radius = np.linalg.norm(points - center, axis=1).max() + REACH * self._span
        near = rays_near(
            table.scan.points, table.scan.origin, apply(invert(table.T_table_scan), center), radius
        )
        return Sightlines(sighting.sensor, apply(table.T_table_scan, near), sighting.pitch**2)

    def _claim(
        self, placement: Placement, kinds: list[str], rays: Sightlines, sighting: Sighting
    ) -> Instance:
        near = np.flatnonzero(self._free & (placement.box.distance(self._points) < Comparison.REACH))
        comparison = Comparison(placement, self._points[near], rays, sighting)
        members, reference = near[comparison.members], placement.reference
        self._free[members] = False
        match = Match(
            tuple(dict.fromkeys(kinds)), reference.config, comparison.surface, *comparison.findings()
        )
        solid = placement.box if reference.scan else placement.solid.upright()
        return Instance("other", solid, comparison.fit, members, match=match)


def _doubted(plain: Instance, references: list[Reference]) -> Instance:
    """A primitive of a named part's very size may be that part with its features never cut."""
    alike = [each for each in references if each.is_cut_from(plain.solid)]
    if not alike:
        return plain
    kinds = tuple(dict.fromkeys([*(each.name for each in alike), plain.shape]))
    return replace(plain, match=Match(kinds, alike[0].config, PrimitiveSurface(plain.solid), (), ""))


def _margin(candidate: Candidate, sighting: Sighting) -> float:
    return max(TELLING_AREA, 8 * sighting.pitch**2, TELLING_SHARE * candidate.tally.agreed)


def _readings(candidates: list[Candidate], sighting: Sighting) -> list[Candidate]:
    """The best, and those that explain the same points as well. One of the right size beats the others."""
    best = candidates[0]
    level = [
        each
        for each in candidates
        if each.tally.support > best.tally.support - _margin(best, sighting)
        and best.placement.box.distance(each.placement.box.center[None])[0] < 0
    ]
    return [each for each in level if each.placement.is_right_size] or sorted(
        level or [best], key=lambda each: each.placement.size_error
    )


def _stretches_holding(solid: Solid, points: Array, patches: Patches, sighting: Sighting) -> Array:
    """The points on a solid, with the rest of each convex stretch of surface that they are much of."""
    on_it = np.abs(solid.distance(points)) < sighting.tolerance
    body = on_it.copy()
    for segment in convex_segments(patches, sighting):
        body[segment] |= on_it[segment].mean() > 0.3
    return body


def _is_plausible(candidate: Candidate, patches: Patches, sighting: Sighting) -> bool:
    placement, tally = candidate
    return bool(
        tally.seen_through < MOST_SEEN_THROUGH * tally.agreed
        and tally.agreed > max(LEAST_IN_SIGHT * tally.expected, 100 * sighting.pitch**2)
        and np.abs(placement.growth / placement.reference.nominal.size).max() < 0.95 * LARGEST_STRETCH
        and placement.lowest[2] > sighting.floor - sighting.tolerance - 0.001
        and _spill(placement, patches, sighting) < MOST_SPILL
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


def _plain_reading(
    points: Array, normals: Array, named: Candidate, search: Search, sighting: Sighting
) -> tuple[Solid, float]:
    """The primitive that fits the points best, and by how many margins it beats the named part."""
    extents = chain([fit_upright(points, sighting)], islice(fit_any(points, normals, sighting), 1))
    span = named.placement.reference.model.span
    support, plain = max(
        ((search.tally(each.solid, span).support, each.solid) for each in extents), key=lambda pair: pair[0]
    )
    return plain, float((support - named.tally.support) / _margin(named, sighting))
