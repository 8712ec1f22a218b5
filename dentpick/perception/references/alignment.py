"""Fitting a reference's pose and size closely."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, invert, rigid, unit
from dentpick.perception.references.reference import Reference
from dentpick.perception.references.sightlines import Sightlines

LARGEST_STRETCH = 0.15
DAMPING, NOMINAL_PULL, TABLE_PULL = 0.3, 0.3, 30.0  # as so many points
SETTLED = 0.00005
BORDER = 0.0003
EDGE_LOSS = 0.3  # how far a rounded edge lies inside the sharp one, in radii


@dataclass(frozen=True, eq=False)
class Placement:
    """A reference in the table frame, stretched along the sides of its box."""

    reference: Reference
    pose: Array  # of the box
    growth: Array = field(default_factory=lambda: np.zeros(3))  # of each side, in metres

    @cached_property
    def solid(self) -> MeshSolid:
        nominal = self.reference.nominal
        stretch = np.diag([*(1 + self.growth / nominal.size), 1])
        return MeshSolid(
            nominal.form,
            nominal.size + self.growth,
            self.reference.config.edge_radius,
            self.pose,
            model=nominal.model,
            T_box_model=stretch @ nominal.T_box_model,
        )

    @property
    def box(self) -> Solid:
        """It holds the whole part, a good scan's unseen sides too."""
        solid, scan = self.solid, self.reference.scan
        if scan is None:
            return Solid(solid.form, solid.size, 0.0, solid.pose)
        center = apply(solid.model_pose, scan.box.center)
        return Solid(solid.form, scan.box.size + self.growth, 0.0, rigid(self.pose[:3, :3], center))

    @property
    def lowest(self) -> Array:
        """The point on which it stands."""
        if self.reference.scan:
            return apply(self.box.pose, np.array([0, 0, -self.box.size[2] / 2]))
        corners = self.solid.corners
        return np.asarray(corners[corners[:, 2].argmin()])

    @property
    def size_error(self) -> float:
        return float(np.abs(self.growth).max())

    @property
    def is_right_size(self) -> bool:
        return self.size_error <= self.reference.config.size_tolerance

    def is_known(self, points: Array, signed: Array, normals: Array) -> Array:
        """False for points at or beyond where an open surface ends."""
        solid, margin = self.solid, self.reference.scan.pitch if self.reference.scan else BORDER
        if solid.model.is_closed:
            return np.ones(len(points), bool)
        return (
            solid.model.border_distance(solid.to_model(points - signed[:, None] * normals), margin) >= margin
        )


def aligned(
    placement: Placement,
    points: Array,
    rays: Sightlines,
    tolerances: list[float],
    floor: float | None,
    may_grow: bool,
) -> Placement:
    """One robust Gauss–Newton step for each tolerance. With a floor, the part stands on it.

    Points pull the surface to them. Rays that run through it push it aside, which fixes the far sides.
    """
    play = EDGE_LOSS * placement.reference.config.edge_radius
    moved = np.inf
    for tolerance in tolerances:
        if moved < SETTLED and tolerance != tolerances[-1]:
            continue
        solid = placement.solid
        signed, normals = solid.distance_and_normal(points)
        known = placement.is_known(points, signed, normals)
        if scan := placement.reference.scan:  # past its border, but where it has nothing
            astray = ~known & scan.saw_through(solid.to_model(points), 3 * scan.blur, 3)
            signed[astray] -= np.clip(signed[astray], -scan.pitch, scan.pitch)
            known |= astray
        cut = rays.crossings(solid, play + 1e-5)
        directions = unit(cut.entries - rays.sensor)
        passed = np.linalg.norm(rays.points[cut.rays] - cut.deepest, axis=1) > 0.002
        aside = cut.normals - (cut.normals * directions).sum(axis=1, keepdims=True) * directions
        spots = np.vstack([points[known], cut.deepest[passed], placement.lowest])
        normals = np.vstack([normals[known], unit(aside[passed] + 1e-12), (0, 0, -1)])
        gaps = np.concatenate([signed[known], play - cut.depths[passed], [spots[-1, 2] - (floor or 0.0)]])
        weights = np.maximum(1 - (gaps / tolerance) ** 2, 0) ** 2
        weights[-1] = 0 if floor is None else TABLE_PULL
        placement = _stepped(placement, spots, normals, gaps, weights, may_grow)
        moved = np.abs(placement.solid.corners - solid.corners).max()
    return placement


def _stepped(
    placement: Placement, spots: Array, normals: Array, gaps: Array, weights: Array, may_grow: bool
) -> Placement:
    size, pose = placement.solid.size, placement.pose
    spots, normals, lever = apply(invert(pose), spots), normals @ pose[:3, :3], size.max() / 2
    rows = np.column_stack([normals, np.cross(spots, normals) / lever, normals * spots / size * may_grow])
    pulls = np.repeat([DAMPING, DAMPING, NOMINAL_PULL], 3)
    towards = np.append(np.zeros(6), -NOMINAL_PULL * placement.growth)
    step = np.linalg.solve((rows.T * weights) @ rows + np.diag(pulls), (rows.T * weights) @ gaps + towards)
    motion = rigid(Rotation.from_rotvec(step[3:6] / lever).as_matrix(), step[:3])
    most = LARGEST_STRETCH * placement.reference.nominal.size
    return Placement(placement.reference, pose @ motion, np.clip(placement.growth + step[6:], -most, most))
