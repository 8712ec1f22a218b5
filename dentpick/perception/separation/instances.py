"""From the points above the table to one instance for each part."""

import math
from collections.abc import Callable

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.distance import BOX, CONE, Dims, distance, to_local
from dentpick.cell.solid import Solid
from dentpick.cell.task import Shape
from dentpick.cell.transforms import cross, rigid
from dentpick.perception.parts import Instance
from dentpick.perception.robust import median, middle, some
from dentpick.perception.separation.assembly import Assembler
from dentpick.perception.separation.bodies import FEWEST_POINTS, Body, Fitter
from dentpick.perception.separation.clusters import SOLID_COUNT, find_clusters
from dentpick.perception.separation.furniture import without_furniture
from dentpick.perception.separation.guesses import bounding_box
from dentpick.perception.separation.hidden_sides import CUBE_RATIO, completed
from dentpick.perception.separation.segments import is_one_stretch
from dentpick.perception.separation.sighting import FreeSpace, Sighting
from dentpick.perception.table import Table
from dentpick.perception.view import pitch_of

FRINGE = 0.003  # of stray returns around a part
SWELL = 1.4  # a cluster within this many least rises of the table is a wave in it
NOBODY, DISPUTED = 0, -1

Recogniser = Callable[[Array, Sighting], Instance | None]
"""Finds a known part in a cluster, if there is one. It may claim points of clusters still to come."""


def find_instances(
    points: Array, sensor: Array, table: Table, recognise: Recogniser | None = None
) -> tuple[list[Instance], Array]:
    """The parts among the raised points, and the indices of all other points that are not strays."""
    if len(points) < FEWEST_POINTS:
        return [], np.empty(0, int)
    pitch = pitch_of(points, sensor)
    free_space = FreeSpace(table, points, pitch)
    assembler = Assembler(fitter := Fitter(points, free_space))
    instances: list[Instance] = []
    unclaimed, is_stray = np.ones(len(points), bool), np.ones(len(points), bool)
    pending = find_clusters(points, pitch, table.noise)
    while pending:
        cluster = pending.pop(0)
        if instances and not unclaimed[cluster].all():
            rest = cluster[unclaimed[cluster]]
            pending[:0] = [rest[each] for each in find_clusters(points[rest], pitch, table.noise)]
            continue
        sample = points.take(some(cluster, 100), axis=0)
        sighting, heights = Sighting.of(sample, table, pitch), sample[:, 2]
        if (
            median(heights) - sighting.floor
            < SWELL * table.least_rise_at(*middle(sample)[:2])
            > np.ptp(heights)
        ):
            continue
        is_stray[cluster] = False
        if recognise and not Body(cluster, sighting).is_speck and (known := recognise(cluster, sighting)):
            instances.append(known)
            unclaimed[known.members] = False
            pending.insert(0, cluster)
        else:
            assembler.add(Body(cluster, sighting))
    bodies = without_furniture(assembler.finish(), fitter, table)
    for body in bodies:
        if not body.is_primitive:
            box = longest_side_first(bounding_box(points[body.members], body.sighting.floor))
            is_one = body.is_one_piece or is_one_stretch(points[body.members], body.sighting)
            instances.append(Instance("other", box, body.fit, body.members, is_one_body=is_one))
            unclaimed[body.members] = False
    primitives = [body for body in bodies if body.is_primitive]
    wholes = list(completed(primitives, [instance.solid for instance in instances], free_space))
    shares = _share_out(points, unclaimed, primitives, [solid for solid, _ in wholes])
    for body, (solid, is_whole), members in zip(primitives, wholes, shares, strict=True):
        if len(members) >= FEWEST_POINTS:
            solid = longest_side_first(solid)
            instances.append(
                Instance(shape_of(solid), solid, body.fit, members, is_partly_hidden=not is_whole)
            )
    rest = np.flatnonzero(unclaimed & ~is_stray)  # the flying pixels of the parts are among these
    for solid, _ in wholes:
        rest = rest[solid.distance(points[rest]) > FRINGE]
    clumps = find_clusters(points[rest], pitch, table.noise) if len(rest) >= SOLID_COUNT else []
    return instances, rest[np.concatenate([np.empty(0, int), *clumps])]


def _share_out(points: Array, unclaimed: Array, bodies: list[Body], solids: list[Solid]) -> list[Array]:
    """Claim each solid's points. Those as near to two go to neither, lest they pass for damage."""
    owners = np.full(len(points), NOBODY)
    for number, (body, solid) in enumerate(zip(bodies, solids, strict=True), 1):
        _claim(solid.form, solid.dims, solid.pose, body.sighting.tolerance + 0.0005, points, owners, number)
    shares = [np.flatnonzero((owners == number) & unclaimed) for number in range(1, len(solids) + 1)]
    unclaimed &= owners == NOBODY
    return shares


@kernel
def _claim(
    form: int, dims: Dims, pose: Array, skin: float, points: Array, owners: Array, number: int
) -> None:
    reach, center = math.sqrt(dims[0] ** 2 + dims[1] ** 2 + dims[2] ** 2) + skin, (pose[0, 3], pose[1, 3])
    for i in range(len(points)):
        if (points[i, 0] - center[0]) ** 2 + (points[i, 1] - center[1]) ** 2 < reach**2:
            x, y, z = to_local(pose, points[i, 0], points[i, 1], points[i, 2])
            if distance(form, dims, x, y, z)[0] < skin:
                owners[i] = number if owners[i] == NOBODY else DISPUTED


def shape_of(solid: Solid) -> Shape:
    if solid.form == BOX:
        return "cube" if solid.size.max() < CUBE_RATIO * solid.size.min() else "prism"
    return "cone" if solid.form == CONE else "cylinder"


def longest_side_first(solid: Solid) -> Solid:
    """A box's axes become length, width and, nearest to straight up, height."""
    if solid.form != BOX:
        return solid
    axes = solid.pose[:3, :3].T
    height = int(np.abs(axes[:, 2]).argmax())
    length, width = sorted({0, 1, 2} - {height}, key=lambda axis: -solid.size[axis])
    x, z = axes[length], axes[height] * np.sign(axes[height, 2])
    pose = rigid(np.column_stack([x, cross(z, x), z]), solid.center)
    return Solid(BOX, solid.size[[length, width, height]], solid.edge_radius, pose)
