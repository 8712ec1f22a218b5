"""Stretches of surface, each with the solid that fits it best."""

from dataclasses import dataclass, replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX, CONE, CYLINDER
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, unit
from dentpick.perception.robust import share, some
from dentpick.perception.separation.extents import SIDES, SQUARELY_SEEN, WELL_SEEN, Extent
from dentpick.perception.separation.primitives import fit_any, fit_upright, is_leaning, polish
from dentpick.perception.separation.segments import find_patches
from dentpick.perception.separation.sighting import FreeSpace, Sighting

FEWEST_POINTS, FEWEST_IF_LEANING = 60, 400
SMALLEST_AREA = 1e-4  # as the sensor sees it
GOOD_FIT = 0.8
MOST_SEEN_THROUGH = 0.07
# A solid whose outline is this full of its own points needs no look at the free space.
FULL_OUTLINE = {BOX: 0.84, CYLINDER: 0.8, CONE: 0.72}
SAMPLE = 300
HOLLOW = -0.1
SUNK = 0.008


@dataclass(frozen=True, eq=False)
class Body:
    members: Array  # indices into the raised points
    sighting: Sighting
    extent: Extent | None = None  # the best primitive, however poor
    fit: float = 0.0
    is_primitive: bool = False
    is_hollow: bool = False
    is_in_full_view: bool = False
    is_one_piece: bool = False  # though several solids make it up

    @property
    def solid(self) -> Solid:
        assert self.extent
        return self.extent.solid

    @property
    def is_speck(self) -> bool:
        return len(self.members) < max(FEWEST_POINTS, SMALLEST_AREA / self.sighting.pitch**2)

    @property
    def is_convincing(self) -> bool:
        """Any flat patch fits a box."""
        return self.is_primitive and self.extent is not None and not self.extent.shows_one_face

    @property
    def fills_outline(self) -> bool:
        solid = self.solid
        gaze = unit(self.sighting.sensor - solid.center)
        if solid.form == BOX:  # a steep face may give no points
            cosines = gaze @ solid.pose[:3, :3]
            gaze = solid.pose[:3, :3] @ (cosines * (np.abs(cosines) > WELL_SEEN))
        outline = solid.silhouette(gaze)
        return self.fit * len(self.members) * self.sighting.pitch**2 > FULL_OUTLINE[self.solid.form] * outline

    @property
    def lacks_a_face(self) -> bool:
        """One that the sensor looks at squarely."""
        assert self.extent
        facing = unit(self.sighting.sensor - self.solid.center) @ self.solid.pose[:3, :3]
        return bool((self.extent.open_sides & (np.outer(facing, SIDES) > SQUARELY_SEEN)).any())

    def part(self, which: Array) -> Body:
        return Body(self.members[which], self.sighting)

    def joined(self, other: Body) -> Body:
        members = np.concatenate([self.members, other.members])
        return Body(members, self.sighting, is_hollow=self.is_hollow or other.is_hollow)


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits the bodies of one scan."""

    raised: Array
    free_space: FreeSpace

    def points(self, body: Body, most: int | None = None) -> Array:
        return self.raised.take(some(body.members, most) if most else body.members, axis=0)

    def normals(self, body: Body) -> Array:
        patches = find_patches(self.points(body), body.sighting)
        return np.asarray(patches.normals[patches.of_point])

    def share_on(self, solid: Solid, body: Body) -> float:
        return share(np.abs(solid.distance(self.points(body, SAMPLE))) < body.sighting.tolerance)

    def upright(self, body: Body) -> Body:
        return self._rated(body, fit_upright(self.points(body), body.sighting))

    def any_way_up(self, body: Body, normals: Array | None = None) -> Body:
        if body.is_speck:
            return body
        own, normals = self.points(body), self.normals(body) if normals is None else normals
        offsets = own - own.mean(axis=0)
        if (offsets * normals).sum() / len(own) < HOLLOW * np.sqrt((offsets * offsets).sum() / len(own)):
            return replace(body, is_hollow=True)
        rated: list[Body] = []
        for extent in fit_any(own, normals, body.sighting):
            rated.append(self._rated(body, extent))
            if rated[-1].is_primitive and rated[-1].fit > rated[0].fit - 0.05:
                return rated[-1]
        return max(rated, key=lambda each: each.fit)

    def apart_from(self, body: Body, others: list[Solid]) -> Body:
        """Refitted without the points that may be a neighbour's, which would push its open sides out."""
        own = self.points(body)
        alone = body.solid.distance(own) < body.sighting.tolerance
        for other in others:
            alone &= np.abs(other.distance(own)) > body.sighting.tolerance
        if alone.all() or alone.mean() < 0.5:
            return body
        return replace(body, extent=polish(body.solid, own[alone], body.sighting))

    def _rated(self, body: Body, extent: Extent) -> Body:
        body = Body(body.members, body.sighting, extent, self.share_on(extent.solid, body))
        is_primitive = body.fit >= GOOD_FIT and (
            body.fills_outline
            or self.free_space.contradiction(extent.solid, body.sighting.tolerance) < MOST_SEEN_THROUGH
        )
        is_far_fetched = len(body.members) < FEWEST_IF_LEANING and is_leaning(extent.solid)
        if extent.solid.form != BOX:  # a flat face fits a large enough cylinder, sunk into the table
            is_far_fetched |= (
                -extent.solid.extreme(-Z) < body.sighting.floor - SUNK - 2 * body.sighting.tolerance
            )
        return replace(body, is_primitive=is_primitive and not is_far_fetched)
