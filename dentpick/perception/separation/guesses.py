"""Rough solids around a body's points, for a fit to start from."""

import math
from collections.abc import Iterator

import numpy as np
import scipy

from dentpick.cell.arrays import Array, summing
from dentpick.cell.distance import BOX, CONE, CYLINDER
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, frame_with_z, invert, rigid, unit
from dentpick.perception.planes import plane_frame
from dentpick.perception.robust import share
from dentpick.perception.separation.sighting import Sighting

FIRST_EDGE_RADIUS = 0.0008
COSINES, SINES = (f(np.linspace(0, math.pi, 60, endpoint=False)) for f in (np.cos, np.sin))
ALIGNED, SQUARE = 0.985, 0.12  # cosines between normals that count as parallel, and as at right angles
CONE_SLOPES = (0.15, 0.85)  # sines of the half angle
AXES_TRIED = 60
FEWEST_VOTES, FEWEST_CORNERS = 12, 7
LEAST_DEPTH = 0.01  # given to a solid of which only one face shows


def bounding_box(points: Array, floor: float) -> Solid:
    """The upright box of least footprint around the points, down to the table."""
    size, pose = _least_box(np.ascontiguousarray(points), floor)
    return Solid(BOX, size, 0.0, pose)


@summing
def _least_box(points: Array, floor: float) -> tuple[Array, Array]:
    low, high, top = np.full(len(COSINES), np.inf), np.full(len(COSINES), -np.inf), -np.inf
    for i in range(len(points)):
        x, y, top = points[i, 0], points[i, 1], max(top, points[i, 2])
        for k in range(len(COSINES)):
            along = COSINES[k] * x + SINES[k] * y
            low[k], high[k] = min(low[k], along), max(high[k], along)
    spans, quarter, a = high - low, len(COSINES) // 2, 0
    for k in range(quarter):
        a = k if spans[k] * spans[k + quarter] < spans[a] * spans[a + quarter] else a
    cos, sin, b = COSINES[a], SINES[a], a + quarter
    u, v, z = (low[a] + high[a]) / 2, (low[b] + high[b]) / 2, (floor + top) / 2
    rows = (
        (cos, -sin, 0.0, cos * u - sin * v),
        (sin, cos, 0.0, sin * u + cos * v),
        (0.0, 0.0, 1.0, z),
        (0.0, 0.0, 0.0, 1.0),
    )
    return np.maximum(np.array((spans[a], spans[b], top - floor)), 0.002), np.array(rows)


def upright_guesses(points: Array, floor: float) -> Iterator[Solid]:
    """The likeliest first."""
    top = float(np.sort(points[:, 2])[int(0.9 * len(points))])
    lid = points.compress(points[:, 2] > top - 0.002, axis=0)
    has_lid = len(lid) > 0.25 * len(points)
    if not has_lid:
        yield from _upright_cone(points, floor)
    box = bounding_box(np.minimum(lid if has_lid else points, (math.inf, math.inf, top)), floor)
    diameter = box.size[:2].max()
    flat_topped = [
        Solid(BOX, box.size, FIRST_EDGE_RADIUS, box.pose),
        Solid(CYLINDER, np.array([diameter, diameter, box.size[2]]), FIRST_EDGE_RADIUS, box.pose),
    ]
    x, y, _ = (apply(invert(box.pose), lid) / (box.size / 2)).T
    has_corners = share(x * x + y * y > 1.2) > 0.04  # an eighth of a rectangle lies that far out
    yield from flat_topped if has_corners else flat_topped[::-1]
    if has_lid:
        yield from _upright_cone(points, floor)


def _upright_cone(points: Array, floor: float) -> Iterator[Solid]:
    """On an upright cone the squared radius is quadratic in height, so linear in these terms."""
    middle = np.append(points[:, :2].mean(axis=0), floor)
    x, y, z = (points - middle).T
    a, b, constant, linear, _ = np.linalg.lstsq(
        np.column_stack([2 * x, 2 * y, z**0, z, z * z]), x * x + y * y
    )[0]
    radius_squared = constant + a * a + b * b
    if radius_squared > 0 and linear < 0:
        radius, height = math.sqrt(radius_squared), min(-2 * radius_squared / linear, 3 * z.max())
        pose = rigid(position=middle + np.array([a, b, height / 2]))
        yield Solid(CONE, np.array([2 * radius, 2 * radius, height]), FIRST_EDGE_RADIUS, pose)


def oriented_guesses(points: Array, normals: Array) -> Iterator[Solid]:
    """A box, a cylinder and a cone at any angle, from how the normals are spread."""
    face = _commonest(normals)
    yield _box(points, normals, face)
    a, b, c = normals[np.random.default_rng(0).integers(len(normals), size=(3, AXES_TRIED))]
    with np.errstate(invalid="ignore"):
        across_two, across_three = unit(np.cross(a, b)), unit(np.cross(b - a, c - a))
    yield _cylinder(points, normals, np.vstack([face, across_two]))
    yield from _cone(points, normals, across_three, a)
    # A cone on its side has one more normal, along the line where it touches the table.
    with np.errstate(invalid="ignore"):
        yield from _cone(points, normals, unit(np.cross(a + Z, b + Z)), a, known=-Z)


def level_box_guesses(points: Array, normals: Array) -> Iterator[Solid]:
    """A box that stands level, as most do, however ragged the part of it that shows."""
    sides = normals[np.abs(normals[:, 2]) < 2 * SQUARE]
    if len(sides) >= FEWEST_VOTES:
        yield _around(BOX, points, frame_with_z(unit(_commonest(sides) * (1, 1, 0)), Z))


def _commonest(normals: Array) -> Array:
    alike = normals @ normals[:: len(normals) // AXES_TRIED + 1].T > ALIGNED
    return unit(normals[alike[:, alike.sum(axis=0).argmax()]].mean(axis=0))


def _box(points: Array, normals: Array, face: Array) -> Solid:
    sides = normals[np.abs(normals @ face) < SQUARE]
    if len(sides) >= FEWEST_VOTES:
        return _around(BOX, points, frame_with_z(face, _commonest(sides)))
    axes = frame_with_z(face)
    return _around(BOX, points, axes @ bounding_box(points @ axes, 0.0).pose[:3, :3])


def _around(form: int, points: Array, axes: Array) -> Solid:
    """The solid that just holds the points, along the axes."""
    local = np.sort(points @ axes, axis=0)
    low, high = local[1], local[-2]
    low[2] = min(low[2], high[2] - LEAST_DEPTH)
    size = np.maximum(high - low, 0.002)
    if form == CYLINDER:
        size[:2] = size[:2].max()
    return Solid(form, size, FIRST_EDGE_RADIUS, rigid(axes, axes @ (low + high) / 2))


def _cylinder(points: Array, normals: Array, axes_tried: Array) -> Solid:
    """Its normals are at right angles to its axis, or along it."""
    cosines = np.abs(normals @ axes_tried.T)
    best = ((cosines < SQUARE) | (cosines > ALIGNED)).sum(axis=0).argmax()
    axes, side = frame_with_z(axes_tried[best]), cosines[:, best] < SQUARE
    solid = _around(CYLINDER, points, axes)
    if side.sum() < FEWEST_VOTES:
        return solid
    # Each point is one radius along its normal from the axis.
    flat, outward = points[side] @ axes[:, :2], normals[side] @ axes[:, :2]
    leaning = outward - outward.mean(axis=0)
    radius = (leaning * flat).sum() / ((leaning * leaning).sum() + 1e-9)
    if not 0.2 < radius / solid.size[0] < 2:
        return solid
    center = np.append(np.median(flat - radius * outward, axis=0), solid.center @ axes[:, 2])
    size = np.array([2 * radius, 2 * radius, solid.size[2]])
    return Solid(CYLINDER, size, FIRST_EDGE_RADIUS, rigid(axes, axes @ center))


def _cone(
    points: Array, normals: Array, axes_tried: Array, through: Array, known: Array | None = None
) -> Iterator[Solid]:
    """Its normals make one angle with its axis, and its tangent planes all hold its apex."""
    slopes = (axes_tried * through).sum(axis=1)
    on_flank = np.abs(normals @ axes_tried.T - slopes) < SQUARE / 3
    on_flank &= (np.abs(slopes) > CONE_SLOPES[0]) & (np.abs(slopes) < CONE_SLOPES[1])
    # A flat base would lend its votes to any circle of normals that passes through it.
    votes = (normals @ normals.T > ALIGNED).sum(axis=1) ** (-1.0 if known is None else -0.5) @ on_flank
    flank = on_flank[:, votes.argmax()]
    if flank.sum() < FEWEST_VOTES:
        return
    points, normals = points[flank], normals[flank]
    around = normals - (normals.mean(axis=0) if known is None else known)
    axis = np.linalg.eigh(around.T @ around)[1][:, 0]
    slope = float(normals.mean(axis=0) @ axis)
    axis, slope = axis * np.sign(slope), min(abs(slope), CONE_SLOPES[1])
    apex = np.linalg.lstsq(normals, (normals * points).sum(axis=1))[0]
    height = float(((apex - points) @ axis).max())
    if 0.004 < height < 4 * np.ptp(points, axis=0).max() and slope > CONE_SLOPES[0] / 2:
        diameter = 2 * height * slope / math.sqrt(1 - slope * slope)
        pose = rigid(frame_with_z(axis), apex - axis * height / 2)
        yield Solid(CONE, np.array([diameter, diameter, height]), FIRST_EDGE_RADIUS, pose)


def disc_guesses(points: Array, normals: Array, sighting: Sighting) -> Iterator[Solid]:
    """A cylinder and a lying cone behind a round face, of which little else may show."""
    facing = normals @ _commonest(normals) > ALIGNED
    if facing.sum() < FEWEST_VOTES:
        return
    center, axes = plane_frame(points[facing], sighting.sensor)
    local = (points - center) @ axes
    level = np.median(local[facing, 2])
    disc = _enclosing_circle(local[np.abs(local[:, 2] - level) < sighting.tolerance, :2], sighting.pitch)
    if disc is None:
        return
    middle, diameter = center + axes @ np.append(disc[0], level), 2 * disc[1]
    depth = max(level - local[:, 2].min(), LEAST_DEPTH)
    pose = rigid(axes, middle - axes[:, 2] * depth / 2)
    yield Solid(CYLINDER, np.array([diameter, diameter, depth]), FIRST_EDGE_RADIUS, pose)
    if CONE_SLOPES[0] < axes[2, 2] < CONE_SLOPES[1]:  # its base leans back by its half angle
        height = diameter / 2 / math.tan(math.asin(axes[2, 2]))
        pose = rigid(frame_with_z(-axes[:, 2]), middle - axes[:, 2] * height / 2)
        yield Solid(CONE, np.array([diameter, diameter, height]), FIRST_EDGE_RADIUS, pose)


def _enclosing_circle(flat: Array, pitch: float) -> tuple[Array, float] | None:
    """The centre and radius that most corners of the hull agree on. What hides an arc leaves few corners."""
    if len(flat) < FEWEST_VOTES:
        return None
    corners = flat[scipy.spatial.ConvexHull(flat, qhull_options="QJ").vertices]
    terms, squares = np.column_stack([2 * corners, np.ones(len(corners))]), (corners**2).sum(axis=1)
    triples = np.random.default_rng(0).integers(len(corners), size=(AXES_TRIED, 3))
    circles = (np.linalg.pinv(terms[triples]) @ squares[triples, None])[..., 0]
    radii = np.sqrt(np.abs(circles[:, 2] + (circles[:, :2] ** 2).sum(axis=1)))
    off = (np.linalg.norm(corners[:, None] - circles[:, :2], axis=2) - radii) / pitch
    on_circle = np.abs(off[:, ((np.abs(off) < 1) - 2 * (off > 2)).sum(axis=0).argmax()]) < 1
    *center, constant = np.linalg.lstsq(terms[on_circle], squares[on_circle])[0]
    radius = math.sqrt(abs(constant + np.dot(center, center))) + pitch / 4
    is_round = on_circle.sum() >= FEWEST_CORNERS and radius < np.ptp(flat, axis=0).max()
    return (np.array(center), radius) if is_round else None
