"""The driver of the gripper that the cell file names."""

from dentpick.cell.errors import InputError
from dentpick.cell.hardware import GripperConfig
from dentpick.real.grippers.dh import DhGripper
from dentpick.real.grippers.robotiq import RobotiqGripper


def gripper_for(config: GripperConfig) -> DhGripper | RobotiqGripper:
    """Not yet connected: use it in a `with` block."""
    if config.dh and not config.robotiq:
        return DhGripper(config, config.dh)
    if config.robotiq and not config.dh:
        return RobotiqGripper(config, config.robotiq)
    raise InputError("a real gripper needs one of [gripper.dh] and [gripper.robotiq], and not both")
