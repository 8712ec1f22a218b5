import runpy
from pathlib import Path

import numpy as np
import pytest
import trimesh

from dentpick.cell.config import load_cell
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.model import Model
from dentpick.cell.transforms import Z, rigid, rotation
from dentpick.objects.workpiece import Workpiece

EXAMPLES = Path(__file__).parents[2] / "examples" / "parts"


@pytest.fixture(scope="session")
def example_cell():
    return load_cell(EXAMPLES / "cell.toml")


@pytest.fixture(scope="session")
def designs():
    """The functions of the script that draws the example parts, in millimetres."""
    return runpy.run_path(str(EXAMPLES / "make_parts.py"))


@pytest.fixture(scope="session")
def made():
    """A workpiece from a body in millimetres, tipped and then stood on the table."""

    def build(body, x=0.0, y=0.0, yaw=0.5, tip=None, name="bracket"):
        mesh = body.to_mesh64()
        model = Model(trimesh.Trimesh(mesh.vert_properties[:, :3] / 1000, mesh.tri_verts))
        solid = MeshSolid.of(model, rigid(np.eye(3) if tip is None else tip))
        return Workpiece(name, solid.at(rigid(rotation(Z, yaw), (x, y, solid.size[2] / 2))))

    return build
