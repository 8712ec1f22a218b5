"""What must hold before a real arm is moved."""

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.devices import Arm, Devices
from dentpick.cell.errors import DeviceError, InputError
from dentpick.cell.kinematics import kinematics_of

STATED = {
    "arm": ("base", "base_yaw_deg", "a1", "a2", "c1", "c2", "c3", "c4", "lower_deg", "upper_deg", "home_deg"),
    "gripper": (
        *("stroke", "force", "tool_offset", "palm_size"),
        *("finger_length", "finger_thickness", "pad_width", "pad_length"),
    ),
}
NEAR_HOME = np.radians(3)


def unstated(cell: Cell, calibrated: bool = True) -> list[str]:
    """The settings whose defaults describe only the simulator, and which the cell file does not give."""
    missing = [
        f"{section}.{name}"
        for section, names in STATED.items()
        for name in names
        if name not in getattr(cell, section).model_fields_set
        or getattr(getattr(cell, section), name) is None
    ]
    missing += [name for name in ("fixtures", "places") if name not in cell.model_fields_set]
    missing += ["workspace"] * (cell.workspace is None)
    for index, camera in enumerate(cell.cameras if calibrated else ()):
        missing += [f"{f'extra_cameras.{index}' if index else 'camera'}.calibration"] * (camera.pose is None)
    return missing


def require_described(cell: Cell, calibrated: bool = True) -> None:
    if simulated := [name for name, is_real in cell.drivers.items() if not is_real]:
        raise InputError(f"nothing moves while some devices are real and others not: {', '.join(simulated)}")
    if missing := unstated(cell, calibrated):
        raise InputError(
            f"to move a real arm, the cell file itself must give {', '.join(missing)}: "
            "the defaults describe the simulator"
        )


def require_at_rest(devices: Devices, cell: Cell) -> None:
    """After a fault, it is for a person to take the part out and bring the arm home."""
    if devices.gripper.state().contact:
        raise DeviceError("the gripper is holding something: take it out, and run again")
    require_home(devices.arm, cell)


def require_home(arm: Arm, cell: Cell) -> None:
    offsets = arm.state().joints - kinematics_of(cell).home
    if np.abs(offsets).max() > NEAR_HOME:
        worst = int(np.abs(offsets).argmax())
        raise DeviceError(
            f"the arm is not at home (joint {worst + 1} is {np.degrees(offsets[worst]):.0f}° off): "
            "jog it to arm.home_deg with the pendant"
        )
