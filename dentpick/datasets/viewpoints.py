"""Cameras drawn around the cell's own."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.scan import Intrinsics
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import X, Z, rigid, rotation
from dentpick.sim.camera import lens_of

CLOSE_UP_MARGIN = 1.15  # of the picture's side over the part's diagonal


class Viewpoint(NamedTuple):
    lens: Intrinsics
    T_world_camera: Array


def draw_viewpoint(
    cell: Cell, rng: np.random.Generator, turn: float = 0.0, strength: float = 1.0
) -> Viewpoint:
    """Swung about what the camera looks at, after `turn` radians round it. At strength 0, not varied."""
    config, T, lens = cell.dataset, cell.camera.T_world_camera, lens_of(cell.camera)
    spans = np.radians([config.azimuth_deg, config.tilt_deg, config.roll_deg])
    azimuth, tilt, roll = strength * rng.uniform(-spans, spans)
    farther, zoom = (rng.uniform(*span) ** strength for span in (config.distance, config.focal_length))
    distance = -T[:3, 3] @ T[:3, 2]
    axes = rotation(Z, turn + azimuth) @ T[:3, :3] @ rotation(X, tilt) @ rotation(Z, roll)
    eye = T[:3, 3] + distance * (T[:3, 2] - farther * axes[:, 2])
    if cell.camera.sensor != "vizum":  # whose sweep fixes its lens
        lens = replace(lens, fx=lens.fx * zoom, fy=lens.fy * zoom)
    return Viewpoint(lens, rigid(axes, eye))


def close_up(viewpoint: Viewpoint, solid: Solid, pixels: int) -> Viewpoint:
    """From the same direction and distance, with the part in the middle of a square that it nearly fills."""
    axes, distance = viewpoint.T_world_camera[:3, :3], np.linalg.norm(viewpoint.T_world_camera[:3, 3])
    field = 2 * math.atan(CLOSE_UP_MARGIN * np.linalg.norm(solid.size) / 2 / distance)
    return Viewpoint(
        Intrinsics.from_fov(pixels, pixels, field), rigid(axes, solid.center - distance * axes[:, 2])
    )
