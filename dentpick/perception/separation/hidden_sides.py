"""How far solids go on where other parts hide them."""

import math
from collections.abc import Iterator

import numpy as np

from dentpick.cell.distance import BOX, CONE
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, unit
from dentpick.perception.separation.bodies import Body
from dentpick.perception.separation.extents import SIDES, WELL_SEEN, Extent
from dentpick.perception.separation.sighting import FreeSpace

CUBE_RATIO = 1.15
STEP, INSET = 0.002, 0.003
FARTHEST = 0.08  # that a hidden side is followed
BLUR, BLIND_SPOT = 0.003, 0.011  # the room beyond any edge, and beyond one in a projector's shadow
UNDER_THE_EDGE = 0.007
LEDGE = 0.3  # a box this much thinner than wide does not stand on its edge
SEEN_UNDER = 0.04
OVERLAP = 0.002  # by which fitted solids may enter one another


def completed(bodies: list[Body], others: list[Solid], free_space: FreeSpace) -> Iterator[tuple[Solid, bool]]:
    """Each body's likeliest solid, and whether the scan shows where all its sides are."""
    extents = [body.extent for body in bodies if body.extent]
    for k in np.argsort([extent.solid.extreme(Z) for extent in extents]):
        neighbours = [Extent(solid) for solid in others] + extents[:k] + extents[k + 1 :]
        extents[k] = _settled(extents[k], bodies[k], neighbours, free_space)
    for body, extent in zip(bodies, extents, strict=True):
        if body.is_in_full_view:
            yield extent.solid, True
        else:
            solids = others + [each.solid for each in extents if each is not extent]
            yield _grown(extent, body, solids, free_space)


def _settled(extent: Extent, body: Body, neighbours: list[Extent], free_space: FreeSpace) -> Extent:
    """With its unseen underside on the table, or on the part beneath."""
    under = extent.open_side_towards(-Z)
    if under is None:
        return extent
    floor, tolerance, bottom = body.sighting.floor, body.sighting.tolerance, -extent.solid.extreme(-Z)
    drop = bottom - floor
    if drop > OVERLAP + tolerance + 0.002:
        if _ends_in_the_air(extent, under, body, free_space) or any(
            _must_carry(each, extent, bottom, body) for each in neighbours
        ):
            return extent.closed(*under, 0.0)
        lower = [each for each in neighbours if each.solid.extreme(Z) < bottom + tolerance + 2 * OVERLAP]
        room, stop = _room(extent, under, body, [each.solid for each in lower], free_space, drop)
        if stop is None:  # so little may show of the part beneath that it slips between the probes
            inside = (
                extent.standing_on(floor).distance(np.reshape([each.solid.center for each in lower], (-1, 3)))
                < 0
            )
            stop = int(inside.argmax()) if inside.any() else None
        if stop is not None and lower[stop].open_side_towards(Z) is None:
            drop = min(bottom - lower[stop].solid.extreme(Z), room + 2 * STEP)
        elif stop is not None or (
            room < drop - 2 * STEP
            and free_space.contradiction(extent.standing_on(floor), tolerance) > SEEN_UNDER
        ):
            drop = 0.0  # what carries it is mostly out of sight
    return extent.closed(*under, drop)


def _must_carry(other: Extent, extent: Extent, bottom: float, body: Body) -> bool:
    """It is a mere ledge at the solid's foot, or the solid would run through it on the way to the table."""
    top, size, sighting = other.solid.extreme(Z), other.solid.size, body.sighting
    if other.solid.form != BOX or top < bottom - sighting.tolerance - 2 * OVERLAP:
        return False
    if top > bottom + sighting.tolerance + 2 * OVERLAP:
        below = extent.solid.center * (1, 1, 0) + np.linspace(sighting.floor, bottom, 9)[:, None] * Z
        return bool(
            top < extent.solid.center[2] and (other.solid.distance(below) < -2 * OVERLAP).mean() > 0.5
        )
    is_thin = size.min() < LEDGE * np.median(size) and abs(other.solid.pose[2, size.argmin()]) < 0.5
    return bool(is_thin and extent.solid.distance(other.solid.surface(2 * STEP)[0]).min() < 2 * OVERLAP)


def _ends_in_the_air(extent: Extent, under: tuple[int, int], body: Body, free_space: FreeSpace) -> bool:
    """The sensor saw past the lower edge of its sides."""
    points, normals = extent.closed(*under, UNDER_THE_EDGE).solid.surface(2 * STEP)
    facing = normals @ unit(body.sighting.sensor - extent.solid.center)
    hem = (points[:, 2] < extent.side_height(*under) - UNDER_THE_EDGE / 2) & (facing > WELL_SEEN)
    empty = free_space.is_empty(points[hem], body.sighting.tolerance / facing[hem] + STEP)
    return bool(empty.sum() > 0.3 * hem.sum() + 2)


def _grown(extent: Extent, body: Body, others: list[Solid], free_space: FreeSpace) -> tuple[Solid, bool]:
    """Hidden sides go as far as makes the solid most compact."""
    rooms = np.zeros((3, 2))
    for axis, side in np.argwhere(extent.open_sides).tolist():
        room, stop = _room(extent, (axis, side), body, others, free_space, FARTHEST)
        if stop is not None and (axis, side) == extent.open_side_towards(Z):  # it carries that part
            gap = -others[stop].extreme(-Z) - extent.side_height(axis, side)
            extent = extent.closed(axis, side, max(gap - OVERLAP, 0))
        elif stop is None and (fall := _way_to_the_table(extent, axis, side, body)) < room + INSET:
            extent = extent.closed(axis, side, fall)
        else:
            rooms[axis, side] = room
    size = extent.solid.size
    is_cube = size.max() < CUBE_RATIO * size.min()
    hidden = rooms * (rooms > (BLIND_SPOT if is_cube else BLUR))
    can_be_cube = extent.solid.form == BOX and size.max() < CUBE_RATIO * (size + hidden.sum(axis=1)).min()
    rooms = hidden if can_be_cube else rooms * (rooms > BLIND_SPOT)
    spare = rooms.sum(axis=1)
    if extent.solid.form == CONE or not spare.any():
        return extent.solid, not spare.any()
    wanted = np.clip((size.max() if can_be_cube else (size.sum() - size) / 2) - size, 0, spare)
    return extent.stretched(rooms * (wanted / np.maximum(spare, STEP))[:, None]), False


def _way_to_the_table(extent: Extent, axis: int, side: int, body: Body) -> float:
    """How far the back of a leaning solid must move out for its lower edge to stand there."""
    descent = -SIDES[side] * extent.solid.pose[2, axis]
    if extent.solid.form == CONE or descent < 0.2 or extent.open_sides[axis].all():
        return math.inf
    return float((-extent.solid.extreme(-Z) - body.sighting.floor) / descent)


def _room(
    extent: Extent,
    which: tuple[int, int],
    body: Body,
    others: list[Solid],
    free_space: FreeSpace,
    limit: float,
) -> tuple[float, int | None]:
    """How far a side can move out unnoticed, and which of the other solids stops it, if one does."""
    (axis, side), solid = which, extent.solid
    half = np.maximum(solid.size / 2 - INSET, 0)
    face = np.insert(np.stack(np.meshgrid(*[np.linspace(-1, 1, 7)] * 2), -1).reshape(-1, 2), axis, 0, axis=1)
    if solid.form != BOX:
        face /= np.maximum(np.linalg.norm(face, axis=1, keepdims=True), 1)
    steps = np.arange(STEP, limit + STEP / 2, STEP)
    outward = SIDES[side] * solid.pose[:3, axis]
    swept = apply(solid.pose, face * half) + (solid.size[axis] / 2 + steps)[:, None, None] * outward
    points = swept.reshape(-1, 3)
    blocked = (
        np.array(
            [
                *(other.distance(points) < -OVERLAP / 2 for other in others),
                free_space.is_empty(points, body.sighting.tolerance),
                points[:, 2] < body.sighting.floor - OVERLAP,
            ]
        )
        .reshape(-1, *swept.shape[:2])
        .sum(axis=2)
        >= 3
    )
    if not blocked.any():
        return float(steps[-1]), None
    first = int(blocked.any(axis=0).argmax())
    # What stops it within the next few steps is still the better explanation.
    stops = np.flatnonzero(blocked[: len(others), first : first + 3].any(axis=1))
    return first * STEP, int(stops[0]) if len(stops) else None
