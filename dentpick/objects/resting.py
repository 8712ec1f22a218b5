"""The ways in which a mesh can rest on a table."""

import math
from functools import lru_cache

import numpy as np
from scipy.spatial import ConvexHull

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.model import Model, load_model
from dentpick.cell.transforms import frame_with_z, rigid, unit

LEAST_TIP = math.radians(6)  # a pose that a smaller tilt would upset is not stable
MOST_FACES = 200
CONTACT = 0.00002


def draw_named_solid(name: str, cell: Cell, rng: np.random.Generator) -> MeshSolid:
    """The part as it is drawn, in one of its stable poses."""
    model = load_model(name, cell.parts[name])
    if not model.is_closed:
        raise InputError(f"parts.{name}.mesh is not watertight, so it can be inspected but not simulated")
    solids, chances = resting_poses(model)
    return solids[rng.choice(len(solids), p=chances)]


@lru_cache(maxsize=32)
def resting_poses(model: Model) -> tuple[list[MeshSolid], Array]:
    """The model upright in its bounding box in each stable pose, and the chance of each.

    The chance follows the solid angle that the supporting face fills, as seen from the centroid.
    """
    corners = model.corners - model.centroid
    hull = ConvexHull(corners)
    a, b, c = unit(corners[hull.simplices]).transpose(1, 0, 2)
    angles = np.arctan2(np.abs((a * np.cross(b, c)).sum(axis=1)), 1 + (a * b + b * c + c * a).sum(axis=1))
    _, first, face_of = np.unique(
        hull.equations[:, :3].round(3) + 0.0, axis=0, return_index=True, return_inverse=True
    )
    chances = np.bincount(face_of, angles)
    faces = np.argsort(-chances, kind="stable")[:MOST_FACES]
    ups = -hull.equations[first[faces], :3]
    tips = np.array([_tipping_angle(corners @ frame_with_z(up)) for up in ups])
    stable = tips >= min(LEAST_TIP, tips.max())
    return [_upright(model, up) for up in ups[stable]], chances[faces[stable]] / chances[faces[stable]].sum()


def _tipping_angle(corners: Array) -> float:
    """For corners about the centroid, with z up."""
    lowest = corners[:, 2].min()
    foot = corners[corners[:, 2] < lowest + CONTACT, :2]
    if len(foot) < 3:
        return -math.inf
    return math.atan2(-ConvexHull(foot, qhull_options="QJ").equations[:, 2].max(), -lowest)


def _upright(model: Model, up: Array) -> MeshSolid:
    return MeshSolid.of(model, rigid(frame_with_z(up).T)).upright().at(np.eye(4))
