"""One private PyBullet connection, and bodies made from solids."""

import os
import weakref
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX, CYLINDER
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, rigid
from dentpick.sim.convex import convex_pieces


def _import_quietly() -> Any:
    """PyBullet's C code prints its build time on import, which would spoil one-line errors."""
    stderr = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
            import pybullet
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
    return pybullet


pybullet = _import_quietly()
_ROWS: list[list[float]] = []


class Bullet:
    """PyBullet's functions, bound to this connection and no other."""

    def __init__(self) -> None:
        self._client = pybullet.connect(pybullet.DIRECT)
        # Runs once at most: PyBullet hands a closed connection's number to the next one.
        self._disconnect = weakref.finalize(self, pybullet.disconnect, self._client)

    def __getattr__(self, name: str) -> Any:
        if not self._disconnect.alive:
            raise RuntimeError("this simulation is closed")
        function = self.__dict__[name] = partial(getattr(pybullet, name), physicsClientId=self._client)
        return function

    def close(self) -> None:
        self._disconnect()
        self.__dict__ = {"_disconnect": self._disconnect}

    def free_body(self, solid: Solid, mass: float) -> int:
        """A loose part. Its origin is its centroid."""
        if isinstance(solid, MeshSolid):
            return self._free_mesh(solid, mass)
        radius, _, half_height, edge = solid.dims
        if solid.form == BOX:
            shape = self.createCollisionShape(pybullet.GEOM_BOX, halfExtents=solid.dims[:3])
        elif solid.form == CYLINDER:
            shape = self.createCollisionShape(pybullet.GEOM_CYLINDER, radius=radius, height=2 * half_height)
        else:
            shape = self._hull(_cone_core(solid))
        _, quaternion = position_and_quaternion(solid.pose)
        body = int(
            self.createMultiBody(
                mass, shape, -1, solid.centroid.tolist(), quaternion, useMaximalCoordinates=True
            )
        )
        if solid.form not in (BOX, CYLINDER):
            # Bullet grows a hull by its margin, which here restores the surface and rounds the edges.
            self.changeDynamics(body, -1, collisionMargin=edge)
            across = mass * (0.15 * radius**2 + 0.15 * half_height**2)
            self.changeDynamics(
                body, -1, mass=mass, localInertiaDiagonal=(across, across, 0.3 * mass * radius**2)
            )
        return body

    def _free_mesh(self, solid: MeshSolid, mass: float) -> int:
        pieces = convex_pieces(solid.model)
        shape = self.createCollisionShape(pybullet.GEOM_MESH, fileName=str(pieces.path))
        frame = position_and_quaternion(solid.pose @ body_frame(solid))
        body = int(self.createMultiBody(mass, shape, -1, *frame, useMaximalCoordinates=True))
        self.changeDynamics(body, -1, mass=mass, localInertiaDiagonal=(mass * pieces.moments).tolist())
        return body

    def _hull(self, vertices: Array) -> int:
        """PyBullet never lets go of the rows that it is given, so it always gets the same ones, refilled."""
        _ROWS.extend([] for _ in range(len(vertices) - len(_ROWS)))
        for row, vertex in zip(_ROWS, vertices.tolist(), strict=False):
            row[:] = vertex
        return int(self.createCollisionShape(pybullet.GEOM_MESH, vertices=_ROWS[: len(vertices)]))

    def pose(self, body: int) -> Array:
        (x, y, z), quaternion = self.getBasePositionAndOrientation(body)
        turn = pybullet.getMatrixFromQuaternion(quaternion)
        return np.array((*turn[:3], x, *turn[3:6], y, *turn[6:], z, 0.0, 0.0, 0.0, 1.0)).reshape(4, 4)


def compound_of(solids: list[Solid]) -> dict[str, Any]:
    """The arguments for one collision shape from boxes and capsules."""
    frames = [position_and_quaternion(solid.pose) for solid in solids]
    return {
        "shapeTypes": [pybullet.GEOM_BOX if s.form == BOX else pybullet.GEOM_CAPSULE for s in solids],
        "halfExtents": [s.dims[:3] for s in solids],
        "radii": [s.edge_radius for s in solids],
        "lengths": [s.size[2] - 2 * s.edge_radius for s in solids],
        "collisionFramePositions": [position for position, _ in frames],
        "collisionFrameOrientations": [quaternion for _, quaternion in frames],
    }


def body_frame(solid: Solid) -> Array:
    """The frame of a loose part's body, in the solid's own."""
    if isinstance(solid, MeshSolid):
        return solid.T_box_model @ convex_pieces(solid.model).T_model_body
    return rigid(position=-np.linalg.norm(solid.center - solid.centroid) * Z)


def position_and_quaternion(T: Array) -> tuple[list[float], list[float]]:
    return T[:3, 3].tolist(), Rotation.from_matrix(T[:3, :3], assume_valid=True).as_quat().tolist()


def _cone_core(cone: Solid) -> Array:
    """The vertices, about the centroid, of the cone one edge radius inside this one."""
    radius, _, half_height, edge = cone.dims
    base, apex = edge - half_height, half_height - edge * np.hypot(radius, 2 * half_height) / radius
    rim = (apex - base) * radius / (2 * half_height) * np.exp(2j * np.pi * np.arange(48) / 48)
    vertices = np.vstack([np.column_stack([rim.real, rim.imag, np.full(len(rim), base)]), (0, 0, apex)])
    return vertices + np.array([0, 0, half_height / 2])
