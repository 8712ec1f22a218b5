"""Cutting defects into a part's surface."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from manifold3d import Manifold, OpType

from dentpick.cell.distance import BOX
from dentpick.cell.solid import Solid
from dentpick.objects.defects import Defect
from dentpick.objects.lathe import Lathe
from dentpick.objects.mesh import PART_SEGMENTS, Mesh, closed_body, solid_body


class Tool(NamedTuple):
    body: Manifold
    operation: OpType
    defect: int  # its number on the part


def damaged_mesh(solid: Solid, defects: Sequence[Defect]) -> Mesh:
    """Watertight. A cut costs by the triangle, so of a round part only the sector at stake is cut."""
    tools = []
    for number, defect in enumerate(defects, 1):
        tools += [Tool(defect.rim(), OpType.Add, number)] if defect.rim_height else []
        tools.append(Tool(defect.cutter(), OpType.Subtract, number))
    if solid.form != BOX:
        lathe = Lathe(solid, PART_SEGMENTS)
        if not tools:
            vertices, faces = lathe.sector(0, PART_SEGMENTS)
            return Mesh(vertices, faces, np.zeros(len(faces), np.uint8))
        if len(reach := _segments_reached(tools)) < PART_SEGMENTS / 2 - 1:
            return _cut_sector(lathe, reach, tools)
    return _cut(solid_body(solid), tools)


def _cut(body: Manifold, tools: list[Tool]) -> Mesh:
    for tool in tools:
        body = Manifold.batch_boolean([body, tool.body], tool.operation)
    return Mesh.of(body, {tool.body.original_id(): tool.defect for tool in tools})


def _segments_reached(tools: list[Tool]) -> range:
    """With one to spare at each end."""
    corners = np.vstack([tool.body.to_mesh64().vert_properties for tool in tools]) @ (1, 1j, 0)
    turns = (np.angle(corners * corners[0].conjugate()) + np.angle(corners[0])) * (PART_SEGMENTS / math.tau)
    return range(math.floor(turns.min()) - 1, math.ceil(turns.max()) + 1)


def _cut_sector(lathe: Lathe, reach: range, tools: list[Tool]) -> Mesh:
    """The sector is closed by two lids, cut, opened again, and sewn to the rest."""
    (vertices, faces), ends = lathe.sector(reach.start, len(reach)), lathe.ends(len(reach))
    fans = np.stack(np.broadcast_arrays(ends[:, :1], ends[:, 1:-1], ends[:, 2:]), axis=-1)
    cut = _cut(closed_body(vertices, np.vstack([faces, fans[0], fans[1, :, ::-1]])), tools)
    seams = np.square(vertices[ends][..., None, :] - cut.vertices).sum(axis=-1).argmin(axis=-1)
    on_seam = np.zeros((2, len(cut.vertices)), bool)
    np.put_along_axis(on_seam, seams, True, axis=1)
    kept = ~on_seam[:, cut.faces].all(axis=2).any(axis=0)

    others = PART_SEGMENTS - len(reach)
    rest, rest_faces = lathe.sector(reach.stop, others)
    is_inner = np.ones(len(rest), bool)
    is_inner[lathe.ends(others)] = False
    renumbered = (len(cut.vertices) + is_inner.cumsum() - 1).astype(np.int32)
    renumbered[lathe.ends(others)] = seams[::-1]
    return Mesh(
        np.vstack([cut.vertices, rest[is_inner]]),
        np.vstack([cut.faces[kept], renumbered[rest_faces]]),
        np.concatenate([cut.face_defects[kept], np.zeros(len(rest_faces), np.uint8)]),
    )
