from dataclasses import replace

import numpy as np
import pytest

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.errors import InputError
from dentpick.cell.places import Place
from dentpick.cell.scan import Intrinsics
from dentpick.cell.shapes import wall_solids
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, invert, look_at
from dentpick.objects.mesh import Mesh, solid_body
from dentpick.sim.raster import Frame
from dentpick.sim.sensor import PRESETS, Sensor

T_WORLD_CAMERA = look_at(np.array([0.05, -0.55, 0.6]), np.zeros(3))
T_CAMERA_WORLD = invert(T_WORLD_CAMERA)
WIDE_TABLE, SMALL_TABLE = (
    Solid.box((3, 3, 0.03), (0, 0, -0.015)),
    Solid.box((0.45, 0.35, 0.03), (0, 0, -0.015)),
)
FLOOR, CRATE = Solid.box((9, 9, 0.1), (0, 0, -0.75)), Solid.box((0.3, 0.3, 0.3), (0.6, 0.7, -0.55))
BACK_WALL, SIDE_WALL = Solid.box((9, 0.1, 4), (0, 0.23, 0)), Solid.box((0.1, 9, 4), (-0.3, 0, 0))
ROOMS = {
    "a small table over a floor with a crate on it": [SMALL_TABLE, FLOOR, CRATE],
    "a table in a corner": [WIDE_TABLE, BACK_WALL, SIDE_WALL],
    "a small table against a wall": [SMALL_TABLE, FLOOR, BACK_WALL],
    "a bin on a table": [
        WIDE_TABLE,
        *wall_solids(Place(center=(0, -0.03), size=(0.36, 0.3), wall_height=0.08)),
    ],
    "a tray on a table": [
        WIDE_TABLE,
        *wall_solids(Place(center=(0, 0), size=(0.32, 0.2), wall_height=0.015)),
    ],
}


@pytest.fixture
def workpieces(part):
    return [part("cube", -0.09, 0.01, defect="dent"), part("cone", 0, -0.02), part("cylinder", 0.09, 0.02)]


def scan_of(furniture, workpieces, sensor="laser"):
    frame = Frame.empty(Intrinsics.from_fov(640, 480, np.radians(55)))
    for solid in furniture:
        frame.draw(Mesh.of(solid_body(solid)), T_CAMERA_WORLD, (120, 120, 120), 0)
    for number, workpiece in enumerate(workpieces, 1):
        frame.draw(workpiece.mesh, T_CAMERA_WORLD @ workpiece.solid.pose, workpiece.color, number)
    return Sensor(PRESETS[sensor], np.random.default_rng(0)).scan(frame)


def found(scan, cell=DEFAULT_CELL):
    return [(part.shape, part.verdict == "defective") for part in dentpick.inspect(scan, cell).parts]


@pytest.mark.parametrize("sensor", ["laser", "structured"])
@pytest.mark.parametrize("room", ROOMS)
def test_the_parts_are_told_from_the_room(workpieces, room, sensor):
    scan = scan_of(ROOMS[room], workpieces, sensor)
    assert found(scan) == [("cube", True), ("cone", False), ("cylinder", False)]


@pytest.mark.parametrize("room", ROOMS)
def test_an_empty_room_has_no_parts(room):
    assert found(scan_of(ROOMS[room], [])) == []


def test_a_sagging_table_is_not_a_part(workpieces):
    scan = scan_of([WIDE_TABLE], workpieces)
    points = apply(T_WORLD_CAMERA, scan.points)
    points[:, 2] += 0.02 * (points[:, 0] ** 2 + points[:, 0] * points[:, 1])  # 5 mm at half a metre
    scan = replace(scan, points=apply(T_CAMERA_WORLD, points))
    assert found(scan) == [("cube", True), ("cone", False), ("cylinder", False)]


def test_a_region_keeps_only_the_parts_in_it(workpieces):
    scan = scan_of([WIDE_TABLE], workpieces)
    cell = DEFAULT_CELL.replace(inspection={"region": {"low": (-0.25, -1, 0), "high": (0.045, 1, 2)}})
    assert found(scan, cell) == [("cube", True), ("cone", False)]


def test_a_region_in_millimetres_is_refused(workpieces):
    cell = DEFAULT_CELL.replace(inspection={"region": {"low": (-200, -200, 500), "high": (200, 200, 900)}})
    with pytest.raises(InputError, match="region, which is in metres"):
        dentpick.inspect(scan_of([WIDE_TABLE], workpieces), cell)
