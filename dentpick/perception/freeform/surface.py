"""The fit as a nominal surface, for the detector."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from dentpick.cell.arrays import Array
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import unit
from dentpick.perception.freeform.faces import ALL_AROUND
from dentpick.perception.freeform.fit import fit_faces
from dentpick.perception.freeform.lattice import Lattice
from dentpick.perception.freeform.patches import Targets
from dentpick.perception.rays import Rays


@dataclass(frozen=True, eq=False)
class FittedSurface:
    """Whatever lies between its smooth faces is taken for a designed edge, and is not judged."""

    bounds: Solid
    area: float  # all that can be known is an estimate
    has_bumps = True
    flat_faces = 0

    def meet(self, points: Array, eye: Array, pitch: float) -> Rays:
        lattice = Lattice.of(points, eye, pitch)
        targets = Targets.of(points.take(lattice.order, axis=0), lattice.starts)
        on_face = fit_faces(lattice, targets)
        # A face's outermost cells hold some points from beyond its edge.
        inner = on_face & ndimage.binary_erosion(on_face | _pinholes(lattice), ALL_AROUND)
        hit = lattice.for_points(inner) & lattice.in_front & (targets.sums[:, 0] > 0)
        depths, to_edge = np.where(hit, targets.depths, 0), np.where(hit, np.inf, 0)
        inwards = unit(targets.points - eye)
        normals = unit(np.where(hit[:, None], targets.sums[:, 2:], -inwards))
        facing = -np.einsum("ij,ij->i", normals, inwards)
        entries = targets.points - inwards * (depths / np.maximum(facing, 0.2))[:, None]
        unsorted = np.empty_like(lattice.order)
        unsorted[lattice.order] = np.arange(len(unsorted))
        sorted_rays = hit, entries, normals, facing, depths, to_edge, to_edge, ~hit
        return Rays(*(each.take(unsorted, axis=0) for each in sorted_rays))

    def faces(self, normals: Array) -> Array:
        return np.zeros(len(normals), int)

    def steep_area(self, eye: Array, facing: float) -> None:
        return None


def _pinholes(lattice: Lattice) -> Array:
    filled = lattice.counts > 0
    return np.asarray(ndimage.binary_closing(filled, ALL_AROUND) & ~filled)
