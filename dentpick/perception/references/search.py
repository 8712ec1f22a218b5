"""Where in a cluster each reference fits best."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, invert, rigid
from dentpick.perception.references.alignment import Placement, aligned
from dentpick.perception.references.reference import Reference
from dentpick.perception.references.sightlines import Sightlines, Tally
from dentpick.perception.robust import some
from dentpick.perception.separation.refine import narrowing
from dentpick.perception.separation.sighting import Sighting

ROUGH_RAYS, FINE_RAYS, FINEST_RAYS = 300, 1000, 8000  # over a square as wide as the reference
CONTENDER = 0.75  # of the best score
MOST_ROUGH, MOST_FINE = 24, 3
LEVEL = math.cos(math.radians(8))
SLACK = 0.12  # of its span: a part whose underside is this near the table may stand on it


class Candidate(NamedTuple):
    placement: Placement
    tally: Tally


class Search:
    def __init__(self, own: Array, rays: Sightlines, sighting: Sighting) -> None:
        """`own` are the points among which to look."""
        self._own, self._rays, self._sighting = Sightlines(rays.sensor, own, rays.area), rays, sighting

    def candidates(self, references: list[Reference], centers: Array, normals: Array) -> list[Candidate]:
        """The best fit of each reference that has a chance, best first. The patches start the search."""
        settled = [self._settle(each, each.pairs.poses(centers, normals)) for each in references]
        enough = CONTENDER * max(shares.max() for _, shares in settled)
        rough = [
            self._ranked(reference, poses[shares >= min(enough, CONTENDER * shares.max())][:MOST_ROUGH])
            for reference, (poses, shares) in zip(references, settled, strict=True)
            if shares.max() >= CONTENDER * enough
        ]
        enough = CONTENDER * max((ranked[0].tally.support for ranked in rough if ranked), default=0)
        finished = [
            self._finish(ranked) for ranked in rough if ranked and ranked[0].tally.support >= enough > 0
        ]
        return sorted(finished, key=lambda each: -each.tally.support)

    def unswollen(self, placement: Placement) -> Candidate:
        """The best fit near this one that is no larger than drawn."""
        span, swelling = placement.reference.model.span, np.maximum(placement.growth, 0)
        shifts = [swelling * end for end in itertools.product((-0.5, 0.5), repeat=3)]
        starts = [Placement(placement.reference, placement.pose @ rigid(position=shift)) for shift in shifts]
        best = max(starts, key=lambda each: self.tally(each.solid, span, FINE_RAYS).support)
        return self._fitted(best, FINEST_RAYS, span / 60, may_grow=False)

    def shown_by(self, placement: Placement) -> Search:
        """Without the points of which an open surface can say nothing."""
        own = self._own.points
        if not placement.reference.model.is_closed:
            own = own[placement.is_known(own, *placement.solid.distance_and_normal(own))]
        return Search(own, self._rays, self._sighting)

    def within(self, box: Solid) -> Search:
        """With only the points in a box, and the rays that meet it."""
        own = self._own.points[box.distance(self._own.points) < self._sighting.tolerance]
        return Search(own, self._rays.meeting(box), self._sighting)

    def tally(self, solid: Solid, span: float, count: int = FINEST_RAYS, slack: float = 0.0) -> Tally:
        rays = self._rays.thinned(span**2 / count).around(solid)
        return rays.tally(solid, self._own.thinned(span**2 / count), max(self._sighting.tolerance, slack))

    def _settle(self, reference: Reference, poses: Array) -> tuple[Array, Array]:
        """Transforms into the model's frame, and the share of the points that each explains, best first."""
        points = self._own.thinned(reference.model.span**2 / ROUGH_RAYS).points
        close = max(self._sighting.tolerance, reference.field.cell)
        poses, shares = reference.field.settle(poses, points, [*narrowing(4 * close, close, 8), 1.5 * close])
        shares *= [self._can_rest(_placed(reference, T)) for T in poses]
        order = np.argsort(-shares, kind="stable")
        return poses[order], shares[order]

    def _can_rest(self, placement: Placement) -> bool:
        height = placement.lowest[2] - self._sighting.floor
        slack = self._sighting.tolerance + SLACK * placement.reference.model.span
        if placement.reference.scan:  # it shows one way of lying, and no other
            return bool(placement.pose[2, 2] > LEVEL and height > -slack)
        return bool(height > -slack)

    def _ranked(self, reference: Reference, poses: Array, count: int = ROUGH_RAYS) -> list[Candidate]:
        """By the rays too, which rule out a pose that only overlaps the points. Repeats are dropped."""
        span, probes = reference.model.span, some(reference.model.corners, 8)
        places, ranked = np.empty((0, *probes.shape)), []
        for T in poses:
            place, placement = apply(invert(T), probes), _placed(reference, T)
            if (np.abs(places - place).max(axis=(1, 2)) > reference.field.cell).all() and self._can_rest(
                placement
            ):
                places = np.append(places, [place], axis=0)
                ranked.append(
                    Candidate(placement, self.tally(placement.solid, span, count, reference.field.cell))
                )
        return sorted(ranked, key=lambda each: -each.tally.support)

    def _finish(self, ranked: list[Candidate]) -> Candidate:
        first, *others = ranked[:MOST_FINE]
        reference = first.placement.reference
        best = self._fitted(first.placement, FINE_RAYS, 4 * reference.field.cell)
        for placement, tally in others:
            is_settled = best.placement.is_right_size and best.tally.seen_through < 0.003 * best.tally.agreed
            if not is_settled and tally.support > CONTENDER * first.tally.support:
                best = max(best, self._fitted(placement, FINE_RAYS, 4 * reference.field.cell), key=_merit)
        for placement in self._like_poses(best.placement):
            best = max(best, self._fitted(placement, FINE_RAYS, 3 * reference.field.cell), key=_merit)
        return self._fitted(best.placement, FINEST_RAYS, reference.model.span / 60)

    def _like_poses(self, placement: Placement) -> list[Placement]:
        """A pose may be right but for a small feature. These are its turns that seem to fit as well."""
        reference = placement.reference
        if not len(reference.near_symmetries):
            return []
        T_model_table = reference.nominal.pose @ invert(placement.pose)
        poses, shares = self._settle(reference, reference.near_symmetries @ T_model_table)
        turned = self._ranked(reference, poses[shares >= 0.85 * shares[0]], FINE_RAYS)[:MOST_FINE]
        rigid_solid = Placement(reference, placement.pose).solid
        standard = self.tally(rigid_solid, reference.model.span, FINE_RAYS, reference.field.cell)
        return [each.placement for each in turned if each.tally.support > 0.985 * standard.support]

    def _fitted(self, placement: Placement, count: int, widest: float, may_grow: bool = True) -> Candidate:
        span, sighting = placement.reference.model.span, self._sighting
        own, rays = (
            each.thinned(span**2 / count).around(placement.solid, widest) for each in (self._own, self._rays)
        )
        floor = sighting.floor if self._is_on_table(placement) else None
        tolerances = narrowing(max(widest, sighting.tolerance), sighting.tolerance, 7)
        placement = aligned(placement, own.points, rays, tolerances, floor, may_grow)
        return Candidate(placement, self.tally(placement.solid, span))

    def _is_on_table(self, placement: Placement) -> bool:
        """Low, and with nothing thin showing from under it."""
        lowest, sighting, box = placement.lowest[2], self._sighting, placement.box
        points = self._rays.around(box, 0.01).points
        level = (points[:, 2] > sighting.floor + 0.001 + sighting.tolerance) & (
            points[:, 2] < lowest + sighting.tolerance
        )
        gaps = box.distance(points[level])
        support = np.count_nonzero((gaps > 0.002) & (gaps < 0.01)) * self._rays.area
        return bool(lowest - sighting.floor < SLACK * placement.reference.model.span and support < 5e-5)


def _placed(reference: Reference, T_model_table: Array) -> Placement:
    return Placement(reference, invert(T_model_table) @ reference.nominal.pose)


def _merit(candidate: Candidate) -> float:
    """A pose that needs the wrong size must fit clearly better than one that does not."""
    return candidate.tally.support * (1 if candidate.placement.is_right_size else 0.98)
