"""How something was seen, and where the sensor saw nothing."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.distance import to_local
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, frame_with_z, invert, rigid, unit
from dentpick.perception.table import Table

WIDEST_SLOPE = 1.5  # of a ray from the middle of the view
MOST_CELLS = 1500
SAMPLES_ACROSS = 16


@dataclass(frozen=True)
class Sighting:
    """In the table frame."""

    sensor: Array
    floor: float  # the table's height there
    pitch: float
    noise: float

    @property
    def tolerance(self) -> float:
        """How far off its surface a point can lie."""
        return max(4.5 * self.noise, 0.0005)


class FreeSpace:
    """The nearest return in each direction from the sensor: all before it is empty."""

    def __init__(self, table: Table, pitch: float) -> None:
        self._table, self._distance = table, float(np.linalg.norm(table.sensor))
        self._T_table_view = rigid(frame_with_z(-table.sensor), table.sensor)
        self._cell = max(2 * pitch / self._distance, 2 * WIDEST_SLOPE / MOST_CELLS)

    def contradiction(self, solid: Solid, tolerance: float) -> float:
        """The share of a solid's outline through which the sensor saw something farther off."""
        ragged = np.minimum(tolerance, 0.2 * solid.size)  # a noisy sensor draws outlines poorly too
        solid = replace(solid, size=solid.size - ragged, edge_radius=0.0)
        points, normals = solid.surface(solid.size.max() / SAMPLES_ACROSS)
        facing = (unit(self._table.sensor - points) * normals).sum(axis=1)
        front = facing > 0.25
        empty = self.is_empty(points[front], (tolerance + self._cell * self._distance) / facing[front])
        return float(facing[front] @ empty / (facing[front].sum() + 1e-9))

    def is_empty(self, points: Array, tolerance: Array | float) -> Array:
        """Where the sensor got no return, nothing is known to be empty."""
        view = apply(invert(self._T_table_view), points)
        cells = ((view[:, :2] / view[:, 2:] + WIDEST_SLOPE) / self._cell).astype(int)
        column, row = cells.clip(0, len(self._depths) - 1).T
        gap = self._depths[row, column] - view[:, 2]
        return np.asarray(np.isfinite(gap) & (gap > tolerance))

    @cached_property
    def _depths(self) -> Array:
        T_scan_view = invert(self._table.T_table_scan) @ self._T_table_view
        return _nearest_depths(self._table.scan.points, T_scan_view, self._cell)


@kernel
def _nearest_depths(points: Array, T_scan_view: Array, cell: float) -> Array:
    side = int(2 * WIDEST_SLOPE / cell) + 1
    depths = np.full((side, side), np.inf, np.float32)
    for i in range(len(points)):
        x, y, z = to_local(T_scan_view, points[i, 0], points[i, 1], points[i, 2])
        if max(abs(x), abs(y)) < WIDEST_SLOPE * z:
            column, row = int((x / z + WIDEST_SLOPE) / cell), int((y / z + WIDEST_SLOPE) / cell)
            depths[row, column] = min(depths[row, column], z)
    return depths
