"""A solid whose surface is a mesh."""

from dataclasses import dataclass, replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX
from dentpick.cell.model import Model
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, invert, rigid, rotation, unit
from dentpick.cell.triangles import cast, nearest

YAWS = rotation(Z, np.radians(np.arange(90)))


@dataclass(frozen=True, eq=False, kw_only=True)
class MeshSolid(Solid):
    """Its fields and `dims` describe its bounding box; its methods answer for the mesh itself.

    The mesh may be stretched by a few per cent, and distances are then as far out.
    """

    model: Model
    T_box_model: Array

    @classmethod
    def of(cls, model: Model, T: Array | None = None, axes: Array | None = None) -> MeshSolid:
        """The model where the affine transform T puts it, in a box whose sides run along `axes`."""
        T, axes = np.eye(4) if T is None else T, np.eye(3) if axes is None else axes
        along = apply(T, model.corners) @ axes
        pose = rigid(axes, axes @ (along.min(axis=0) + along.max(axis=0)) / 2)
        return cls(BOX, np.ptp(along, axis=0), 0.0, pose, model=model, T_box_model=invert(pose) @ T)

    @property
    def model_pose(self) -> Array:
        return self.pose @ self.T_box_model

    @property
    def corners(self) -> Array:
        """Those of its convex hull."""
        return apply(self.model_pose, self.model.corners)

    @property
    def centroid(self) -> Array:
        return apply(self.model_pose, self.model.centroid)

    @property
    def volume(self) -> float:
        return float(self.model.mesh.volume * np.linalg.det(self.T_box_model))

    @property
    def area(self) -> float:
        return float(self.model.mesh.area)

    def at(self, pose: Array) -> MeshSolid:
        return replace(self, pose=pose)

    def upright(self) -> MeshSolid:
        """The same body, in the upright box of least footprint with its longest side first."""
        sides = np.ptp(self.corners @ YAWS, axis=1)
        best = int(sides.prod(axis=1).argmin())
        axes = YAWS[best] @ rotation(Z, np.pi / 2 * (sides[best, 1] > sides[best, 0]))
        return MeshSolid.of(self.model, self.model_pose, axes)

    def to_model(self, points: Array) -> Array:
        return apply(np.linalg.inv(self.model_pose), points)

    def distance_and_normal(self, points: Array) -> tuple[Array, Array]:
        signed, gradients, _ = nearest(self.model.tree, self.to_model(points))
        return signed, self._from_model(gradients)

    def distance(self, points: Array) -> Array:
        return nearest(self.model.tree, self.to_model(points))[0]

    def extreme(self, direction: Array) -> float:
        return float((self.corners @ direction).max())

    def underside(self) -> Array:
        """That of its convex hull, on which it rests."""
        planes = self.model.hull_planes
        normals, gaps = self._from_model(planes[:, :3]), -planes @ np.append(self.model.centroid, 1)
        return np.asarray(normals[(-normals[:, 2] / gaps).argmax()])

    def trace(self, starts: Array, directions: Array, limit: float) -> Array:
        return self.hits(starts, directions, limit)[0]

    def hits(self, starts: Array, directions: Array, limit: float) -> tuple[Array, Array]:
        """As `trace`, with the surface's normal at each hit."""
        turned = directions @ np.linalg.inv(self.model_pose[:3, :3]).T
        runs, normals = cast(self.model.tree, self.to_model(starts), turned, limit)
        normals[np.isfinite(runs)] = self._from_model(normals[np.isfinite(runs)])
        return runs, normals

    def surface(self, spacing: float) -> tuple[Array, Array]:
        points, normals = self.model.samples(spacing)
        return apply(self.model_pose, points), self._from_model(normals)

    def _from_model(self, normals: Array) -> Array:
        return unit(normals @ np.linalg.inv(self.model_pose[:3, :3]))
