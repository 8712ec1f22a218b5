"""The cell file's sections for the camera, the arm and the gripper."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationInfo, model_validator

from dentpick.cell.drivers.cameras import FolderConfig, VizumConfig
from dentpick.cell.drivers.grippers import DhConfig, RobotiqConfig
from dentpick.cell.drivers.hikrobot import HikrobotConfig
from dentpick.cell.errors import InputError
from dentpick.cell.measured import Calibration, Pose, SensorNoise, load_calibration
from dentpick.cell.settings import AnyCase, Coordinate, Length, PerJoint, Point, Positive, Section, Small


class CameraConfig(Section):
    sensor: Annotated[Literal["ideal", "laser", "structured", "consumer", "vizum"], AnyCase] = "laser"
    width: int = Field(640, ge=16, le=4096)
    height: int = Field(480, ge=16, le=4096)
    fov_deg: float = Field(35.0, ge=5, le=120)
    mount_height: Length = 0.8
    tilt_deg: float = Field(30.0, ge=0, le=70)
    azimuth_deg: float = 0.0
    pose: Pose | None = None
    calibration: Calibration | None = None  # given as a file's name; its pose replaces `pose`
    noise: SensorNoise | None = None
    viewpoint: Point | None = None
    vizum: VizumConfig | None = None
    folder: FolderConfig | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_calibration(cls, settings: Any, info: ValidationInfo) -> Any:
        """A file's name gives way to its contents, so that a stored cell needs no file."""
        file = settings.get("calibration") if isinstance(settings, dict) else None
        if not isinstance(file, str | Path):
            return settings
        try:
            calibration = load_calibration((info.context or Path()) / Path(file).expanduser())
        except InputError as error:
            raise ValueError(f"calibration: {error}") from error
        return settings | {"calibration": calibration, "pose": calibration.pose}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.vizum and self.folder:
            raise ValueError("a camera has one driver: `vizum` or `folder`")
        if self.calibration and self.pose is None:
            raise ValueError("calibration must be the name of a file that `dentpick calibrate` wrote")
        return self

    @property
    def T_world_camera(self) -> np.ndarray:
        """The calibrated pose, or else a mount that looks at the origin."""
        from dentpick.cell.transforms import X, Z, rigid, rotation  # late: reading a cell file needs no Numba

        if self.pose is not None:
            return np.array(self.pose)
        tilt = math.radians(self.tilt_deg)
        mount = rigid(
            rotation(X, math.pi + tilt), (0, -self.mount_height * math.tan(tilt), self.mount_height)
        )
        return rigid(rotation(Z, math.radians(self.azimuth_deg))) @ mount


class ArmConfig(Section):
    """An arm with a spherical wrist, by its OPW lengths. The defaults are the Hikrobot HAR7-910's."""

    base: Point = (0.0, 0.55, 0.0)
    base_yaw_deg: float = -90.0
    a1: Coordinate = 0.040
    a2: Coordinate = -0.0325
    c1: Length = 0.353
    c2: Length = 0.440
    c3: Length = 0.429
    c4: Length = 0.080
    lower_deg: PerJoint = (-154.5, -137, -75, -200, -130, -360)
    upper_deg: PerJoint = (154.5, 92, 210, 200, 130, 360)
    speed_deg: PerJoint = (330, 265, 355, 440, 450, 700)
    home_deg: PerJoint = (0, 8, -47, 0, -51, 0)
    acceleration_deg: PerJoint = (300, 300, 400, 800, 800, 1200)
    tool_speed: Positive = 0.6
    tool_acceleration: Positive = 2.0
    jerk_time: Positive = 0.08
    hikrobot: HikrobotConfig | None = None

    @model_validator(mode="after")
    def _limits_make_sense(self) -> Self:
        if not all(
            a <= q <= b for a, q, b in zip(self.lower_deg, self.home_deg, self.upper_deg, strict=True)
        ):
            raise ValueError("home_deg must lie between lower_deg and upper_deg")
        if min(*self.speed_deg, *self.acceleration_deg) <= 0:
            raise ValueError("speed_deg and acceleration_deg must be positive")
        return self


class GripperConfig(Section):
    stroke: Small = 0.085
    force: Positive = 12.0
    force_alarm: Positive = 15.0
    speed: Positive = 0.1
    pad_friction: float = Field(0.9, ge=0, le=5)
    pad_width: Small = 0.018
    pad_length: Small = 0.018
    finger_length: Small = 0.065
    finger_thickness: Small = 0.008
    palm_size: tuple[Small, Small, Small] = (0.11, 0.045, 0.07)
    tool_offset: Small | None = None  # from the flange to the middle of the pads, if an adapter adds to it
    dh: DhConfig | None = None
    robotiq: RobotiqConfig | None = None

    @model_validator(mode="after")
    def _can_grip(self) -> Self:
        if self.force >= self.force_alarm:
            raise ValueError("force must be below force_alarm, or every grip would raise the alarm")
        if self.pad_length > self.finger_length:
            raise ValueError("pad_length cannot exceed finger_length")
        if self.tool_length < self.finger_length:
            raise ValueError("tool_offset leaves no room for the fingers")
        return self

    @property
    def tool_length(self) -> float:
        """From the flange to the tool centre point, midway between the pads' centres."""
        return self.tool_offset or self.palm_size[2] + self.finger_length - self.pad_length / 2
