"""The fit as a nominal surface, for the detector."""

from dataclasses import dataclass

import numpy as np
import scipy

from dentpick.cell.arrays import Array
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import unit
from dentpick.perception.defects.rays import Rays
from dentpick.perception.freeform.faces import ALL_AROUND
from dentpick.perception.freeform.fit import fit_faces
from dentpick.perception.freeform.lattice import Lattice
from dentpick.perception.freeform.patches import Targets


@dataclass(frozen=True, eq=False)
class FittedSurface:
    """Whatever lies between its smooth faces is taken for a designed edge, and is not judged."""

    bounds: Solid
    area: float  # all that can be known is an estimate
    has_bumps = True
    flat_faces = 0

    def meet(self, points: Array, eye: Array, pitch: float) -> Rays:
        hit, depths, normals = _fit_points(points, eye, pitch)
        entries = unit(eye - points)  # for now, the way back along each ray
        normals[~hit] = entries[~hit]
        normals = unit(normals)
        facing = np.einsum("ij,ij->i", normals, entries)
        entries *= (depths / np.maximum(facing, 0.2))[:, None]
        entries += points
        to_edge = np.where(hit, np.inf, 0)
        return Rays(hit, entries, normals, facing, depths, to_edge, to_edge, ~hit)

    def faces(self, normals: Array) -> Array:
        return np.zeros(len(normals), int)

    def steep_area(self, eye: Array, facing: float) -> None:
        return None


def _fit_points(points: Array, eye: Array, pitch: float) -> tuple[Array, Array, Array]:
    """Which points can be judged, their depths, and the fit's normals at any length."""
    lattice = Lattice.of(points, eye, pitch)
    targets = Targets.of(points.take(lattice.order, axis=0), lattice.starts)
    on_face = fit_faces(lattice, targets)
    # A face's outermost cells hold some points from beyond its edge.
    inner = on_face & scipy.ndimage.binary_erosion(on_face | _pinholes(lattice), ALL_AROUND)
    judged = lattice.for_points(inner) & lattice.in_front & (targets.sums[:, 0] > 0)
    hit, depths, normals = np.empty_like(judged), np.empty(len(points)), np.empty_like(points)
    hit[lattice.order], depths[lattice.order] = judged, np.where(judged, targets.depths, 0)
    normals[lattice.order] = targets.sums[:, 2:]
    return hit, depths, normals


def _pinholes(lattice: Lattice) -> Array:
    filled = lattice.counts > 0
    return np.asarray(scipy.ndimage.binary_closing(filled, ALL_AROUND) & ~filled)
