"""Draws the cell from one viewpoint."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.hardware import ArmConfig, GripperConfig
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.scan import Intrinsics
from dentpick.cell.shapes import finger_solids, fixture_solids, link_solids, palm_solid
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import invert, rigid
from dentpick.objects.mesh import Mesh, solid_body
from dentpick.sim.raster import Color, Frame

TABLE = Solid.box((2.4, 2.0, 0.1), (0.0, 0.2, -0.05))
ROBOT_INSTANCE = 255  # parts are numbered from 1
TABLE_COLOR, FIXTURE_COLOR, MARK_COLOR = (96, 110, 122), (52, 122, 208), (122, 140, 152)
WHITE, ORANGE, GRAPHITE, BLACK = (238, 238, 234), (240, 130, 36), (88, 90, 96), (44, 44, 48)


class Prop(NamedTuple):
    mesh: Mesh
    pose: Array
    color: Color
    instance: int = 0


class Stage:
    """The furniture is drawn once; each frame starts from a copy of it."""

    def __init__(
        self, cell: Cell, intrinsics: Intrinsics, T_world_camera: Array, fixed: Iterable[Prop] | None = None
    ) -> None:
        """`fixed` replaces the cell's furniture."""
        self.intrinsics, self.T_world_camera = intrinsics, T_world_camera
        self._background = Frame.empty(intrinsics)
        self._draw(self._background, furniture(cell) if fixed is None else fixed)

    def render(self, props: Iterable[Prop]) -> Frame:
        frame = self._background.copy()
        self._draw(frame, props)
        return frame

    def _draw(self, frame: Frame, props: Iterable[Prop]) -> None:
        T_camera_world = invert(self.T_world_camera)
        for mesh, pose, color, instance in props:
            frame.draw(mesh, T_camera_world @ pose, color, instance)


def furniture(cell: Cell) -> list[Prop]:
    marks = [Solid.box((*place.size, 2e-5), (*place.center, 0)) for place in cell.places.values()]
    groups = ([TABLE], TABLE_COLOR), (marks, MARK_COLOR), (fixture_solids(cell), FIXTURE_COLOR)
    return [Prop(_mesh(solid), rigid(), color) for solids, color in groups for solid in solids]


def robot_props(cell: Cell, joints: Array, width: float) -> Iterator[Prop]:
    frames = kinematics_of(cell).frames(joints)
    for mesh, frame, slide, color in _robot_meshes(cell.arm, cell.gripper):
        pose = frames[frame] @ rigid(position=(slide * width / 2, 0, 0)) if slide else frames[frame]
        yield Prop(mesh, pose, color, ROBOT_INSTANCE)


@lru_cache(maxsize=4)
def _robot_meshes(
    arm: ArmConfig, gripper: GripperConfig
) -> list[tuple[Mesh, int, int, tuple[int, int, int]]]:
    """Each mesh with the frame that carries it, the side that it slides to, and its colour."""
    colors = GRAPHITE, ORANGE, WHITE, ORANGE, WHITE, ORANGE, GRAPHITE
    return [
        *((_mesh(solid), link, 0, colors[link]) for link, solid in enumerate(link_solids(arm))),
        (_mesh(palm_solid(gripper)), 7, 0, GRAPHITE),
        *(
            (_mesh(solid), 7, side, color)
            for side in (1, -1)
            for solid, color in zip(finger_solids(gripper, side), (BLACK, WHITE), strict=True)
        ),
    ]


def _mesh(solid: Solid) -> Mesh:
    return Mesh.of(solid_body(solid, segments=24))
