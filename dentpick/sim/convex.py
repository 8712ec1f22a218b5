"""A mesh as Bullet takes it: convex pieces, about its principal axes."""

import tempfile
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection

from dentpick.cell.arrays import Array
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.model import Model
from dentpick.cell.transforms import apply, invert, rigid
from dentpick.objects.mesh import solid_body
from dentpick.objects.pieces import convex_cover

MARGIN = 0.001  # by which Bullet grows each piece
SLIVER = 0.0003


class ConvexPieces:
    def __init__(self, model: Model) -> None:
        import trimesh  # late, as below: a cell with no named parts is spared these libraries

        mesh = model.mesh
        moments, axes = np.linalg.eigh(mesh.moment_inertia / mesh.mass)
        self.moments: Array = moments  # of inertia, for a unit mass
        self.T_model_body = rigid(axes * np.linalg.det(axes), model.centroid)
        outline = _shrunk(ConvexHull(model.corners).equations)
        cores = [_core(piece, outline) for piece in convex_cover(solid_body(MeshSolid.of(model)))]
        scene = trimesh.Scene(
            [
                trimesh.convex.convex_hull(apply(invert(self.T_model_body), core))
                for core in cores
                if core is not None
            ]
        )
        # Bullet takes the pieces of one body only as the objects of an OBJ file.
        self._folder = tempfile.TemporaryDirectory(prefix="dentpick-")
        self.path = Path(self._folder.name, "pieces.obj")
        self.path.write_text(trimesh.exchange.obj.export_obj(scene, include_normals=False))


convex_pieces = lru_cache(maxsize=32)(ConvexPieces)


def _core(piece: Array, outline: Array) -> Array | None:
    """The corners of a piece that, grown by the margin, stays within the whole mesh's outline."""
    planes = np.vstack([_shrunk(ConvexHull(piece, qhull_options="QJ").equations), outline])
    center, depth = _deepest(planes)
    return (
        HalfspaceIntersection(planes, center, qhull_options="QJ").intersections
        if depth > SLIVER / 10
        else None
    )


def _shrunk(planes: Array) -> Array:
    """A convex body's planes, moved in by the margin or as far as they can go."""
    planes = np.unique(planes.round(9), axis=0)
    planes[:, 3] += min(MARGIN, _deepest(planes)[1] - SLIVER / 3)
    return planes


def _deepest(planes: Array) -> tuple[Array, float]:
    """The centre and radius of the largest ball behind all the planes."""
    from scipy.optimize import linprog

    terms = np.column_stack([planes[:, :3], np.ones(len(planes))])
    best = linprog((0, 0, 0, -1), terms, -planes[:, 3], bounds=(None, None)).x
    return best[:3], best[3]
