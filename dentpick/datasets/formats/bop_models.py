"""The models that BOP poses refer to."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from dentpick.batches.journal import Record
from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.distance import BOX, CYLINDER
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.model import load_model
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import rigid
from dentpick.datasets.encoding import ply
from dentpick.datasets.record import SceneRecord, listed

MM = 1000.0  # in a metre
IDS_A_SCENE, FIRST_OWN_ID = 100, 1000  # named parts are numbered from 1


@dataclass(frozen=True, eq=False)
class BopModel:
    id: int
    vertices: Array  # in metres, about the middle of the undamaged part's bounding box
    faces: Array
    name: str | None = None  # of a named part, whose one model serves every scene
    solid: Solid | None = None  # a built-in shape, for its symmetries

    def file(self) -> tuple[str, bytes]:
        a, b, c = self.vertices[self.faces.T]
        areas = np.cross(b - a, c - a)
        normals = np.array(
            [np.bincount(self.faces.ravel(), axis.repeat(3), len(self.vertices)) for axis in areas.T]
        )
        normals = normals / (np.linalg.norm(normals, axis=0) + 1e-30)
        properties = dict(
            zip(("x", "y", "z", "nx", "ny", "nz"), (*self.vertices.T * MM, *normals), strict=True)
        )
        return f"models/obj_{self.id:06}.ply", ply(properties, self.faces)

    def info(self) -> Record:
        vertices = self.vertices * MM
        corners = vertices if len(vertices) < 2000 else vertices[ConvexHull(vertices).vertices]
        info: Record = {"diameter": round(float(pdist(corners, "sqeuclidean").max() ** 0.5), 6)}
        for name, values in ("min", vertices.min(axis=0)), ("size", np.ptp(vertices, axis=0)):
            info |= {f"{name}_{axis}": value for axis, value in zip("xyz", listed(values, 6), strict=True)}
        return info | (_symmetries(self.solid) if self.solid else {"name": self.name})


def placed_model(record: SceneRecord, i: int) -> tuple[BopModel, Array]:
    """With its pose in the world. Built-in shapes vary in size, so each has its own, damage and all."""
    workpiece, solid = record.workpieces[i], record.workpieces[i].solid
    if isinstance(solid, MeshSolid):
        model = next(model for model in named_models(record.cell) if model.name == workpiece.shape)
        return model, solid.model_pose @ rigid(position=solid.model.mesh.bounds.mean(axis=0))
    id = FIRST_OWN_ID + IDS_A_SCENE * record.index + i
    return BopModel(id, workpiece.mesh.vertices, workpiece.mesh.faces, solid=solid), solid.pose


def named_models(cell: Cell) -> list[BopModel]:
    meshes = {name: load_model(name, part).mesh for name, part in cell.parts.items() if name in cell.spawned}
    return [
        BopModel(id, np.array(mesh.vertices) - mesh.bounds.mean(axis=0), np.array(mesh.faces), name)
        for id, (name, mesh) in enumerate(meshes.items(), 1)
    ]


def _symmetries(solid: Solid) -> Record:
    """Those of the undamaged shape, since a defect may be out of sight."""
    if solid.form == BOX:
        turns = _box_turns()[np.abs(np.abs(_box_turns()) @ solid.size - solid.size).max(axis=1) < 1e-9]
        return {"symmetries_discrete": [listed(rigid(turn).ravel()) for turn in turns]}
    flips = [listed(np.diag([1.0, -1, -1, 1]).ravel())] * (solid.form == CYLINDER)
    return {"symmetries_continuous": [{"axis": [0, 0, 1], "offset": [0, 0, 0]}], "symmetries_discrete": flips}


@cache
def _box_turns() -> Array:
    turns = Rotation.create_group("O").as_matrix().round()
    return np.asarray(turns[np.trace(turns, axis1=1, axis2=2) < 3])
