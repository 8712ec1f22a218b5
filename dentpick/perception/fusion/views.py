"""One more look at a part that is already known, on the table or in the gripper."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.scan import Scan
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, invert, unit
from dentpick.perception.defects.detectors import examine
from dentpick.perception.following import follow
from dentpick.perception.parts import Part
from dentpick.perception.robust import some, spread
from dentpick.perception.separation.primitives import polish
from dentpick.perception.separation.refine import EVERYTHING, RIGID, narrowing, refine
from dentpick.perception.separation.sighting import Sighting
from dentpick.perception.table import LOWEST_RISE
from dentpick.perception.view import flatten, point_pitch, rays_near

SEARCH = 0.012  # how far from where it is expected a part may be
FRINGE = 0.0015  # around whatever screens it, where pixels fly
FARTHEST_SCREEN = 0.3
FEWEST_POINTS, LEAST_FIT = 200, 0.75
CLOSE = 0.001
LARGEST_GROWTH = 0.003  # a part that proves larger than this is not the shape that it was taken for


@dataclass(frozen=True, eq=False)
class View:
    """In the world frame."""

    part: Part  # as this look alone judges it
    pose: Array  # of the solid that was followed, whose frame stays the same from view to view
    sensor: Array
    colors: Array | None = field(repr=False)  # of the part's points

    @classmethod
    def of(cls, part: Part, scan: Scan, T_world_scan: Array, pose: Array | None = None) -> View:
        colors = None if scan.colors is None else scan.colors[part.indices]
        return cls(part, part.solid.pose if pose is None else pose, apply(T_world_scan, scan.origin), colors)

    @cached_property
    def pitch(self) -> float:
        return point_pitch(flatten(self.part.points, self.sensor, self.part.center))


def has_whole_model(part: Part) -> bool:
    """Whether its unseen sides are known in advance, so that it can be followed as it turns."""
    if isinstance(part.solid, MeshSolid):
        return part.solid.model.is_closed and part.name is not None
    return part.shape != "other" and part.match is None


def found_again(solid: Solid, points: Array) -> Solid:
    return follow(solid, some(points, 600), RIGID, narrowing(SEARCH, CLOSE, 8))


def view_of(expected: Part, scan: Scan, T_world_scan: Array, screens: list[Solid], cell: Cell) -> View | None:
    """None if the part is not about where it is expected. `screens` are the gripper, or its neighbours."""
    solid, sensor = expected.solid, apply(T_world_scan, scan.origin)
    reach = float(np.linalg.norm(solid.size)) / 2 + SEARCH
    nearby = rays_near(scan.points, scan.origin, apply(invert(T_world_scan), solid.center), reach)
    returns = apply(T_world_scan, scan.points.take(nearby, axis=0))
    near = np.flatnonzero(solid.distance(returns) < SEARCH)
    near = near[~screened(returns[near], sensor, screens, FRINGE)]
    off_the_table = near[returns[near, 2] > SEARCH / 2]
    if len(off_the_table) < FEWEST_POINTS:
        return None
    found = found_again(solid, returns[off_the_table])
    # Whether the part has slipped or the calibration is off, the screens are in one place or the other.
    shifted = [screen.moved(found.pose @ invert(solid.pose)) for screen in screens]
    near = near[returns[near, 2] > min(LOWEST_RISE - found.extreme(-Z), SEARCH)]
    near = near[~screened(returns[near], sensor, shifted, FRINGE)]
    gaps = found.distance(returns[near])
    if (np.abs(gaps) < CLOSE).sum() < max(FEWEST_POINTS, LEAST_FIT * len(near)):
        return None
    own = near[gaps < 2 * CLOSE]
    pitch = point_pitch(flatten(returns[own], sensor, found.center))
    sighting = Sighting(sensor, -math.inf, pitch, spread(gaps))
    nominal, match = found, expected.match
    if match:
        from dentpick.perception.references.recognition import compared_again  # late: it imports trimesh

        own, match = compared_again(match, found, returns, near, sighting)
    else:
        # An edge that no view has shown yet may be rounder than it was taken to be.
        rounded = refine(found, some(returns[own], 2000), EVERYTHING, narrowing(CLOSE, sighting.tolerance, 4))
        nominal = polish(rounded, returns[own], sighting).solid
        if (nominal.size > found.size + LARGEST_GROWTH).any():
            return None
    blank = Part(
        expected.id,
        expected.shape,
        nominal,
        expected.fit,
        nearby[own],
        returns[own],
        np.zeros(len(own)),
        match=match,
    )
    (judged,) = examine([blank], sensor, scan.colors, cell)
    return View.of(judged, scan, T_world_scan, found.pose)


def screened(points: Array, eyes: Array, screens: list[Solid], margin: float) -> Array:
    """Marks the points that lie in or behind the screens, each grown by the margin."""
    hidden, rays = np.zeros(len(points), bool), unit(eyes - points)
    for screen in screens:
        grown = screen if isinstance(screen, MeshSolid) else replace(screen, size=screen.size + 2 * margin)
        hidden |= np.isfinite(grown.trace(points, rays, FARTHEST_SCREEN))
    return hidden
