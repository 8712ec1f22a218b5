"""Where a fitted solid ends on the sides that gave it no points."""

import math
from dataclasses import dataclass, field

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX, CONE, CYLINDER
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, invert, rigid, rotation, unit
from dentpick.perception.separation.sighting import Sighting

SIDES = np.array([-1, 1])
# Cosines of incidence: a face gives its first few points, enough to fit, and a sharp outline.
FAINTLY_SEEN, WELL_SEEN, SQUARELY_SEEN = 0.14, 0.25, 0.45
FEWEST_POINTS = 15
MARGIN = 0.003  # of a face, within which points may be its neighbour's
TURNS = np.radians(np.linspace(-4, 4, 81))
LEVEL = 0.97  # cosine within which a face is taken to rest on what is under it
THINNEST = 0.002
SECTORS = 16

Closed = tuple[Solid, Array, Array]  # how far each side reaches from its centre, and which sides are open


@dataclass(frozen=True, eq=False)
class Extent:
    """A solid that reaches as far as its points do. It may go farther on its open sides."""

    solid: Solid
    open_sides: Array = field(default_factory=lambda: np.zeros((3, 2), bool))  # each axis's low and high

    @property
    def shows_one_face(self) -> bool:
        return self.solid.form == BOX and self.open_sides.sum() >= 5

    def stretched(self, by: Array | float) -> Solid:
        return _with_sides(self.solid, self.solid.size[:, None] / 2 + by * self.open_sides)

    def open_side_towards(self, direction: Array) -> tuple[int, int] | None:
        """The axis and the side."""
        cosines = direction @ self.solid.pose[:3, :3]
        axis = int(np.abs(cosines).argmax())
        side = int(cosines[axis] > 0)
        return (axis, side) if abs(cosines[axis]) > LEVEL and self.open_sides[axis, side] else None

    def side_height(self, axis: int, side: int) -> float:
        return float(self.solid.center[2] + (side - 0.5) * self.solid.size[axis] * self.solid.pose[2, axis])

    def closed(self, axis: int, side: int, farther: float) -> Extent:
        moved = np.zeros((3, 2), bool)
        moved[axis, side] = True
        return Extent(
            _with_sides(self.solid, self.solid.size[:, None] / 2 + farther * moved), self.open_sides & ~moved
        )

    def standing_on(self, floor: float) -> Solid:
        under = self.open_side_towards(-Z)
        return self.closed(*under, -self.solid.extreme(-Z) - floor).solid if under else self.solid


def close_sides(solid: Solid, points: Array, tolerance: float, sighting: Sighting) -> Extent:
    """A fit says nothing of faces turned away or hidden: those end where their neighbours' points do."""
    T_solid_table, half = invert(solid.pose), solid.size / 2
    local, sensor = apply(T_solid_table, points), apply(T_solid_table, sighting.sensor)
    facing = (np.outer(sensor, SIDES) - half[:, None]) / math.sqrt(sensor @ sensor)
    local = np.asfortranarray(local)  # NumPy is slow at rows of three
    heights = local * np.sign(sensor) - half  # above the faces nearest the sensor
    close = _close_box if solid.form == BOX else _close_round
    solid, reaches, open_sides = close(solid, local, heights, facing, tolerance, sighting)
    reaches = np.where(open_sides, np.maximum(reaches, THINNEST - reaches[:, ::-1]), reaches)
    return Extent(_with_sides(solid, reaches), open_sides)


def to_its_rim(solid: Solid, points: Array, sighting: Sighting) -> Solid:
    """A cylinder seen end on gives too few points on its side to fit, but its end's outline is sharp."""
    if (
        solid.form != CYLINDER
        or abs(facing := unit(sighting.sensor - solid.center) @ solid.pose[:3, 2]) < LEVEL
    ):
        return solid
    x, y, z = apply(invert(solid.pose), points).T
    on_end = np.abs(z * np.sign(facing) - solid.size[2] / 2) < solid.edge_radius + sighting.tolerance
    sectors = (np.arctan2(y[on_end], x[on_end]) % math.tau / math.tau * SECTORS).astype(int) % SECTORS
    radial, counts = np.hypot(x[on_end], y[on_end]), np.bincount(sectors, minlength=SECTORS)
    if counts.min() < 2:
        return solid
    reaches = radial[np.lexsort((radial, sectors))[counts.cumsum() - 2]]  # the farthest may be a flying pixel
    bearings = (np.arange(SECTORS) + 0.5) * math.tau / SECTORS
    terms = np.column_stack([np.cos(bearings), np.sin(bearings), np.ones(SECTORS)])
    circle = np.linalg.lstsq(terms, reaches)[0]
    if np.abs(terms @ circle - reaches).max() > sighting.pitch:  # some of it is hidden, or missing
        return solid
    size = np.array([2 * circle[2], 2 * circle[2], solid.size[2]])
    return Solid(CYLINDER, size, solid.edge_radius, solid.pose @ rigid(position=(*circle[:2], 0)))


def _close_box(
    box: Solid, local: Array, heights: Array, facing: Array, tolerance: float, sighting: Sighting
) -> Closed:
    half, nearest = box.size / 2, facing.max(axis=1)
    skin = box.edge_radius + min(tolerance, max(0.001, 2 * sighting.noise))
    on_face = (heights > -skin) & (heights < tolerance)
    inner = np.abs(local) < half - MARGIN
    is_fitted = np.zeros(3, bool)
    for axis in range(3):
        own = np.count_nonzero(
            (np.abs(heights[:, axis]) < tolerance) & inner[:, axis - 1] & inner[:, axis - 2]
        )
        # A few flying pixels can pass for a face that is nearly edge on.
        share = 0.0 if nearest[axis] > WELL_SEEN else 0.08 if nearest[axis] > FAINTLY_SEEN else 0.5
        expected = box.size[axis - 1] * box.size[axis - 2] * nearest[axis] / sighting.pitch**2
        is_fitted[axis] = nearest[axis] > 0 and own > max(FEWEST_POINTS, share * expected)
    if is_fitted.sum() == 1:
        axis = int(is_fitted.argmax())
        turn = _turn_of_outline(local[on_face[:, axis]], half, axis)
        box, local = box.at(box.pose @ rigid(turn)), local @ turn
    open_sides = ~(is_fitted[:, None] & (facing > 0))
    reaches = np.repeat(half[:, None], 2, axis=1)
    for axis in range(3):
        others = [k for k in range(3) if k != axis and is_fitted[k]]
        # Flying pixels trail far along a steep face, so it bears witness only if no other can.
        witnesses = [k for k in others if nearest[k] > SQUARELY_SEEN] or others
        along = local[:, axis][np.logical_or.reduce(on_face.T[witnesses])]
        for side in np.flatnonzero(open_sides[axis]) if len(along) > FEWEST_POINTS else ():
            reaches[axis, side] = _end(SIDES[side] * along, box, facing[axis, side])
    return box, reaches, open_sides


def _close_round(
    solid: Solid, local: Array, heights: Array, facing: Array, tolerance: float, sighting: Sighting
) -> Closed:
    radius, _, half_height, _ = solid.dims
    radial, along = np.sqrt(local[:, 0] ** 2 + local[:, 1] ** 2), local[:, 2]
    flank = radius * (0.5 - along / (2 * half_height)) if solid.form == CONE else radius
    on_end = np.count_nonzero((np.abs(heights[:, 2]) < tolerance) & (radial < radius - MARGIN))
    open_sides = np.zeros((3, 2), bool)
    open_sides[2] = (facing[2] < FAINTLY_SEEN) | (on_end <= FEWEST_POINTS)
    open_sides[2, 1] &= solid.form != CONE
    reaches = np.repeat(solid.size[:, None] / 2, 2, axis=1)
    along = along[np.abs(radial - flank) < tolerance]
    if solid.form == CONE and solid.pose[2, 2] > LEVEL and len(along):
        # Drawn on downwards, its flank cuts a thin line of points out of whatever it stands on.
        strips = ((along.max() - along) / MARGIN).astype(int)
        counts = np.bincount(strips)
        along = along[strips <= np.flatnonzero(counts > 0.3 * counts.max())[-1]]
    for side in np.flatnonzero(open_sides[2]) if len(along) > FEWEST_POINTS else ():
        reaches[2, side] = _end(SIDES[side] * along, solid, facing[2, side])
    return solid, reaches, open_sides


def _end(outward: Array, solid: Solid, facing: float) -> float:
    """Erring inwards is safe: a side placed too far out would make all its points look sunken."""
    hidden_by_rounding = 1 - math.sqrt(1 - min(facing - 0.2, 0) ** 2) if facing > -0.8 else 0.0
    if solid.form == CONE and facing < 0:  # a sharp rim's rounding takes more off
        hidden_by_rounding = 1.0
    return float(np.partition(outward, -3)[-3]) + solid.edge_radius * hidden_by_rounding


def _turn_of_outline(face: Array, half: Array, axis: int) -> Array:
    """When a box shows one face, only that face's outline tells how it is turned."""
    across = [axis - 1, axis - 2]
    rim = face[(half[across] - np.abs(face[:, across])).min(axis=1) < 0.16 * half[across].max()]
    if len(rim) <= FEWEST_POINTS:
        return np.eye(3)
    turns = rotation(np.eye(3)[axis], TURNS)
    spans = np.sort(rim @ turns[:, :, across], axis=1)
    return np.asarray(turns[(spans[:, -3] - spans[:, 2]).sum(axis=1).argmin()])


def _with_sides(solid: Solid, reaches: Array) -> Solid:
    """`reaches` says how far each side lies from the present centre. A cone keeps its slope."""
    size = np.maximum(reaches.sum(axis=1), THINNEST)
    if solid.form == CONE:
        size[:2] *= size[2] / solid.size[2]
    pose = solid.pose @ rigid(position=reaches @ SIDES / 2)
    return Solid(solid.form, size, min(solid.edge_radius, size.min() / 6), pose)
