"""Finding the named parts in a scan, cluster by cluster."""

from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, invert
from dentpick.perception.defects.surfaces import PrimitiveSurface
from dentpick.perception.parts import Instance, Match
from dentpick.perception.references.alignment import Placement, aligned
from dentpick.perception.references.departures import Comparison
from dentpick.perception.references.reading import read
from dentpick.perception.references.reference import Reference, references_of
from dentpick.perception.references.sightlines import Sightlines, in_company
from dentpick.perception.references.surface import MeshSurface
from dentpick.perception.robust import some
from dentpick.perception.separation.bodies import Body
from dentpick.perception.separation.guesses import bounding_box
from dentpick.perception.separation.instances import find_instances, longest_side_first
from dentpick.perception.separation.sighting import Sighting
from dentpick.perception.table import Table
from dentpick.perception.view import rays_near

MOST_ROUNDS = 6
REACH = 0.6  # of the largest reference


def find_named_instances(points: Array, table: Table, cell: Cell) -> tuple[list[Instance], Array]:
    """As `find_instances`, with the cell's named parts sought first."""
    references = references_of(cell)
    instances, debris = find_instances(points, table.sensor, table, _Recogniser(references, table, points))
    return [each if each.shape == "other" else _doubted(each, references) for each in instances], debris


def compared_again(
    match: Match, solid: Solid, returns: Array, near: Array, sighting: Sighting
) -> tuple[Array, Match]:
    """A named part that is now at `solid`: which of the `near` returns are its own, and how they compare."""
    assert isinstance(match.surface, MeshSurface)
    assert isinstance(solid, MeshSolid)
    reference, before = match.surface.reference, match.surface.bounds
    pose = solid.model_pose @ np.linalg.inv(before.T_box_model)
    rays = Sightlines(sighting.sensor, returns, sighting.pitch**2)
    placement = aligned(
        Placement(reference, pose, before.size - reference.nominal.size),
        some(returns[near], 2000),
        rays.thinned(4 * rays.area),
        [2 * sighting.tolerance, sighting.tolerance, sighting.tolerance],
        floor=None,
        may_grow=True,
    )
    comparison = Comparison(placement, returns[near], np.ones(len(near), bool), rays, sighting)
    return near[comparison.members], _match(match.kinds, comparison)


def _match(kinds: tuple[str, ...], comparison: Comparison) -> Match:
    reference = comparison.surface.reference
    return Match(kinds, reference.config, comparison.surface, *comparison.findings(), reference.is_ignored)


class _Recogniser:
    """Takes one scan's clusters in turn, and claims the points of the named parts in them."""

    def __init__(self, references: list[Reference], table: Table, points: Array) -> None:
        self._references, self._table, self._points = references, table, points
        self._span = max(each.model.span for each in references)
        self._free = np.ones(len(points), bool)

    def __call__(self, cluster: Array, sighting: Sighting) -> Instance | None:
        rest = self._with_neighbours(cluster, sighting)
        rays = self._rays_around(self._points[np.union1d(rest, cluster)], sighting)
        for _ in range(MOST_ROUNDS):  # what is no named part is set aside, lest it outvote one that is
            left = np.intersect1d(rest, cluster)
            if Body(left, sighting).is_speck or len(left) < 0.1 * len(cluster):
                break
            reading = read(self._points[rest], rays, self._references, sighting)
            if reading is None:
                break
            if reading.kinds:
                return self._claim(reading.placement, reading.kinds, rays, sighting)
            rest = rest[~reading.body]
        self._free[cluster] = False
        return None

    def _with_neighbours(self, cluster: Array, sighting: Sighting) -> Array:
        """A part that hides its own middle is in several clusters. Flying pixels would swell it."""
        own, reach = self._points[cluster], REACH * self._span
        inside = (self._points > own.min(axis=0) - reach) & (self._points < own.max(axis=0) + reach)
        near = np.flatnonzero(self._free & inside.all(axis=1))
        return near[in_company(self._points[near], sighting.pitch, sighting.noise)]

    def _rays_around(self, points: Array, sighting: Sighting) -> Sightlines:
        table, center = self._table, (points.min(axis=0) + points.max(axis=0)) / 2
        radius = np.linalg.norm(points - center, axis=1).max() + REACH * self._span
        near = rays_near(
            table.scan.points, table.scan.origin, apply(invert(table.T_table_scan), center), radius
        )
        return Sightlines(
            sighting.sensor, apply(table.T_table_scan, table.scan.points[near]), sighting.pitch**2
        )

    def _claim(
        self, placement: Placement, kinds: list[str], rays: Sightlines, sighting: Sighting
    ) -> Instance:
        near = np.flatnonzero(placement.box.distance(self._points) < Comparison.REACH)
        comparison = Comparison(placement, self._points[near], self._free[near], rays, sighting)
        members, reference = near[comparison.members], placement.reference
        self._free[members] = False
        match = _match(tuple(dict.fromkeys(kinds)), comparison)
        solid: Solid = placement.solid.upright()
        if reference.scan:
            own = self._points[members]
            shown = np.vstack(
                [placement.solid.corners, some(own[in_company(own, sighting.pitch, sighting.noise)], 5000)]
            )
            solid = longest_side_first(bounding_box(shown, sighting.floor))
        return Instance("other", solid, comparison.fit, members, match=match)


def _doubted(plain: Instance, references: list[Reference]) -> Instance:
    """A primitive of a named part's very size may be that part with its features never cut."""
    alike = [each for each in references if each.is_cut_from(plain.solid)]
    if not alike:
        return plain
    kinds = tuple(dict.fromkeys([*(each.name for each in alike), plain.shape]))
    return replace(plain, match=Match(kinds, alike[0].config, PrimitiveSurface(plain.solid), (), ""))
