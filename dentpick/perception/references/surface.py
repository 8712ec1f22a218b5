"""A reference as the nominal surface that the detector measures against."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.transforms import unit
from dentpick.perception.defects.rays import Rays
from dentpick.perception.defects.surfaces import PrimitiveSurface
from dentpick.perception.references.reference import Reference

NEAR = 0.0004  # a point this near the surface is on it, wherever its ray first met the mesh
FAR_FROM_EDGE = 0.01
SEAM = 2.5  # pitches
STEP = 0.005  # in range, across an outline


@dataclass(frozen=True, eq=False)
class MeshSurface(PrimitiveSurface):
    bounds: MeshSolid
    reference: Reference
    neighbours: Array  # points of other parts close by

    @property
    def area(self) -> float:
        return self.reference.scan.box.area if self.reference.scan else self.bounds.area

    @property
    def flat_faces(self) -> int:
        return 0

    def steep_area(self, eye: Array, facing: float) -> float | None:  # type: ignore[override]
        return None if self.reference.scan else super().steep_area(eye, facing)

    def meet(self, points: Array, eye: Array, pitch: float) -> Rays:
        solid, model = self.bounds.at(np.eye(4)), self.bounds.model
        ranges, directions = np.linalg.norm(points - eye, axis=1), unit(points - eye)
        runs, normals = solid.hits(np.broadcast_to(eye, points.shape), directions, 100.0)
        signed, gradients = solid.distance_and_normal(points)
        facing = -(normals * directions).sum(axis=1)
        behind = (ranges - np.minimum(runs, 100.0)) * facing
        is_inside = (signed < -NEAR) & (behind > 0)
        # A ray can clip an edge, or just miss one, and end on other surface than the first in its way.
        hit = (facing > 0) & (is_inside | (np.abs(behind) < np.abs(signed) + NEAR))
        feet = points - signed[:, None] * gradients
        entries = np.where(hit[:, None], eye + np.where(hit, runs, 0)[:, None] * directions, feet)
        is_past_middle = hit & is_inside & ((gradients * normals).sum(axis=1) < -0.5)  # of a thin wall
        normals = np.where(hit[:, None], normals, gradients)
        depths, facing = np.where(is_past_middle, behind, -signed), -(normals * directions).sum(axis=1)
        to_edge, own_to_edge = (
            model.edge_distance(solid.to_model(each), FAR_FROM_EDGE) for each in (entries, feet)
        )

        steep, on_outline = np.flatnonzero(facing < 0.4), np.zeros(len(points), bool)
        beside = entries[steep] + pitch * normals[steep]
        run_beside = solid.trace(np.broadcast_to(eye, beside.shape), unit(beside - eye), 100.0)
        on_outline[steep] = run_beside > np.linalg.norm(beside - eye, axis=1) + STEP

        # The pixels that fly between touching parts land in both.
        skipped = np.isfinite(KDTree(self.neighbours).query(points, distance_upper_bound=SEAM * pitch)[0])
        skipped |= self.reference.is_ignored(solid.to_model(entries))
        if not model.is_closed:
            skipped |= ~hit | (model.border_distance(solid.to_model(feet), 2 * pitch) < 1.5 * pitch)
            skipped |= np.minimum(to_edge, own_to_edge) < self.reference.blur
        hit[skipped], depths[skipped], own_to_edge[skipped] = False, 0.0, 0.0
        return Rays(hit, entries, normals, facing, depths, to_edge, own_to_edge, on_outline)
