"""One geometric type for parts, arm links, fingers and fixtures."""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from dentpick.cell import distance
from dentpick.cell.arrays import Array, kernel
from dentpick.cell.distance import BOX, CONE, CYLINDER
from dentpick.cell.transforms import Z, apply, frame_with_z, invert, rigid


@dataclass(frozen=True, eq=False)
class Solid:
    """A box, cylinder or cone with rounded edges, centred on its bounding box, its axis along z."""

    form: int
    size: Array
    edge_radius: float = 0.0
    pose: Array = field(default_factory=lambda: np.eye(4))

    @classmethod
    def box(cls, size: ArrayLike, center: ArrayLike) -> Solid:
        return cls(BOX, np.asarray(size, float), 0.0, rigid(position=center))

    @classmethod
    def capsule(cls, start: ArrayLike, end: ArrayLike, radius: float) -> Solid:
        along = np.subtract(end, start)
        size = 2 * radius + np.array([0, 0, np.linalg.norm(along)])
        return cls(CYLINDER, size, radius, rigid(frame_with_z(along), np.add(start, end) / 2))

    @property
    def center(self) -> Array:
        return self.pose[:3, 3]

    @property
    def dims(self) -> distance.Dims:
        x, y, z = self.size.tolist()
        return x / 2, y / 2, z / 2, float(self.edge_radius)

    @property
    def centroid(self) -> Array:
        return self.center - self.pose[:3, 2] * (self.size[2] / 4 if self.form == CONE else 0)

    @property
    def volume(self) -> float:
        """With sharp edges, as is `area`."""
        return float(self.size.prod()) * {BOX: 1, CYLINDER: math.pi / 4, CONE: math.pi / 12}[self.form]

    @property
    def area(self) -> float:
        x, y, z = self.size.tolist()
        if self.form == BOX:
            return 2 * (x * y + y * z + z * x)
        return math.pi * x / 2 * (x + 2 * z if self.form == CYLINDER else x / 2 + math.hypot(x / 2, z))

    def silhouette(self, direction: Array) -> float:
        """The area of its outline as seen from far off along a unit direction, with sharp edges."""
        (x, y, z), cosines = self.size.tolist(), np.abs(direction @ self.pose[:3, :3])
        if self.form == BOX:
            return float(cosines @ (y * z, z * x, x * y))
        end, side = math.pi * x * x / 4 * cosines[2], x * z * math.hypot(*cosines[:2])
        if self.form == CYLINDER:
            return float(end + side)
        if math.pi * side <= 2 * end:  # the apex lies within the base's outline
            return float(end)
        hidden = math.acos(2 * end / (math.pi * side))  # half the arc of the base that the flanks cover
        return float(end * (1 - hidden / math.pi) + side / 2 * math.sin(hidden))

    def at(self, pose: Array) -> Solid:
        return Solid(self.form, self.size, self.edge_radius, pose)

    def moved(self, T: Array) -> Solid:
        return self.at(T @ self.pose)

    def distance_and_normal(self, points: Array) -> tuple[Array, Array]:
        return distance.distances(self.form, self.dims, self.pose, np.ascontiguousarray(points, float))

    def distance(self, points: Array) -> Array:
        """Signed: negative inside."""
        return distance.signed_distances(self.form, self.dims, self.pose, np.ascontiguousarray(points, float))

    def extreme(self, direction: Array) -> float:
        """The largest coordinate of any of its points along a unit direction."""
        x, y, z = (direction @ self.pose[:3, :3]).tolist()
        return float(self.center @ direction) + distance.reach_along(self.form, self.dims, x, y, z)

    def trace(self, starts: Array, directions: Array, limit: float) -> Array:
        """How far each ray runs to the surface; infinite for a miss."""
        local = apply(invert(self.pose), starts)
        return distance.traces(self.form, self.dims, local, directions @ self.pose[:3, :3], limit)

    def underside(self) -> Array:
        """The normal of the surface below its centroid: straight down, if it rests on that surface."""
        start, up = self.centroid - self.size.sum() * Z, Z[None]
        run = self.trace(start[None], up, 2 * self.size.sum())
        return np.asarray(self.distance_and_normal(start + run[:, None] * up)[1][0])

    def outline(self) -> Array:
        """The (radius, z) corners of a round solid's section, from the bottom up."""
        radius, _, half_height, _ = self.dims
        shoulder = [(radius, half_height)] if self.form == CYLINDER else []
        return np.array([(0, -half_height), (radius, -half_height), *shoulder, (0, half_height)])

    def surface(self, spacing: float) -> tuple[Array, Array]:
        """Points all over the surface, edges included, about `spacing` apart, and their normals."""
        sharp = (
            _box_points(self.size, spacing) if self.form == BOX else _revolved_points(self.outline(), spacing)
        )
        points = apply(self.pose, sharp)
        signed, normals = self.distance_and_normal(points)
        return points - signed[:, None] * normals, normals


def _box_points(size: Array, spacing: float) -> Array:
    return _unit_box_points(*np.ceil(size / spacing).astype(int).tolist()) * size


@lru_cache(maxsize=64)
def _unit_box_points(*counts: int) -> Array:
    faces = []
    for axis in range(3):
        shape = np.add(counts, 1)
        shape[axis] = 2
        faces.append(np.indices(tuple(shape)).reshape(3, -1).T / (shape - 1))
    return np.ascontiguousarray(np.concatenate(faces) - 0.5)


@kernel
def _revolved_points(outline: Array, spacing: float) -> Array:
    rings = []
    for k in range(len(outline) - 1):
        outward, upward = outline[k + 1, 0] - outline[k, 0], outline[k + 1, 1] - outline[k, 1]
        steps = math.ceil(math.hypot(outward, upward) / spacing)
        for step in range(int(k > 0), steps + 1):
            radius, height = outline[k, 0] + outward * step / steps, outline[k, 1] + upward * step / steps
            rings.append((radius, height, 2 * math.ceil(math.pi * radius / spacing + 1e-9)))
    points, row = np.empty((sum([count for _, _, count in rings]), 3)), 0
    for radius, height, count in rings:
        turn = complex(math.cos(math.tau / count), math.sin(math.tau / count))
        place = complex(radius)
        for _ in range(count):
            points[row, 0], points[row, 1], points[row, 2] = place.real, place.imag, height
            place, row = place * turn, row + 1
    return points
