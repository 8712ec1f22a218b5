"""The simulated RGB-D camera."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.hardware import CameraConfig
from dentpick.cell.scan import Intrinsics, Scan
from dentpick.sim.raster import Frame
from dentpick.sim.sensor import PRESETS, Sensor, SensorModel
from dentpick.sim.stage import Stage
from dentpick.sim.sweep import LENS, SweptSensor
from dentpick.sim.world import World

EXPOSURE = 1 / 30
FLAWLESS = SensorModel(0.0, 0.0, baseline=0.0, steepest_deg=90, flying=0.0, dropout=0.0)


def sensor_model(camera: CameraConfig) -> SensorModel | None:
    """The named preset, with any measured figures in place of its own."""
    preset = PRESETS[camera.sensor]
    return (
        replace(preset or FLAWLESS, **camera.noise.model_dump(exclude_none=True)) if camera.noise else preset
    )


def camera_stage(cell: Cell, camera: CameraConfig | None = None) -> Stage:
    camera = camera or cell.camera
    return Stage(cell, lens_of(camera), camera.T_world_camera)


def lens_of(camera: CameraConfig) -> Intrinsics:
    if camera.sensor == "vizum":
        return LENS
    return Intrinsics.from_fov(camera.width, camera.height, math.radians(camera.fov_deg))


class SimCamera:
    def __init__(
        self, world: World, stage: Stage, rng: np.random.Generator, camera: CameraConfig | None = None
    ) -> None:
        self._world, self._stage = world, stage
        camera = camera or world.cell.camera
        self._sensor = (SweptSensor if camera.sensor == "vizum" else Sensor)(sensor_model(camera), rng)
        self.calibration: Array = stage.T_world_camera  # the pose that scans claim; a scenario may spoil it
        self.watchers: list[Callable[[Stage, Frame, Scan], None]] = []

    def capture(self) -> Scan:
        self._world.wait(EXPOSURE)
        frame = self._stage.render(self._world.props())
        scan = replace(self._sensor.scan(frame), T_world_scan=self.calibration, origin_stated=True)
        for watcher in self.watchers:
            watcher(self._stage, frame, scan)
        return scan
