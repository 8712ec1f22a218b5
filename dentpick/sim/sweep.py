"""A line-laser scanner that sweeps its line over the scene and gives an unordered cloud, as Vizum's do."""

import math

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.scan import Intrinsics, Scan
from dentpick.sim.raster import Frame
from dentpick.sim.sensor import Sensor
from dentpick.sim.stage import ROBOT_INSTANCE

# The data sheet's field at 0.8 m is 1187 mm along the line and 724 mm across the sweep.
LENS = Intrinsics.from_fov(1920, 1216, 2 * math.atan(1187 / 1600))
HALF_SWEEP = math.atan(724 / 1600)
LINES, LINE_POINTS = 340, 790
LINE_JITTER, POINT_JITTER = 0.25, 0.35  # the most that either strays from its place, in spacings
NEAREST, FARTHEST = 0.3, 1.6
DROPOUT_RUN, FALSE_RUN = 4, 2  # the most points in a row along a line
FALSE_OFFSETS = (0.002, 0.02)  # before or behind the surface


class SweptSensor(Sensor):
    """Each point is one pixel of a frame drawn through `LENS`, which is three times finer than the cloud."""

    metal_dropout, metal_false = 0.03, 0.003  # shares of the points on a part, which is shiny

    def scan(self, frame: Frame) -> Scan:
        rows, columns = self._pixels()
        across, down = LENS.slopes()
        # The baseline lies along the sweep, so each line is a column of the image that is measured.
        exact, planes, rgba = (
            each[rows, columns] for each in (frame.depth, frame.plane_distance, frame.rgba)
        )
        depth, rgb = self._spoil(exact, planes, rgba, down[rows[0]], across[columns].mean(axis=1))
        instances = frame.instances[rows, columns]
        metal = (instances > 0) & (instances != ROBOT_INSTANCE)
        depth[metal & (self._runs(self.metal_dropout, DROPOUT_RUN) > 0)] = np.nan
        ghosts = self._runs(self.metal_false, FALSE_RUN)
        false = metal & (ghosts > 0)
        signed = 2 * ghosts[false] - 1
        depth[false] += np.copysign(np.interp(np.abs(signed), (0, 1), FALSE_OFFSETS), signed)
        place, line = np.nonzero((depth > NEAREST) & (depth < FARTHEST))
        rays = np.column_stack([across[columns[place, line]], down[rows[0, line]], np.ones(len(line))])
        return Scan((rays * depth[place, line, None]).astype(np.float32), colors=rgb[place, line])

    def _pixels(self) -> tuple[Array, Array]:
        """Lines step evenly in angle, but for the motor's jitter; each starts where it likes."""
        steps = np.arange(LINES) + 0.5 + self._rng.uniform(-LINE_JITTER, LINE_JITTER, LINES)
        rows = LENS.cy + LENS.fy * np.tan((2 * steps / LINES - 1) * HALF_SWEEP)
        places = np.arange(LINE_POINTS)[:, None] + self._rng.random(LINES)
        places += self._rng.uniform(-POINT_JITTER, POINT_JITTER, places.shape)
        columns = (places * LENS.width / LINE_POINTS).clip(0, LENS.width - 1)
        return rows.round().astype(int)[None], columns.astype(int)

    def _runs(self, share: float, longest: int) -> Array:
        """Zero, but for short runs along the lines that cover that share: each has one number from 0 to 1."""
        marks = np.zeros((LINE_POINTS + longest, LINES), np.float32)
        count = round(share * LINE_POINTS * LINES * 2 / (longest + 1))
        starts, lines, lengths = self._rng.integers((LINE_POINTS, LINES, longest), size=(count, 3)).T
        values = self._rng.random(count)
        for step in range(longest):
            reached = lengths >= step
            marks[starts[reached] + step, lines[reached]] = values[reached]
        return marks[:LINE_POINTS]
