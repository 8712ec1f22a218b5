"""From clusters of points to one body for each part."""

from dataclasses import replace

import numpy as np

from dentpick.cell.distance import CONE
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z
from dentpick.perception.bodies import GOOD_FIT, SAMPLE, Body, Fitter
from dentpick.perception.extents import Extent
from dentpick.perception.joins import joined_up
from dentpick.perception.one_piece import in_whole_pieces
from dentpick.perception.seams import split_at_seams
from dentpick.perception.segments import convex_segments, find_patches
from dentpick.perception.splits import split_in_two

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
            self._bodies.append(
                replace(whole, is_in_full_view=whole.fills_outline and not whole.lacks_a_face)
            )
            return
        patches = find_patches(self._fitter.points(cluster), cluster.sighting)
        for segment in convex_segments(patches, cluster.sighting):
            if not self._join_a_host(cluster.part(segment)):
                body = self._fitter.any_way_up(
                    cluster.part(segment), patches.normals[patches.of_point[segment]]
                )
                self._bodies += [body] if self._is_one_part(body) else split_in_two(body, self._fitter)

    def finish(self) -> list[Body]:
        self._bodies = joined_up(self._bodies, self._fitter)
        for scrap in [body for body in self._bodies if not body.is_primitive]:  # its host may have come later
            self._bodies.remove(scrap)
            if not self._join_a_host(scrap):
                self._bodies.append(scrap)
        bodies = self._bodies
        bodies = [piece for body in bodies for piece in split_at_seams(body, self._fitter)]
        bodies = in_whole_pieces(bodies, self._fitter)
        reaches = {body: _reach(body.extent) for body in bodies if body.extent and body.is_primitive}
        return [
            self._fitter.apart_from(body, [solid for other, solid in reaches.items() if other is not body])
            if body.is_primitive and not body.is_in_full_view
            else body
            for body in bodies
        ]

    def _is_one_part(self, body: Body) -> bool:
        if not body.is_primitive or body.fit < 1 - LARGEST_DENT:
            return False
        outside = body.solid.distance(self._fitter.points(body, 1000)) > body.sighting.tolerance + 0.0005
        return bool(outside.mean() < MOST_OUTSIDE)

    def _join_a_host(self, guest: Body) -> bool:
        """Give the points to a body whose solid already holds them."""
        sample, skin = self._fitter.points(guest, SAMPLE), guest.sighting.tolerance + 0.0015
        for k, host in enumerate(self._bodies):
            if host.extent and host.fit >= GOOD_FIT:
                standing = host.extent.standing_on(host.sighting.floor)
                heights, deepest = host.solid.distance(sample), np.inf if host.is_primitive else DEEPEST_DENT
                held = ((heights < skin) & (heights > -deepest)) | (np.abs(standing.distance(sample)) < skin)
                if held.mean() > 0.7:
                    self._bodies[k] = replace(host, members=host.joined(guest).members)
                    return True
        return False


def _reach(extent: Extent) -> Solid:
    """As far as a solid may go before its sides are settled."""
    by = np.full((3, 2), UNCERTAIN_END)
    if (under := extent.open_side_towards(-Z)) and extent.solid.form != CONE:
        by[under] = max(extent.side_height(*under), UNCERTAIN_END)
    return extent.stretched(by)
