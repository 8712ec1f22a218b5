"""Cutting a body into nearly convex pieces."""

from typing import NamedTuple

import numpy as np
from manifold3d import Manifold

from dentpick.cell.arrays import Array
from dentpick.objects.mesh import Mesh

MOST_PIECES, FACES_TRIED = 32, 10
COARSENESS = 0.0001
SHALLOW = 0.0001  # a piece is convex if its hollows would fill to this depth over its surface


class Piece(NamedTuple):
    body: Manifold
    hollow: float  # the volume that its hull adds

    @classmethod
    def of(cls, body: Manifold) -> Piece:
        return cls(body, max(body.hull().volume() - body.volume(), 0.0))

    @property
    def cost(self) -> float:
        """Halving a ring takes nothing from its hollow, but is a step forward."""
        return self.hollow * (1.5 if self.body.genus() else 1.0)


def convex_cover(body: Manifold) -> list[Array]:
    """The corners of each piece's hull. The hollowest is cut first, and along a face where that helps.

    Machined parts come out exact. V-HACD, which cuts voxels, bulges by millimetres in their inner corners.
    """
    pieces = [Piece.of(body.simplify(COARSENESS))]
    while len(pieces) < MOST_PIECES:
        worst = max(pieces, key=lambda piece: piece.hollow)
        if worst.hollow < SHALLOW * worst.body.surface_area():
            break
        pieces.remove(worst)
        cuts = (_cut(worst.body, plane) for plane in _planes(worst.body))
        pieces += min(cuts, key=lambda halves: sum(half.cost for half in halves))
    return [Mesh.of(piece.body.hull()).vertices for piece in pieces]


def _cut(body: Manifold, plane: Array) -> list[Piece]:
    sides = body.split_by_plane(plane[:3], plane[3])
    return [Piece.of(each) for side in sides for each in side.decompose() if each.volume() > 1e-12]


def _planes(body: Manifold) -> Array:
    """Normals and offsets: of the largest faces in hollows, and through the largest hollow."""
    mesh, hollow = Mesh.of(body), max((body.hull() - body).decompose(), key=Manifold.volume)
    a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    areas = np.linalg.norm(normals := np.cross(b - a, c - a), axis=1) + 1e-30
    faces = np.column_stack([normals, (normals * a).sum(axis=1)]) / areas[:, None]
    _, first, plane_of = np.unique(faces.round(5) + 0.0, axis=0, return_index=True, return_inverse=True)
    faces = faces[first[np.argsort(-np.bincount(plane_of, areas))[:500]]]
    inner = faces[(mesh.vertices @ faces[:, :3].T).max(axis=0) > faces[:, 3] + 2 * COARSENESS][:FACES_TRIED]
    inner[:, 3] += 1e-7  # just off the face, so that no film of it stays with the other side
    corners = Mesh.of(hollow).vertices
    axes = np.vstack([np.eye(3), np.linalg.eigh(np.cov(corners.T))[1].T])
    along = corners @ axes.T
    return np.vstack([inner, np.column_stack([axes, (along.min(axis=0) + along.max(axis=0)) / 2])])
