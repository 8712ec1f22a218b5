"""Triangle meshes of solids."""

import itertools
from dataclasses import dataclass

import numpy as np
from manifold3d import Manifold, Mesh64

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply
from dentpick.objects.lathe import Lathe

PART_SEGMENTS = 96  # facets then stray under 0.02 mm from a 35 mm radius
CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
BALL = np.array(Manifold.sphere(1.0, 12).to_mesh64().vert_properties[:, :3])


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array
    faces: Array
    face_defects: Array  # 0 for sound surface, else the defect's number on its part, from 1

    @classmethod
    def of(cls, body: Manifold, defect_of_source: dict[int, int] | None = None) -> Mesh:
        """`defect_of_source` maps the original id of each cutter or rim to its defect's number."""
        raw = body.to_mesh64()
        numbers = np.array(
            [(defect_of_source or {}).get(source, 0) for source in raw.run_original_id], np.uint8
        )
        face_defects = np.repeat(numbers, np.diff(raw.run_index).astype(int) // 3)
        return cls(np.array(raw.vert_properties[:, :3]), np.array(raw.tri_verts, np.int32), face_defects)


def solid_body(solid: Solid, segments: int = PART_SEGMENTS) -> Manifold:
    """A watertight body, in the frame that the solid's pose is given in."""
    if isinstance(solid, MeshSolid):
        mesh = solid.model.mesh
        return closed_body(apply(solid.model_pose, np.array(mesh.vertices)), mesh.faces)
    body = _box_body(solid) if solid.form == BOX else closed_body(*Lathe(solid, segments).sector(0, segments))
    return body.transform(solid.pose[:3])


def closed_body(vertices: Array, faces: Array) -> Manifold:
    return Manifold(Mesh64(vertices, np.array(faces, np.uint64)))


def _box_body(solid: Solid) -> Manifold:
    if solid.edge_radius == 0:
        return Manifold.cube(solid.size, center=True)
    corners = CORNERS * (solid.size / 2 - solid.edge_radius)
    return Manifold.hull_points((corners[:, None] + solid.edge_radius * BALL).reshape(-1, 3))
