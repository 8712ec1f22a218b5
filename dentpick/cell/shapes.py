"""The solids that make up the arm, the gripper and the furniture.

The tool frame is the paper's grasp frame: x is the closing direction and z the approach.
"""

from dentpick.cell.config import Cell
from dentpick.cell.hardware import ArmConfig, GripperConfig
from dentpick.cell.places import Place
from dentpick.cell.solid import Solid

PAD_RELIEF = 0.002  # how far a pad stands proud of its finger
WALL_THICKNESS = 0.006


def link_solids(arm: ArmConfig) -> list[Solid]:
    """One capsule each for the base and links 1 to 6, in that link's frame."""
    return [
        Solid.capsule((0, 0, 0.02), (0, 0, arm.c1 - 0.19), 0.095),
        Solid.capsule((0, 0, arm.c1 - 0.12), (arm.a1, 0, arm.c1), 0.085),
        Solid.capsule((0, 0, 0), (0, 0, arm.c2), 0.06),
        Solid.capsule((-0.04, 0, -arm.a2), (0.3 * arm.c3, 0, -arm.a2), 0.058),
        Solid.capsule((-0.7 * arm.c3, 0, 0), (0, 0, 0), 0.044),
        Solid.capsule((0, 0, 0), (arm.c4 / 2, 0, 0), 0.04),
        Solid.capsule((-arm.c4 / 2, 0, 0), (0, 0, 0), 0.022),
    ]


def palm_solid(gripper: GripperConfig) -> Solid:
    """All that lies between the flange and the fingers."""
    length = gripper.tool_length - gripper.finger_length + gripper.pad_length / 2
    return Solid.box((*gripper.palm_size[:2], length), (0, 0, length / 2 - gripper.tool_length))


def finger_solids(gripper: GripperConfig, side: int, width: float = 0.0) -> list[Solid]:
    """The pad and the shank of the finger on side +1 or -1, in the tool frame."""
    thickness, shank = gripper.finger_thickness, gripper.finger_length - gripper.pad_length
    middle = side * (width + thickness) / 2
    return [
        Solid.box((thickness, gripper.pad_width, gripper.pad_length), (middle, 0, 0)),
        Solid.box(
            (thickness, gripper.pad_width, shank), (middle + side * PAD_RELIEF, 0, -gripper.finger_length / 2)
        ),
    ]


def gripper_solids(gripper: GripperConfig, width: float) -> list[Solid]:
    return [palm_solid(gripper), *finger_solids(gripper, 1, width), *finger_solids(gripper, -1, width)]


def wall_solids(place: Place) -> list[Solid]:
    """A bin's four walls. Its floor is the table."""
    if place.wall_height == 0:
        return []
    (x, y), (across, deep), high, thick = place.center, place.size, place.wall_height, WALL_THICKNESS
    return [
        wall
        for side in (-0.5, 0.5)
        for wall in (
            Solid.box((thick, deep + 2 * thick, high), (x + side * (across + thick), y, high / 2)),
            Solid.box((across, thick, high), (x, y + side * (deep + thick), high / 2)),
        )
    ]


def divider_solids(place: Place) -> list[Solid]:
    """The low walls between a tray's pockets."""
    if not place.slots or place.divider_height == 0:
        return []
    dividers = []
    for axis, count in enumerate(place.slots):
        for line in range(1, count):
            size, center = [*place.size, place.divider_height], [*place.center, place.divider_height / 2]
            center[axis] += (line / count - 0.5) * size[axis]
            size[axis] = WALL_THICKNESS
            dividers.append(Solid.box(size, center))
    return dividers


def fixture_solids(cell: Cell) -> list[Solid]:
    """Everything fixed that stands on or above the table, in the world frame."""
    walls = [wall for place in cell.places.values() for wall in wall_solids(place) + divider_solids(place)]
    return walls + [Solid.box(fixture.size, fixture.center) for fixture in cell.fixtures]
