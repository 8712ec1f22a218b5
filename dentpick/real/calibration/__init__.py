"""Eye-to-hand calibration from 3D data alone, with a sphere in the gripper."""

from dentpick.cell.measured import Calibration, load_calibration, save_calibration
from dentpick.real.calibration.poses import calibration_poses
from dentpick.real.calibration.procedure import CLOSE_PROMPT, calibrate

__all__ = [
    "CLOSE_PROMPT",
    "Calibration",
    "calibrate",
    "calibration_poses",
    "load_calibration",
    "save_calibration",
]
