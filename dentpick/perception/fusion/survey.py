"""What all the views of one part have shown: one defect map in its frame, and what is still unseen."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.transforms import apply, invert, unit
from dentpick.perception.defects.verdicts import limits_for
from dentpick.perception.fusion.views import View
from dentpick.perception.parts import Defect, Part
from dentpick.perception.robust import median

SPACING, MOST_SPOTS = 0.0015, 30_000
OPEN = 0.45  # the least cosine of incidence at which a narrow scratch shows its depth
SQUARE_ON = 0.7  # and that at which a second look settles a doubt
SHUT = 2.0  # which no view has
EDGE_ON, PLAINLY_DEEP = 0.35, 0.001
FEWEST_POINTS = 12
SHARPER = 0.85
LEAST_SEEN = 0.99
SAME_PLACE = 0.003
BEND = 0.0015  # what a radian between two spots' normals adds to the way from one to the other


class Survey:
    """The surface is a set of spots. `part` is where the part is now, and fixes their frame."""

    def __init__(self, first: View, cell: Cell) -> None:
        self.part, self._limits = first.part, limits_for(first.part, cell)
        self._solid = solid = first.part.solid.at(np.eye(4))
        self.spots, self.normals = solid.surface(max(SPACING, (solid.area / MOST_SPOTS) ** 0.5))
        self.is_seen, self.heat = np.zeros(len(self.spots), bool), np.zeros(len(self.spots))
        self._exempt = self.is_seen.copy()
        if isinstance(solid, MeshSolid) and first.part.match and first.part.match.is_ignored:
            self._exempt = first.part.match.is_ignored(solid.to_model(self.spots))
        self._least_facing = np.full(len(self.spots), OPEN)
        self._spacing = np.full(len(self.spots), np.inf)  # of the points of the view that passed each spot
        self._was_doubted = self.is_seen.copy()
        self._findings: list[tuple[Defect, float]] = []  # each with how squarely it was seen
        self.views: list[View] = []
        self.telling = first  # the view that best shows a defect, or else the first
        self.add(first)

    @property
    def defects(self) -> tuple[Defect, ...]:
        """In the part's frame."""
        return tuple(defect for defect, _ in self._findings)

    @property
    def seen(self) -> float:
        return float(self.is_seen.mean())

    @property
    def unseen(self) -> Array:
        """The indices of the spots that a further view could still settle."""
        return np.flatnonzero(~self.is_seen & ~self._exempt & (self._least_facing < SHUT))

    def shortfall(self) -> str:
        """Why the part cannot be passed yet; empty if it can."""
        covered = self.is_seen | self._exempt
        if (self._least_facing[~covered] > OPEN).any() and not self._findings:
            return "a possible defect does not stand clear of the noise"
        if covered.mean() < LEAST_SEEN:
            return f"only {int(100 * self.seen)} % of its surface was seen well enough"
        places = np.hstack([self.spots, BEND * self.normals])
        gaps, _ = KDTree(places[covered], balanced_tree=False).query(places[~covered])
        if 2 * gaps.max(initial=0) > self._limits.max_unseen:
            return f"an unseen patch {2e3 * gaps.max():.0f} mm across could hold a dent"
        return ""

    def so_far(self) -> Part:
        """The part with every defect found, and a verdict on the surface seen."""
        defects = tuple(defect.moved(self.part.solid.pose) for defect in self.defects)
        part = replace(self.part, defects=defects, suspects=(), seen=self.seen, reason="")
        if defects:
            return replace(part, verdict="defective", score=self.telling.part.score)
        if all(view.part.verdict == "unsure" for view in self.views):
            return replace(part, verdict="unsure", reason=self.views[-1].part.reason)
        if (self._least_facing[~self.is_seen] > OPEN).any():
            return replace(part, verdict="unsure", reason=self.shortfall())
        return replace(part, verdict="clean")

    def add(self, view: View) -> None:
        T_part_world, judged = invert(view.pose), view.part
        eye = apply(T_part_world, view.sensor)
        defects, suspects, blemishes = (
            [each.moved(T_part_world) for each in found]
            for found in (judged.defects, judged.suspects, judged.blemishes)
        )
        if self.views:  # over many views, a few false returns will sometimes fall together
            specks = [each for each in defects if len(each.footprint) < FEWEST_POINTS and not each.departure]
            defects, suspects = [each for each in defects if each not in specks], suspects + specks
        # What a later view only glimpses edge on, a square one must confirm.
        glimpses = [each for each in suspects + defects * bool(self.views) if self._is_glimpse(each, eye)]
        # At a slant, a groove's lip can hide how deep it is.
        glimpses += [each for each in blemishes if self._facing(each, eye) < SQUARE_ON]
        for glimpse in glimpses:
            spots = self._around([glimpse])
            spots = spots[~self.is_seen[spots]]
            self._least_facing[spots] = np.maximum(self._least_facing[spots], SQUARE_ON)
        if judged.is_sharp:
            self._pass(apply(T_part_world, judged.points), eye, view)
        self._doubt(
            [each for each in suspects if each not in glimpses and not self._is_refuted(each, eye, view)]
        )
        for defect in defects:
            if defect not in glimpses:
                self._merge(defect, eye, view)
        self.views.append(view)

    def in_sight(self, spots: Array, eye: Array, pitch: float) -> tuple[Array, Array]:
        """Those of the spots that a scan from there could pass, and their cosines of incidence."""
        rays = unit(eye - self.spots[spots])
        facing = (rays * self.normals[spots]).sum(axis=1)
        good = facing > np.maximum(self._least_facing[spots], pitch / self._limits.max_spacing)
        if isinstance(self._solid, MeshSolid):  # it can hide its own surface
            good[good] = np.isinf(
                self._solid.trace(self.spots[spots[good]] + 1e-4 * rays[good], rays[good], 1.0)
            )
        return spots[good], facing[good]

    def _pass(self, points: Array, eye: Array, view: View) -> None:
        """Count as seen the spots in sight that have a point on them."""
        spots, facing = self.in_sight(np.flatnonzero(~self.is_seen), eye, view.pitch)
        gaps, nearest = KDTree(points, balanced_tree=False).query(
            self.spots[spots], distance_upper_bound=view.pitch / OPEN
        )
        measured = gaps < 0.9 * view.pitch / facing
        self.is_seen[spots[measured]] = True
        self._spacing[spots[measured]] = view.pitch / facing[measured]
        self.heat[spots[measured]] = view.part.defect_map[nearest[measured]]

    def _is_glimpse(self, defect: Defect, eye: Array) -> bool:
        is_plain = defect.departure or (defect.depth > PLAINLY_DEEP and not defect.depth_is_estimate)
        return self._facing(defect, eye) < EDGE_ON and not is_plain

    def _is_refuted(self, suspect: Defect, eye: Array, view: View) -> bool:
        """A much sharper view has found nothing there."""
        spacing = view.pitch / self._facing(suspect, eye)
        return bool((self._spacing[self._around([suspect], SPACING)] < SHARPER * spacing).all())

    def _doubt(self, suspects: list[Defect]) -> None:
        """A square look that finds nothing lifts a doubt. One that comes twice stays."""
        spots = self._around(suspects)
        self.is_seen[spots] = False
        self._least_facing[spots] = np.where(self._was_doubted[spots], SHUT, SQUARE_ON)
        self._was_doubted[spots] = True

    def _merge(self, defect: Defect, eye: Array, view: View) -> None:
        """A defect that is seen again is measured by the squarer view."""
        facing = self._facing(defect, eye)
        twins = [each for each in self._findings if _coincide(each[0], defect)]
        if all(facing > earlier for _, earlier in twins):
            self._findings = [each for each in self._findings if each not in twins] + [(defect, facing)]
            self.telling = view
        self.heat[self._around([defect], SPACING / 1.5)] = 1.0
        if defect.kind == "other" and not defect.departure and not twins:
            self._doubt([defect])  # a better view will tell its kind
        else:
            self.is_seen[self._around([defect])] = True

    def _facing(self, defect: Defect, eye: Array) -> float:
        """The cosine of incidence on most of it."""
        places = defect.footprint if len(defect.footprint) else defect.center[None]
        return median((unit(eye - places) * self._solid.distance_and_normal(places)[1]).sum(axis=1))

    def _around(self, defects: list[Defect], reach: float = SAME_PLACE) -> Array:
        if not defects:
            return np.empty(0, int)
        footprints = KDTree(np.concatenate([defect.footprint for defect in defects]))
        return np.flatnonzero(np.isfinite(footprints.query(self.spots, distance_upper_bound=reach)[0]))


def _coincide(a: Defect, b: Defect) -> bool:
    if "size" in (a.departure, b.departure):
        return a.departure == b.departure
    return bool(KDTree(a.footprint).query(b.footprint)[0].min() < SAME_PLACE)
