"""Opening a cell's real drivers, and first its emulators if it has any."""

import logging
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from dentpick.cell.config import Cell
from dentpick.cell.devices import Camera
from dentpick.cell.errors import InputError
from dentpick.cell.hardware import CameraConfig
from dentpick.cell.scan import Scan
from dentpick.perception.surroundings import calibration_of
from dentpick.real.folder_camera import FolderCamera
from dentpick.real.grippers.base import ModbusGripper
from dentpick.real.grippers.connect import gripper_for
from dentpick.real.hikrobot.arm import HikrobotArm
from dentpick.real.vizum.camera import VizumCamera

if TYPE_CHECKING:
    from dentpick.emulators.cell import EmulatedCell


class Drivers(ExitStack):
    """Each is opened when it is first asked for, and all are released on leaving."""

    def __init__(self, cell: Cell) -> None:
        super().__init__()
        self.cell = cell
        self.emulated: EmulatedCell | None = None

    def __enter__(self) -> Self:
        if self.cell.emulator:
            from dentpick.emulators.cell import EmulatedCell  # late: a real cell needs no simulator

            self.emulated = self.enter_context(EmulatedCell(self.cell))
            self.cell = self.emulated.cell
            logging.getLogger(__name__).info("every device is emulated: no hardware is reached")
        return self

    def camera(self, index: int = 0) -> Camera:
        config = self.cell.cameras[index]
        if config.vizum:
            return _Posed(self.enter_context(VizumCamera(config.vizum)), config)
        if config.folder:
            return _Posed(self.enter_context(FolderCamera(config.folder)), config)
        raise InputError("the camera has no driver: add [camera.vizum] or [camera.folder] to the cell file")

    def arm(self, control: bool) -> HikrobotArm:
        return self.enter_context(HikrobotArm(self.cell, control))

    def gripper(self) -> ModbusGripper:
        return self.enter_context(gripper_for(self.cell.gripper))


@dataclass(frozen=True)
class _Posed:
    camera: Camera
    config: CameraConfig

    def capture(self) -> Scan:
        scan = self.camera.capture()
        return replace(scan, T_world_scan=calibration_of(scan, self.config))
