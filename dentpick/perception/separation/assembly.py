"""From clusters of points to one body for each part."""

import math
from dataclasses import replace

import numpy as np

from dentpick.cell.distance import BOX, CONE
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, unit
from dentpick.perception.robust import middle, share
from dentpick.perception.separation.bodies import GOOD_FIT, SAMPLE, Body, Fitter
from dentpick.perception.separation.extents import LEVEL, Extent
from dentpick.perception.separation.hidden_sides import CUBE_RATIO
from dentpick.perception.separation.joins import joined_up
from dentpick.perception.separation.one_piece import in_whole_pieces
from dentpick.perception.separation.seams import split_at_seams
from dentpick.perception.separation.segments import convex_segments, find_patches
from dentpick.perception.separation.splits import split_in_two
from dentpick.perception.separation.steps import split_at_step

LARGEST_DENT = 0.1  # share of the points; more may be a smaller part under or beside it
DEEPEST_DENT = 0.012  # what lies deeper in a hollow box is its contents
UNCERTAIN_END = 0.004
MOST_OUTSIDE = (
    0.01  # of a lone part's points; its dents lie inside its solid, and a neighbour's points outside
)


class Assembler:
    """Takes one scan's clusters, the largest first."""

    def __init__(self, fitter: Fitter) -> None:
        self._fitter = fitter
        self._bodies: list[Body] = []

    def add(self, cluster: Body) -> None:
        if self._join_a_host(cluster):  # a piece cut off by a steep face
            return
        if cluster.is_speck:
            self._bodies.append(cluster)
            return
        whole = self._fitter.upright(cluster)
        if self._is_one_part(whole):
            stands = abs(whole.solid.pose[2, 2]) > LEVEL
            self._bodies.append(replace(whole, is_in_full_view=stands and not whole.lacks_a_face))
            return
        patches = find_patches(self._fitter.points(cluster), cluster.sighting)
        for segment in convex_segments(patches, cluster.sighting):
            if not self._join_a_host(cluster.part(segment)):
                body = self._fitter.any_way_up(
                    cluster.part(segment), patches.normals[patches.of_point[segment]]
                )
                self._bodies += [body] if self._is_one_part(body) else split_in_two(body, self._fitter)

    def finish(self) -> list[Body]:
        bodies = [
            replace(body, is_in_full_view=False)
            if body.is_in_full_view and self._may_be_screened(body)
            else body
            for body in self._bodies
        ]
        self._bodies = joined_up(bodies, self._fitter)
        for scrap in [body for body in self._bodies if not body.is_primitive]:  # its host may have come later
            self._bodies.remove(scrap)
            if not self._join_a_host(scrap):
                self._bodies.append(scrap)
        bodies = self._bodies
        for split in split_at_step, split_at_seams:
            bodies = [piece for body in bodies for piece in split(body, self._fitter)]
        bodies = in_whole_pieces(bodies, self._fitter)
        reaches = {body: _reach(body.extent) for body in bodies if body.extent and body.is_primitive}
        return [
            self._fitter.apart_from(body, [solid for other, solid in reaches.items() if other is not body])
            if body.is_primitive and not body.is_in_full_view
            else body
            for body in bodies
        ]

    def _may_be_screened(self, body: Body) -> bool:
        """It may be more than shows, and another body stands before it or beside it in the picture."""
        others = [self._fitter.points(other, 150) for other in self._bodies if other is not body]
        size = body.solid.size
        may_be_a_piece = body.solid.form == BOX and size.max() > CUBE_RATIO * size.min()  # cut off straight
        if (body.fills_outline and not may_be_a_piece) or not others:
            return False
        points, solid = np.concatenate(others), body.solid
        grown = replace(solid, size=solid.size + 2 * UNCERTAIN_END + 8 * body.sighting.pitch)
        return bool(np.isfinite(grown.trace(points, unit(points - body.sighting.sensor), 1.0)).any())

    def _is_one_part(self, body: Body) -> bool:
        if not body.is_primitive or body.fit < 1 - LARGEST_DENT:
            return False
        outside = body.solid.distance(self._fitter.points(body, 1000)) > body.sighting.tolerance + 0.0005
        return share(outside) < MOST_OUTSIDE

    def _join_a_host(self, guest: Body) -> bool:
        """Give the points to a body whose solid already holds them."""
        sample, skin = self._fitter.points(guest, SAMPLE), guest.sighting.tolerance + 0.0015
        x, y, _ = middle(sample).tolist()
        for k, host in enumerate(self._bodies):
            if host.extent and host.fit >= GOOD_FIT and _may_reach(host.solid, x, y):
                standing = host.extent.standing_on(host.sighting.floor)
                heights, deepest = host.solid.distance(sample), np.inf if host.is_primitive else DEEPEST_DENT
                # A face below the host's that stands a little proud of it is that of what carries it.
                play = skin if guest.is_speck else guest.sighting.tolerance
                held = ((heights < skin) & (heights > -deepest)) | (np.abs(standing.distance(sample)) < play)
                if share(held) > 0.7:
                    self._bodies[k] = replace(host, members=host.joined(guest).members)
                    return True
        return False


def _may_reach(solid: Solid, x: float, y: float) -> bool:
    return math.dist(solid.center[:2], (x, y)) < math.hypot(*solid.size) / 2 + UNCERTAIN_END


def _reach(extent: Extent) -> Solid:
    """As far as a solid may go before its sides are settled."""
    by = np.full((3, 2), UNCERTAIN_END)
    if (under := extent.open_side_towards(-Z)) and extent.solid.form != CONE:
        by[under] = max(extent.side_height(*under), UNCERTAIN_END)
    return extent.stretched(by)
