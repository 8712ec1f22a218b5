"""One open camera. These calls block inside the SDK, for as long as it likes."""

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.drivers.cameras import VizumConfig
from dentpick.real.vizum import abi
from dentpick.real.vizum.discovery import describe, find_camera
from dentpick.real.vizum.sdk import Sdk


@dataclass(frozen=True)
class Device:
    sdk: Sdk
    handle: int
    name: str
    point_type: abi.PointType

    def sweep(self) -> Array:
        """A copy of the SDK's points, as it lays them out."""
        image, count, points = ctypes.c_void_p(), ctypes.c_uint(), ctypes.c_void_p()
        number, layout = self.point_type
        try:
            self.sdk.require(
                "PointCloudSnapShort", self.handle, number, 0, False, False, image, count, points
            )
            size = count.value * layout.itemsize
            return np.frombuffer(ctypes.string_at(points, size) if points else b"", layout)
        finally:
            if image or points:
                self.sdk.call("ReleasePointCloudSnapShortResult", image, points)


@contextmanager
def open_device(sdk: Sdk, config: VizumConfig) -> Iterator[Device]:
    """Each step is undone whatever the others' results, since a lost camera refuses them all."""
    with sdk.started(), ExitStack() as undo:
        camera, code = find_camera(sdk, config), ctypes.c_int()
        if handle := sdk.call("OpenDevice", camera, abi.OpenParam(), code):
            undo.callback(sdk.call, "CloseDevice", handle)
        if code.value or not handle:
            raise sdk.failure("OpenDevice", code.value or -1)
        colored = config.rgb and sdk.ask("IsSupportRGBCamera", handle)
        if colored and not sdk.ask("IsEnableRGB", handle):
            sdk.require("EnableRGB", handle, True)
            undo.callback(sdk.call, "EnableRGB", handle, False)
        sdk.require("BeginDetectLaser", handle)
        undo.callback(sdk.call, "EndDetectLaser", handle)
        if config.configure:
            _configure(sdk, handle)
        yield Device(sdk, handle, describe(camera), abi.COLORED if colored else abi.PLAIN)


def _configure(sdk: Sdk, handle: int) -> None:
    sdk.require("SetTriggerMode", handle, abi.MASTER_TRIGGER)
    if sdk.ask("IsSupportCoverCamera", handle):
        sdk.require("CoverCamera", handle, False)
    if sdk.ask("IsSupportSwingMotor", handle):
        sdk.require("EnableCalibROI", handle, False)
        sdk.require("EnableSwingMotor", handle, True)
        sdk.require("SetSwingScanMode", handle, abi.SWEEP_ONCE)
        sdk.require("RotateSwingToStartPos", handle)
