"""Triangle meshes of solids."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from manifold3d import CrossSection, Manifold, Mesh64

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply

PART_SEGMENTS = 96  # facets then stray under 0.02 mm from a 35 mm radius
CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
BALL = np.array(Manifold.sphere(1.0, 12).to_mesh64().vert_properties[:, :3])


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array
    faces: Array
    face_defects: Array  # 0 for sound surface, else the defect's number on its part, from 1

    @classmethod
    def of(cls, body: Manifold, defect_of_source: dict[int, int] | None = None) -> "Mesh":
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
        return Manifold(
            Mesh64(apply(solid.model_pose, np.array(mesh.vertices)), np.array(mesh.faces, np.uint64))
        )
    body = (
        _box_body(solid)
        if solid.form == BOX
        else Manifold.revolve(CrossSection([_section(solid) * 1e3]), segments)
    )
    # Sections are snapped to a grid meant for millimetres.
    return (body if solid.form == BOX else body.scale([1e-3] * 3)).transform(solid.pose[:3])


def _box_body(solid: Solid) -> Manifold:
    if solid.edge_radius == 0:
        return Manifold.cube(solid.size, center=True)
    corners = CORNERS * (solid.size / 2 - solid.edge_radius)
    return Manifold.hull_points((corners[:, None] + solid.edge_radius * BALL).reshape(-1, 3))


def _section(solid: Solid) -> Array:
    """A round solid's half section, its corners replaced by arcs."""
    outline, radius = solid.outline(), solid.edge_radius
    if radius == 0:
        return outline
    ring = np.vstack([outline, outline[-2] * (-1, 1)])
    steps = np.diff(ring, axis=0)
    headings = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
    points = [outline[:1]]
    for corner, before, after in zip(outline[1:], headings, headings[1:], strict=False):
        halfway = (before + after) / 2
        center = corner + radius / math.cos(halfway - before) * np.array(
            [-math.sin(halfway), math.cos(halfway)]
        )
        arc = np.linspace(before, min(after, math.pi), 5)  # the section ends on the axis
        points.append(center + radius * np.column_stack([np.sin(arc), -np.cos(arc)]))
    section = np.concatenate(points)
    section[np.abs(section[:, 0]) < 1e-9, 0] = 0
    return section
