"""Which named part, if any, lies in a cluster."""

import math
from itertools import chain, islice

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, invert
from dentpick.perception.bodies import Body
from dentpick.perception.instances import shape_of
from dentpick.perception.parts import Instance, Match
from dentpick.perception.primitives import fit_any, fit_upright
from dentpick.perception.references.alignment import LARGEST_STRETCH, Placement
from dentpick.perception.references.departures import Comparison
from dentpick.perception.references.reference import references_of
from dentpick.perception.references.search import Candidate, Search
from dentpick.perception.references.sightlines import Sightlines, rays_near
from dentpick.perception.segments import LINK, Patches, convex_segments, find_patches
from dentpick.perception.sighting import Sighting
from dentpick.perception.table import Table

MOST_SEEN_THROUGH, LEAST_IN_SIGHT = 0.15, 0.25  # of what agrees, and of the outline
MOST_SPILL = 0.4  # of the rim
TELLING_AREA, TELLING_SHARE = 12e-6, 0.006  # by which one reading must beat another
MOST_ROUNDS = 6


class NamedParts:
    """Takes one scan's clusters in turn, and claims the points of the named parts in them."""

    def __init__(self, cell: Cell, table: Table, points: Array) -> None:
        self._references, self._table, self._points = references_of(cell), table, points
        self._free = np.ones(len(points), bool)
        self._claimed: list[Solid] = []

    def find(self, cluster: Array, sighting: Sighting) -> Instance | None:
        """One part. Its members index all the points, since a steep face may cut it in two."""
        rays, rest = self._rays_around(cluster, sighting), cluster
        stands_free = all(
            box.distance(self._points[cluster]).min() > Comparison.REACH for box in self._claimed
        )
        apart = self._points_around(cluster)
        for _ in range(MOST_ROUNDS):  # what is not a named part is set aside, lest it outvote one that is
            own = self._points[rest]
            patches, search = (
                find_patches(own, sighting),
                Search(own, apart, rays, sighting, stands_free and rest is cluster),
            )
            candidates = search.candidates(self._references, patches.centers, patches.normals)
            if not candidates:
                break
            readings = _readings(candidates, sighting)
            best = readings[0].placement
            on_it = np.abs(best.solid.distance(own)) < sighting.tolerance
            body = _stretches_holding(on_it, patches, sighting)
            if _is_plausible(readings[0], patches, sighting):
                kinds = [each.placement.reference.name for each in readings]
                plain, lead = _plain_reading(
                    own[body], patches.normals[patches.of_point[body]], readings[0], search, sighting
                )
                if lead < -1 or (best.is_right_size and (lead < 1 or _is_same_size(plain, best))):
                    return self._claim(
                        best, kinds + [shape_of(plain)] * (lead >= -1), cluster, rays, sighting
                    )
            rest = rest[~body]
            if Body(rest, sighting).is_speck or len(rest) < 0.1 * len(cluster):
                break
        self._free[cluster] = False
        return None

    def _points_around(self, cluster: Array) -> Array:
        """Those of clusters still to come, among which the rest of the part may be."""
        own, reach = self._points[cluster], max(each.model.span for each in self._references)
        near = self._free & (
            (self._points > own.min(axis=0) - reach) & (self._points < own.max(axis=0) + reach)
        ).all(axis=1)
        near[cluster] = False
        return self._points[near]

    def _rays_around(self, cluster: Array, sighting: Sighting) -> Sightlines:
        own, table = self._points[cluster], self._table
        center = (own.min(axis=0) + own.max(axis=0)) / 2
        radius = np.linalg.norm(own - center, axis=1).max() + max(
            each.model.span for each in self._references
        )
        near = rays_near(
            table.scan.points, table.scan.origin, apply(invert(table.T_table_scan), center), radius
        )
        return Sightlines(sighting.sensor, apply(table.T_table_scan, near), sighting.pitch**2)

    def _claim(
        self, placement: Placement, kinds: list[str], cluster: Array, rays: Sightlines, sighting: Sighting
    ) -> Instance:
        near = np.flatnonzero(self._free & (placement.box.distance(self._points) < Comparison.REACH))
        comparison = Comparison(placement, self._points[near], rays, sighting)
        members = near[comparison.members]
        self._free[members] = False
        self._claimed.append(placement.box)
        match = Match(
            tuple(dict.fromkeys(kinds)),
            placement.reference.config,
            comparison.surface,
            *comparison.findings(),
        )
        solid = placement.box if placement.reference.scan else placement.solid.upright()
        return Instance("other", solid, comparison.fit, members, match=match)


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


def _stretches_holding(on_it: Array, patches: Patches, sighting: Sighting) -> Array:
    """The points on a solid, with the rest of each convex stretch of surface that they are much of."""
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


def _is_same_size(plain: Solid, placement: Placement) -> bool:
    """Whether the primitive could be the named part with its features hidden or never cut."""
    axes = placement.pose[:3, :3].T
    errors = [plain.extreme(way) - placement.box.extreme(way) for way in (*axes, *-axes) if way @ Z > -0.9]
    return bool(np.abs(errors).max() < placement.reference.config.size_tolerance + 0.0005)
