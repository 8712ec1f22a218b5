"""Metal too much or too little: burrs, missing holes, chips and wrong sizes. Dents are the detector's."""

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import apply, invert, unit
from dentpick.perception.parts import Defect, Departure
from dentpick.perception.references.alignment import EDGE_LOSS, Placement
from dentpick.perception.references.sightlines import Sightlines
from dentpick.perception.references.surface import MeshSurface
from dentpick.perception.robust import some
from dentpick.perception.separation.clusters import components, groups
from dentpick.perception.separation.sighting import Sighting

FEWEST_WITNESSES, SMALLEST_AREA = 5, 2e-6
LINK = 3.5  # in pitches: on a steep face the points are far apart
NEIGHBOUR = 30  # points; fewer may be flying pixels
LARGEST_LUMP = 0.2  # of the part's points; more is another part
TALLEST_LUMP = 0.005  # outside the part's box
MOST_UNKNOWN = 0.1  # of the part's points, on surface that a good scan does not show


class Comparison:
    """Sorts the points near a placed reference into its own, lumps that stand proud of it, and others'."""

    REACH = 2 * TALLEST_LUMP

    def __init__(
        self, placement: Placement, points: Array, is_free: Array, rays: Sightlines, sighting: Sighting
    ) -> None:
        self._placement, self._points, self._sighting = placement, points, sighting
        solid, reference = placement.solid, placement.reference
        self._rays = rays.around(solid, self.REACH)
        self._limit = max(reference.config.surface_tolerance, sighting.tolerance)
        self._fewest = max(FEWEST_WITNESSES, SMALLEST_AREA / sighting.pitch**2)
        self._signed, normals = solid.distance_and_normal(points)
        self._known = placement.is_known(points, self._signed, normals)
        self._outside_box = placement.box.distance(points)
        held = self._signed <= self._limit
        if reference.scan:
            proud = np.abs(self._signed) > self._limit + reference.blur * ~self._known
            proud &= reference.scan.saw_through(solid.to_model(points), self._limit, 8)
            held = ~proud  # what lay in the good scan's shadow may be this part's far side
        held &= is_free
        others = np.flatnonzero(~held & is_free)
        clumps = [others[each] for each in _clumps(points[others], LINK * sighting.pitch)]
        self._lumps = [clump for clump in clumps if self._is_lump(clump, int(held.sum()))]
        is_neighbour = ~is_free
        for clump in clumps:
            is_neighbour[clump] = len(clump) > NEIGHBOUR and not self._is_lump(clump, int(held.sum()))
        self.surface = MeshSurface(solid, reference, apply(invert(solid.pose), points[is_neighbour]))
        self.members = np.union1d(np.flatnonzero(held), np.concatenate([np.empty(0, int), *self._lumps]))
        self.fit = float((np.abs(self._signed[self.members]) <= self._limit).mean())

    def findings(self) -> tuple[tuple[Defect, ...], str]:
        """The defects, and any cause for doubt."""
        defects, doubt = [*self._extra_metal(), *self._missing_metal()], ""
        placement, sighting = self._placement, self._sighting
        error, tolerance = placement.size_error, placement.reference.config.size_tolerance
        if error > tolerance + 2 * sighting.noise + 0.25 * sighting.pitch + placement.reference.blur / 2:
            box, is_larger = placement.box, placement.growth[np.abs(placement.growth).argmax()] > 0
            side = float(box.size[np.abs(placement.growth).argmax()])
            defects.append(
                Defect(
                    "other",
                    box.center,
                    error,
                    side,
                    0.0,
                    np.empty((0, 3)),
                    raised=bool(is_larger),
                    departure="size",
                )
            )
        elif error > tolerance:
            doubt = f"its size is {error * 1e3:.1f} mm off, too near the tolerance to judge"
        elif (unknown := self._unknown_share()) > MOST_UNKNOWN:
            doubt = f"its reference does not show {unknown:.0%} of the surface in view"
        return tuple(defects), doubt

    def _unknown_share(self) -> float:
        """Of its points, in whole patches: every border has a fringe of them."""
        known, own = self._known[self.members], self._points[self.members]
        return (
            0.0
            if known.all()
            else float(1 - np.append(known, False)[KDTree(own).query(own, 13)[1]].any(axis=1).mean())
        )

    def _is_lump(self, clump: Array, own_count: int) -> bool:
        return bool(
            self._fewest <= len(clump) < LARGEST_LUMP * own_count
            and self._outside_box[clump].max() < TALLEST_LUMP
            and np.abs(self._signed[clump]).min() < self._limit + LINK * self._sighting.pitch
        )

    def _extra_metal(self) -> list[Defect]:
        pitch, sensor = self._sighting.pitch, self._sighting.sensor
        view, defects = KDTree(unit(self._rays.points - sensor)), []
        for lump in self._lumps:
            points = self._points[lump]
            # A flying pixel trails behind an edge, alone or in a ragged file; metal is on top or in a sheet.
            beside = self._rays.points[view.query(unit(points - sensor), 7)[1]]
            lag = np.linalg.norm(points - sensor, axis=1) - np.linalg.norm(beside - sensor, axis=2).min(
                axis=1
            )
            company = KDTree(points).query_ball_point(points, LINK * pitch, return_length=True)
            sure = ((lag < 2 * pitch) | (company > 7)) & ~self._is_ignored(points)
            if sure.sum() >= self._fewest:
                defects.append(_measured(points[sure], np.abs(self._signed[lump[sure]]), pitch, "extra"))
        return defects

    def _missing_metal(self) -> list[Defect]:
        """Where rays ran through: a chip or hole may show none of its own surface."""
        solid, pitch = self._placement.solid, self._sighting.pitch
        least = (
            max(self._limit, pitch) + EDGE_LOSS * solid.edge_radius
        )  # a flying pixel can be a pitch inside
        cut = self._rays.crossings(solid, least + self._placement.reference.blur)
        sure = ~self._is_ignored(cut.entries)
        if not solid.model.is_closed:
            sure &= solid.model.edge_distance(solid.to_model(cut.entries), 2 * pitch) > pitch
            sure &= (solid.distance_and_normal(cut.entries)[1] * (self._rays.sensor - cut.entries)).sum(
                axis=1
            ) > 0
        entries, depths = cut.entries[sure], cut.depths[sure]
        return [
            _measured(entries[clump], depths[clump], pitch, "missing")
            for clump in _clumps(entries, 2 * pitch)
            if len(clump) >= self._fewest
        ]

    def _is_ignored(self, points: Array) -> Array:
        return self._placement.reference.is_ignored(self._placement.solid.to_model(points))


def _clumps(points: Array, link: float) -> list[Array]:
    if not len(points):
        return []
    gaps, neighbours = KDTree(points).query(points, 8, distance_upper_bound=link)
    own, slot = np.nonzero(np.isfinite(gaps))
    return groups(components(len(points), own, neighbours[own, slot]))


def _measured(points: Array, depths: Array, pitch: float, departure: Departure) -> Defect:
    center = points.mean(axis=0)
    _, width, length = np.ptp((points - center) @ np.linalg.eigh(np.cov(points.T))[1], axis=0) + pitch
    depth = float(np.sort(depths)[-2])
    return Defect(
        "other",
        center,
        depth,
        float(length),
        float(width),
        some(points, 500),
        raised=departure == "extra",
        departure=departure,
    )
