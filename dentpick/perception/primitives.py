"""Which box, cylinder or cone stands where a cluster of points is."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX, CONE, CYLINDER
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, invert, rigid, rotation, unit
from dentpick.perception.refine import EVERYTHING, UPRIGHT, narrowing, refine
from dentpick.perception.robust import some, spread

ROUGH_POINTS, FINE_POINTS = 300, 2000
BEYOND_RIVALRY = 0.95  # no other shape explains this share of a part's points
BULK_COST = 0.3
FIRST_EDGE_RADIUS = 0.0008
YAWS = np.linspace(0, math.pi, 60, endpoint=False)
HEADINGS = np.array([np.cos(YAWS), np.sin(YAWS)])
WELL_SEEN = 0.25  # cosine of incidence above which a face returns enough points to be fitted
FAINTLY_SEEN = 0.14


@dataclass(frozen=True)
class Sighting:
    """How a cluster was seen, in the table frame."""

    sensor: Array
    floor: float  # the table's height under it
    pitch: float
    noise: float


def fit_primitive(points: Array, sighting: Sighting) -> Solid:
    few, many = some(points, ROUGH_POINTS), some(points, FINE_POINTS)
    close = max(4 * sighting.noise, 0.0006)
    rivals: list[tuple[float, Solid]] = []
    for guess in _upright_guesses(few, sighting.floor):
        solid = refine(guess, few, UPRIGHT, narrowing(max(0.008, 2 * close), close, 5))
        misfit = np.minimum(np.abs(solid.distance(few)), close)
        # From above, a box explains a disc's points as well as a cylinder does, but it leaves corners bare.
        bulk = math.log(solid.silhouette(unit(sighting.sensor - solid.center)))
        rivals.append((misfit.mean() / close + BULK_COST * bulk, solid))
        if (misfit < close).mean() > BEYOND_RIVALRY and close < 0.001:
            break
    best = min(rivals, key=lambda rival: rival[0])[1]
    for _ in range(2):
        tolerance = max(4.5 * spread(best.distance(few)), 0.00015)
        best = refine(best, many, EVERYTHING, [tolerance] * 2)
    if best.form == BOX:
        best = _squared_to_outline(best, points, tolerance, sighting)
    return _close_unseen_sides(best, points, tolerance, sighting)


def bounding_box(points: Array, floor: float) -> Solid:
    """The upright box of least footprint around the points, down to the table."""
    along = points[:, :2] @ HEADINGS
    low, high = along.min(axis=0), along.max(axis=0)
    quarter = len(YAWS) // 2
    best = int(((high - low)[:quarter] * (high - low)[quarter:]).argmin())
    low, high = np.append(low[best::quarter], floor), np.append(high[best::quarter], points[:, 2].max())
    turn = rotation(Z, YAWS[best])
    return Solid(BOX, np.maximum(high - low, 0.002), 0.0, rigid(turn, turn @ (low + high) / 2))


def _upright_guesses(points: Array, floor: float) -> Iterator[Solid]:
    """The likeliest first."""
    top = float(np.sort(points[:, 2])[int(0.9 * len(points))])
    lid = points[points[:, 2] > top - 0.002]
    has_lid = len(lid) > 0.25 * len(points)
    if not has_lid:
        yield from _cone_guess(points, floor)
    box = bounding_box(np.minimum(lid if has_lid else points, (math.inf, math.inf, top)), floor)
    diameter = box.size[:2].max()
    flat_topped = [
        Solid(BOX, box.size, FIRST_EDGE_RADIUS, box.pose),
        Solid(CYLINDER, np.array([diameter, diameter, box.size[2]]), FIRST_EDGE_RADIUS, box.pose),
    ]
    across = apply(invert(box.pose), lid)[:, :2] / (box.size[:2] / 2)
    has_corners = ((across**2).sum(axis=1) > 1.2).mean() > 0.04  # an eighth of a rectangle lies that far out
    yield from flat_topped if has_corners else flat_topped[::-1]
    if has_lid:
        yield from _cone_guess(points, floor)


def _cone_guess(points: Array, floor: float) -> Iterator[Solid]:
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


def _squared_to_outline(box: Solid, points: Array, tolerance: float, sighting: Sighting) -> Solid:
    """From overhead no side gives points to fit, and only the top's outline tells how a box is turned."""
    sensor = apply(invert(box.pose), sighting.sensor)
    if (np.abs(sensor[:2]) - box.size[:2] / 2).max() > FAINTLY_SEEN * math.sqrt(sensor @ sensor):
        return box
    local = apply(invert(box.pose), points)
    near_rim = (box.size[:2] / 2 - np.abs(local[:, :2])).min(axis=1) < 0.08 * box.size[:2].max()
    rim = local[near_rim & (local[:, 2] > box.size[2] / 2 - box.edge_radius - tolerance), :2]
    if len(rim) < 20:
        return box
    turns = rotation(Z, np.radians(np.linspace(-4, 4, 81)))
    spans = np.sort(rim @ turns[:, :2, :2], axis=1)
    return box.at(box.pose @ rigid(turns[(spans[:, -3] - spans[:, 2]).sum(axis=1).argmin()]))


def _close_unseen_sides(solid: Solid, points: Array, tolerance: float, sighting: Sighting) -> Solid:
    """A fit says nothing of faces turned away: the base is on the table, and sides end with the points."""
    low, high = -solid.size / 2, solid.size / 2
    low[2] = min((sighting.floor - solid.center[2]) / solid.pose[2, 2], high[2] - 0.002)
    if solid.form == CONE:
        high[:2] *= (high[2] - low[2]) / solid.size[2]
        low[:2] = -high[:2]
    if solid.form == BOX:
        local, sensor = (apply(invert(solid.pose), each) for each in (points, sighting.sensor))
        for axis in range(2):
            low[axis], high[axis] = (
                s * _side_position(solid, local, sensor, axis, s, tolerance, sighting) for s in (-1, 1)
            )
    size = np.maximum(high - low, 0.002)
    return Solid(
        solid.form,
        size,
        min(solid.edge_radius, size.min() / 6),
        solid.pose @ rigid(position=(low + high) / 2),
    )


def _side_position(
    box: Solid, local: Array, sensor: Array, axis: int, side: int, tolerance: float, sighting: Sighting
) -> float:
    """How far out one side of a box is: by its own points if it has enough, else by where the top ends."""
    half, outward = box.size / 2, side * local[:, axis]
    on_top = local[:, 2] > half[2] - box.edge_radius - min(tolerance, 0.001)
    facing = (side * sensor[axis] - half[axis]) / math.sqrt(sensor @ sensor)
    own = np.count_nonzero(
        ~on_top
        & (np.abs(outward - half[axis]) < tolerance)
        & (np.abs(local[:, 1 - axis]) < half[1 - axis] - 0.003)
    )
    expected = box.size[2] * box.size[1 - axis] * facing / sighting.pitch**2
    if on_top.sum() < 20 or (
        facing > 0
        and own > (15 if facing > WELL_SEEN else max(15, (0.08 if facing > FAINTLY_SEEN else 0.5) * expected))
    ):
        return float(half[axis])
    # Erring inwards is safe: a side placed too far out would make all its points look sunken.
    hidden_by_rounding = (
        box.edge_radius * (1 - math.sqrt(1 - min(facing - 0.2, 0) ** 2)) if facing > -0.8 else 0.0
    )
    return float(np.sort(outward[on_top])[-3]) + hidden_by_rounding
