"""The small pictures that a policy sees at every step, and the defect map that makes up for their size."""

import math
from dataclasses import replace

import numpy as np
from gymnasium import spaces

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.scan import Intrinsics, Scan
from dentpick.cell.transforms import X, Z, frame_with_z, rigid
from dentpick.envs.rollout import Rollout
from dentpick.perception.inspection import inspect
from dentpick.sim.camera import lens_of, sensor_model
from dentpick.sim.raster import Frame
from dentpick.sim.sensor import Sensor
from dentpick.sim.stage import Stage, furniture

FARTHEST = 5.0
WRIST_FOV, WRIST_BASELINE = math.radians(70), 0.018
WRIST_STANDOFF, WRIST_AIM = 0.03, 0.03  # from the palm's side; beyond the tool centre point


def image_spaces(height: int, width: int, prefix: str = "") -> dict[str, spaces.Space]:
    return {
        f"{prefix}depth": spaces.Box(0, FARTHEST, (height, width), np.float32),
        f"{prefix}rgb": spaces.Box(0, 255, (height, width, 3), np.uint8),
    }


def observed_depth(depth: Array) -> Array:
    return np.where(depth < FARTHEST, depth, np.float32(0))


class Images:
    """Through the cell's sensor model, so with its noise, shadows and drop-outs."""

    def __init__(self, cell: Cell, size: int, wrist_camera: bool, defect_map: bool) -> None:
        self._cell, full = cell, lens_of(cell.camera)
        self._lens = Intrinsics.from_fov(size, size, 2 * math.atan(full.width / 2 / full.fx))
        self._stage = Stage(cell, self._lens, cell.camera.T_world_camera)
        self._wrist_lens, self._furniture = Intrinsics.from_fov(size, size, WRIST_FOV), furniture(cell)
        eye = np.array([0, cell.gripper.palm_size[1] / 2 + WRIST_STANDOFF, -cell.gripper.finger_length])
        self._T_tool_camera = rigid(frame_with_z(WRIST_AIM * Z - eye, X), eye)
        self.spaces = image_spaces(size, size) | (image_spaces(size, size, "wrist_") if wrist_camera else {})
        if defect_map:
            self.spaces["defect_map"] = spaces.Box(0, 1, (size, size), np.float32)

    def reset(self, rollout: Rollout) -> None:
        self._rollout, model = rollout, sensor_model(self._cell.camera)
        self.rng = rollout.episode.spare_rng
        self._sensor = Sensor(model, self.rng)
        self._wrist_sensor = Sensor(model and replace(model, baseline=WRIST_BASELINE), self.rng)
        if "defect_map" in self.spaces and rollout.scan:
            self._defect_map = self._shrunk_defect_map(rollout.scan)

    def now(self) -> dict[str, Array]:
        props = self._rollout.world.props()
        images = _measured(self._sensor, self._stage.render(props))
        if "wrist_rgb" in self.spaces:
            wrist = Stage(
                self._cell, self._wrist_lens, self._rollout.tool @ self._T_tool_camera, self._furniture
            )
            images |= _measured(self._wrist_sensor, wrist.render(props), "wrist_")
        if "defect_map" in self.spaces:
            images["defect_map"] = self._defect_map.copy()
        return images

    def _shrunk_defect_map(self, scan: Scan) -> Array:
        """Each pixel takes its hottest point, so that a thin scratch is not averaged away."""
        heat, size = inspect(scan, self._cell).defect_map, self._lens.width
        warm = np.flatnonzero(heat > 0)
        pixels = np.rint(self._lens.project(scan.points[warm]))
        shown = ((pixels >= 0) & (pixels < size)).all(axis=1)
        columns, rows = pixels[shown].astype(int).T
        image = np.zeros((size, size), np.float32)
        np.maximum.at(image, (rows, columns), heat[warm[shown]])
        return image


def _measured(sensor: Sensor, frame: Frame, prefix: str = "") -> dict[str, Array]:
    depth, rgb = sensor.measure(frame)
    return {f"{prefix}depth": observed_depth(depth), f"{prefix}rgb": np.ascontiguousarray(rgb)}
