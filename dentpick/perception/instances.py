"""From the points above the table to one body for each part."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX, CONE
from dentpick.cell.solid import Solid
from dentpick.cell.task import Shape
from dentpick.cell.transforms import Z, rigid, rotation
from dentpick.perception.clusters import find_clusters
from dentpick.perception.parts import Instance
from dentpick.perception.primitives import Sighting, bounding_box, fit_primitive
from dentpick.perception.robust import some
from dentpick.perception.table import Table
from dentpick.perception.view import flatten, point_pitch

FEWEST_POINTS = 60
SMALLEST_AREA = 1e-4  # as the sensor sees it
GOOD_FIT = 0.8
CUBE_RATIO = 1.15


Recogniser = Callable[[Array, Sighting], Instance | None]
"""Finds a known part among a cluster's points, if there is one. Its members index those points."""


def find_instances(
    points: Array, sensor: Array, table: Table, recognise: Recogniser | None = None
) -> tuple[list[Instance], Array]:
    """The parts among the raised points, and the indices of all other points that are not strays."""
    if len(points) < FEWEST_POINTS:
        return [], np.empty(0, int)
    pitch = point_pitch(flatten(points, sensor, some(points, 100).mean(axis=0)))
    tolerance = max(4.5 * table.noise, 0.0005)
    instances, debris = [], [np.empty(0, int)]
    unclaimed = np.ones(len(points), bool)
    for cluster in find_clusters(points, pitch, table.noise):
        remaining = cluster[unclaimed[cluster]]
        if len(remaining) < 0.5 * len(cluster):  # a piece of a part already found, cut off by a steep face
            continue
        if len(remaining) < max(FEWEST_POINTS, SMALLEST_AREA / pitch**2):
            debris.append(remaining)
            continue
        own = points.take(remaining, axis=0)
        sighting = Sighting(sensor, table.height_at(*some(own, 50).mean(axis=0)[:2]), pitch, table.noise)
        if known := recognise and recognise(own, sighting):
            instances.append(replace(known, members=remaining[known.members]))
            unclaimed[instances[-1].members] = False
            continue
        solid = fit_primitive(own, sighting)
        fit = float((np.abs(solid.distance(some(own, 1000))) < tolerance).mean())
        if fit >= GOOD_FIT:
            members = _within(solid, points, unclaimed, tolerance + 0.0005)
            instances.append(Instance(_shape_of(solid), _longest_side_first(solid), fit, members))
        else:
            box = _longest_side_first(bounding_box(own, sighting.floor))
            instances.append(Instance("other", box, fit, remaining))
        unclaimed[instances[-1].members] = False
    return instances, np.concatenate(debris)


def _within(solid: Solid, points: Array, among: Array, tolerance: float) -> Array:
    reach = np.linalg.norm(solid.size) / 2 + tolerance
    near = np.flatnonzero(among & (np.abs(points[:, 0] - solid.center[0]) < reach))
    return near[solid.distance(points.take(near, axis=0)) < tolerance]


def _shape_of(solid: Solid) -> Shape:
    if solid.form == BOX:
        return "cube" if solid.size.max() < CUBE_RATIO * solid.size.min() else "prism"
    return "cone" if solid.form == CONE else "cylinder"


def _longest_side_first(solid: Solid) -> Solid:
    if solid.size[0] >= solid.size[1]:
        return solid
    return Solid(
        solid.form, solid.size[[1, 0, 2]], solid.edge_radius, solid.pose @ rigid(rotation(Z, np.pi / 2))
    )
