"""Stretches of surface, each with the solid that fits it, and how they join into whole parts."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import unit
from dentpick.perception.extents import Extent
from dentpick.perception.primitives import fit_any, fit_upright
from dentpick.perception.robust import some
from dentpick.perception.segments import convex_segments, find_patches, patch_size
from dentpick.perception.sighting import FreeSpace, Sighting

FEWEST_POINTS = 60
SMALLEST_AREA = 1e-4  # as the sensor sees it
GOOD_FIT = 0.8
MOST_SEEN_THROUGH = 0.07
FULL_OUTLINE = 0.9  # a solid whose outline is this full of its own points needs no look at the free space
SAMPLE = 300
HOLLOW = -0.1
SCRAP = 0.15  # of a neighbour's points
BLUR = 8  # tolerances across, below which a stretch of surface has no shape of its own
HIDDEN_LENGTH = 0.2  # how far a solid is followed behind others


@dataclass(frozen=True, eq=False)
class Body:
    members: Array  # indices into the raised points
    sighting: Sighting
    extent: Extent | None = None  # the best primitive, however poor
    fit: float = 0.0
    is_primitive: bool = False
    is_hollow: bool = False
    is_in_full_view: bool = False

    @property
    def is_convincing(self) -> bool:
        """Any flat patch fits a box."""
        return self.is_primitive and self.extent is not None and not self.extent.shows_one_face

    def joined(self, other: "Body") -> "Body":
        members = np.concatenate([self.members, other.members])
        return Body(members, self.sighting, is_hollow=self.is_hollow or other.is_hollow)


class Assembler:
    """Takes one scan's clusters, the largest first, and makes whole bodies of them."""

    def __init__(self, points: Array, free_space: FreeSpace) -> None:
        self._points, self._free_space = points, free_space
        self._bodies: list[Body] = []

    def add(self, cluster: Array, sighting: Sighting) -> None:
        if self._join_a_host(cluster, sighting):  # a piece cut off by a steep face
            return
        if is_speck(cluster, sighting):
            self._bodies.append(Body(cluster, sighting))
            return
        own = self._points.take(cluster, axis=0)
        whole = self._rated(cluster, fit_upright(own, sighting), sighting)
        if whole.is_primitive and self._stands_alone(whole, own):
            self._bodies.append(replace(whole, is_in_full_view=self._fills_outline(whole)))
            return
        patches = find_patches(own, sighting)
        for segment in convex_segments(patches, sighting):
            if not self._join_a_host(cluster[segment], sighting):
                normals = patches.normals[patches.of_point[segment]]
                self._bodies.append(self._fitted(cluster[segment], normals, sighting))

    def finish(self) -> list[Body]:
        """Largest first."""
        bodies = self._bodies
        for join in self._continued, self._one_lump, self._one_vessel:
            bodies = sorted(bodies, key=lambda body: -len(body.members))
            host = 0
            while host < len(bodies):
                pairs = ((k, join(bodies[host], bodies[k])) for k in range(host + 1, len(bodies)))
                guest, joined = next((pair for pair in pairs if pair[1]), (0, None))
                if joined:
                    bodies[host] = joined
                    del bodies[guest]
                else:
                    host += 1
        return sorted(bodies, key=lambda body: -len(body.members))

    def _sample(self, members: Array) -> Array:
        return self._points.take(some(members, SAMPLE), axis=0)

    def _fitted(self, members: Array, normals: Array, sighting: Sighting) -> Body:
        if is_speck(members, sighting):
            return Body(members, sighting)
        own = self._points.take(members, axis=0)
        offsets = own - own.mean(axis=0)
        if (offsets * normals).sum() / len(own) < HOLLOW * np.sqrt((offsets * offsets).sum() / len(own)):
            return Body(members, sighting, is_hollow=True)
        rated: list[Body] = []
        for extent in fit_any(own, normals, sighting):
            rated.append(self._rated(members, extent, sighting))
            if rated[-1].is_primitive and rated[-1].fit > rated[0].fit - 0.05:
                return rated[-1]
        return rated[0]

    def _rated(self, members: Array, extent: Extent, sighting: Sighting) -> Body:
        solid = extent.solid
        fit = float((np.abs(solid.distance(self._sample(members))) < sighting.tolerance).mean())
        body = Body(members, sighting, extent, fit)
        is_primitive = fit >= GOOD_FIT and (
            self._fills_outline(body)
            or self._free_space.contradiction(solid, sighting.tolerance) < MOST_SEEN_THROUGH
        )
        return replace(body, is_primitive=is_primitive)

    def _fills_outline(self, body: Body) -> bool:
        assert body.extent
        solid, sighting = body.extent.solid, body.sighting
        outline = solid.silhouette(unit(sighting.sensor - solid.center))
        return body.fit * len(body.members) * sighting.pitch**2 > FULL_OUTLINE * outline

    def _stands_alone(self, body: Body, own: Array) -> bool:
        """Dents lie inside the solid; a neighbour's points lie outside it."""
        assert body.extent
        outside = body.extent.solid.distance(some(own, 1000)) > body.sighting.tolerance + 0.001
        return bool(outside.mean() < 0.02)

    def _join_a_host(self, members: Array, sighting: Sighting) -> bool:
        """Give the points to a body whose solid already holds them."""
        sample, skin = self._sample(members), sighting.tolerance + 0.0015
        for k, host in enumerate(self._bodies):
            if host.extent and host.fit >= GOOD_FIT:
                standing = host.extent.standing_on(host.sighting.floor)
                held = (host.extent.solid.distance(sample) < skin) | (
                    np.abs(standing.distance(sample)) < skin
                )
                if held.mean() > 0.7:
                    self._bodies[k] = replace(host, members=np.concatenate([host.members, members]))
                    return True
        return False

    def _continued(self, host: Body, guest: Body) -> Body | None:
        """One solid on both sides of something that hides its middle."""
        if not host.extent or host.fit < GOOD_FIT:
            return None
        sample, sighting = self._sample(guest.members), host.sighting
        if (np.abs(host.extent.stretched(HIDDEN_LENGTH).distance(sample)) < sighting.tolerance).mean() < 0.6:
            return None
        members = np.concatenate([host.members, guest.members])
        patches = find_patches(self._points[members], sighting)
        joined = self._fitted(members, patches.normals[patches.of_point], sighting)
        if not joined.is_primitive or not joined.extent or joined.fit < host.fit - 0.05:
            return None
        holds_guest = (np.abs(joined.extent.solid.distance(sample)) < sighting.tolerance).mean() > 0.6
        return joined if holds_guest else None

    def _one_vessel(self, a: Body, b: Body) -> Body | None:
        """A mug or bowl shows the inside of its far wall and the outside of its near one."""
        for inside, other in (a, b), (b, a):
            if inside.is_hollow:
                own = self._points[inside.members]
                patches = find_patches(own, inside.sighting)
                # Every normal's line meets the upright axis.
                across = patches.normals[:, [1, 0]] * (1, -1)
                axis = np.linalg.lstsq(across, (across * patches.centers[:, :2]).sum(axis=1))[0]
                rim = np.percentile(np.linalg.norm(own[:, :2] - axis, axis=1), 98)
                sample, skin = self._sample(other.members), 2 * inside.sighting.tolerance + 0.004
                radial = np.linalg.norm(sample[:, :2] - axis, axis=1)
                within = (radial < rim + skin) & (sample[:, 2] < own[:, 2].max() + skin)
                is_content = other.is_convincing and np.median(radial) < 0.6 * rim
                if within.mean() > 0.8 and rim < np.ptp(own, axis=0).max() and not is_content:
                    return a.joined(b)
        return None

    def _one_lump(self, host: Body, guest: Body) -> Body | None:
        """What is not understood stays in one piece with whatever like it that it touches."""
        sighting, count = guest.sighting, len(guest.members)
        is_blur = count * sighting.pitch**2 < (BLUR * sighting.tolerance) ** 2
        is_scrap = count < SCRAP * len(host.members) and (is_blur or is_speck(guest.members, sighting))
        if not is_scrap and (
            host.is_convincing or guest.is_convincing or host.is_primitive & guest.is_primitive
        ):
            return None
        gaps, _ = KDTree(self._points[some(host.members, 3000)]).query(self._sample(guest.members))
        if gaps.min() > 3 * patch_size(sighting):
            return None
        return replace(host, members=host.joined(guest).members) if is_scrap else host.joined(guest)


def is_speck(members: Array, sighting: Sighting) -> bool:
    return len(members) < max(FEWEST_POINTS, SMALLEST_AREA / sighting.pitch**2)
