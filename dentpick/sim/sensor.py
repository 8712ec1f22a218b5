"""What a triangulating depth sensor does to a perfect depth image."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.measured import REFERENCE_RANGE
from dentpick.cell.scan import Scan
from dentpick.sim.raster import Frame, unpacked

CORRELATED_SHARE = 0.3  # of the variance; it is blurred over 3×3 pixels
EDGE_JUMP = 0.008  # a depth step between neighbours that can throw a flying pixel
# Indexed by 16 fresh random bits a pixel, which is several times quicker than drawing Gaussians.
GAUSSIAN = ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)


@dataclass(frozen=True)
class SensorModel:
    noise: float  # standard deviation of depth, head on, at the reference range
    warp: float  # largest smooth error across the field
    baseline: float  # from camera to projector, along the rows
    steepest_deg: float  # half of the returns are lost at this incidence
    flying: float  # chance for a pixel at a depth step
    dropout: float  # chance for any pixel
    step: float = 0.0  # of quantised depth, at the reference range


PRESETS = {
    "ideal": None,
    "laser": SensorModel(0.0001, 0.0005, baseline=0.08, steepest_deg=80, flying=0.1, dropout=0.002),
    "structured": SensorModel(0.0003, 0.0005, baseline=0.1, steepest_deg=78, flying=0.3, dropout=0.003),
    "consumer": SensorModel(
        0.0015, 0.002, baseline=0.075, steepest_deg=72, flying=0.5, dropout=0.01, step=0.002
    ),
    # The data sheet gives 0.093 mm repeatability and 0.5 mm accuracy at 0.8 m.
    "vizum": SensorModel(0.000123, 0.0005, baseline=0.08, steepest_deg=78, flying=0.1, dropout=0.002),
}


class Sensor:
    """One unit of a model: its warp is drawn once, its noise afresh for each frame."""

    def __init__(self, model: SensorModel | None, rng: np.random.Generator) -> None:
        self._model, self._rng = model, rng
        self._warp_phases = rng.uniform(0, math.tau, 2)

    def scan(self, frame: Frame) -> Scan:
        depth, rgb = self.measure(frame)
        return Scan(frame.intrinsics.back_project(depth), depth.shape, rgb.reshape(-1, 3), frame.intrinsics)

    def measure(self, frame: Frame) -> tuple[Array, Array]:
        """Depth in metres, NaN where there is no return, and RGB."""
        return self._spoil(frame.depth, frame.plane_distance, frame.rgba, *frame.intrinsics.slopes())

    def _spoil(
        self, exact: Array, plane_distance: Array, rgba: Array, across: Array, down: Array
    ) -> tuple[Array, Array]:
        model = self._model
        if model is None:
            return np.where(np.isinf(exact), np.float32(np.nan), exact), unpacked(rgba)
        height, width = exact.shape
        across, down = across.astype(np.float32), down.astype(np.float32)
        dice = self._rng.bit_generator.random_raw((height + 2, width + 2)).view(np.uint16)
        dice = dice.reshape(height + 2, width + 2, 4)
        warp_across, warp_down = (
            (np.sin(phase + np.linspace(0, 1.5 * math.pi, count)) * model.warp / 2).astype(np.float32)
            for phase, count in zip(self._warp_phases, (width, height), strict=True)
        )
        depth = _add_noise(
            exact, plane_distance, across, down, warp_across, warp_down, dice, GAUSSIAN,
            model.noise, math.cos(math.radians(model.steepest_deg)), model.dropout,
        )  # fmt: skip
        _spoil_edges(depth, exact, across, dice, model.baseline, model.flying)
        if model.step:
            disparity_step = model.step / REFERENCE_RANGE**2
            depth = 1 / (np.round(1 / (depth * disparity_step)) * disparity_step)
        return depth, unpacked(_add_grain(rgba, dice))


@kernel
def _add_grain(rgba: Array, dice: Array) -> Array:
    """Brightness noise of 3.2 grey levels: the difference of two eight-sided dice."""
    grainy = np.empty_like(rgba)
    for row in range(rgba.shape[0]):
        for column in range(rgba.shape[1]):
            roll, pixel = np.int32(dice[row, column, 3]), np.int32(rgba[row, column])
            grain, packed = np.int32((roll & 7) - (roll >> 3 & 7)), np.int32(0xFF << 24)
            for shift in range(0, 24, 8):
                packed |= np.int32(
                    min(max(np.int32((pixel >> shift & 255) + grain), np.int32(0)), np.int32(255)) << shift
                )
            grainy[row, column] = packed
    return grainy


@kernel
def _add_noise(
    exact: Array,
    plane_distance: Array,
    across: Array,
    down: Array,
    warp_across: Array,
    warp_down: Array,
    dice: Array,
    gaussian: Array,
    noise: float,
    steepest_cos: float,
    dropout: float,
) -> Array:
    """Noise grows with the square of the range and as the surface turns away, until the return is lost."""
    height, width = exact.shape
    f = np.float32  # single precision doubles the vector width
    white_gain, blurred_gain = f(math.sqrt(1 - CORRELATED_SHARE)), f(math.sqrt(CORRELATED_SHARE) / 6)
    gain, lost_cos, fade = f(noise / REFERENCE_RANGE**2), f(steepest_cos - 0.04), f(2**16 / 0.08)
    kept = f((1 - dropout) * 2**16)
    depth, rows = np.empty_like(exact), np.empty((3, width + 2), np.float32)
    blurred, white, luck = (
        np.empty(width + 2, np.float32),
        np.empty(width, np.float32),
        np.empty(width, np.float32),
    )
    for row in range(-2, height):
        for column in range(width + 2):
            rows[(row + 2) % 3, column] = gaussian[dice[row + 2, column, 0]]
        if row < 0:
            continue
        above, middle, below = rows[row % 3], rows[(row + 1) % 3], rows[(row + 2) % 3]
        for column in range(width + 2):
            blurred[column] = above[column] + middle[column] + middle[column] + below[column]
        for column in range(width):
            white[column], luck[column] = gaussian[dice[row, column, 1]], dice[row, column, 2]
        stretch, warp = f(1) + down[row] * down[row], warp_down[row]
        for column in range(width):
            z = exact[row, column]
            ray = z * np.sqrt(stretch + across[column] * across[column])
            cos = plane_distance[row, column] / ray
            shared = blurred[column] + blurred[column + 1] + blurred[column + 1] + blurred[column + 2]
            error = (white_gain * white[column] + blurred_gain * shared) * gain * ray * ray / np.sqrt(cos)
            returned = luck[column] < min(kept, (cos - lost_cos) * fade)
            depth[row, column] = z + error + warp + warp_across[column] if returned else f(np.nan)
    return depth


@kernel
def _spoil_edges(
    depth: Array, exact: Array, across: Array, dice: Array, baseline: float, flying: float
) -> None:
    """Blank what the projector cannot light, and strew pixels between the two sides of a depth step."""
    height, width = exact.shape
    chance = flying * 2**16
    for row in range(height):
        up, low = max(row - 1, 0), min(row + 1, height - 1)
        horizon = math.inf
        for column in range(width - 1, -1, -1):
            z = exact[row, column]
            seen_from_projector = across[column] - baseline / z
            if seen_from_projector > horizon:
                depth[row, column] = np.nan
                continue
            horizon = seen_from_projector
            before, after = exact[row, max(column - 1, 0)], exact[row, min(column + 1, width - 1)]
            behind = max(max(before, after), max(exact[up, column], exact[low, column])) - z
            ahead = min(min(before, after), min(exact[up, column], exact[low, column])) - z
            jump = behind if behind > -ahead else ahead
            if EDGE_JUMP < abs(jump) < math.inf and dice[row, column, 3] < chance:
                depth[row, column] += jump * dice[row, column, 3] / chance
