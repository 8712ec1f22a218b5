"""How something was seen, and where the sensor saw nothing."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dentpick.cell.arrays import Array, kernel, unsigned
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, frame_with_z, invert, rigid, unit
from dentpick.perception.robust import middle, some
from dentpick.perception.table import Table

WIDEST_SLOPE = 1.5  # of a ray from the middle of the view
FINEST_CELL = 0.002  # in slope
MARGIN = 0.06
SAMPLES_ACROSS = 16


@dataclass(frozen=True)
class Sighting:
    """In the table frame."""

    sensor: Array
    floor: float  # the table's height there
    pitch: float
    noise: float

    @classmethod
    def of(cls, points: Array, table: Table, pitch: float) -> Sighting:
        x, y, _ = middle(points).tolist()
        return cls(table.sensor, table.height_at(x, y), pitch, table.noise_at(x, y))

    @property
    def tolerance(self) -> float:
        """How far off its surface a point can lie."""
        return max(4.5 * self.noise, 0.0005)


class FreeSpace:
    """The nearest return in each direction from the sensor: all before it is empty."""

    def __init__(self, table: Table, raised: Array, pitch: float) -> None:
        """It is known only around the raised points."""
        self._table, self._raised, self._pitch = table, raised, pitch
        self._distance = float(np.linalg.norm(table.sensor))
        self._T_view_table = invert(rigid(frame_with_z(-table.sensor), table.sensor))
        self._cell = max(2 * pitch / self._distance, FINEST_CELL)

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
        projection, shape, nearest = self._map
        cells, depths = _cells_and_depths(np.ravel(points), projection, shape)
        return np.asarray(np.isfinite(nearest[cells]) & (nearest[cells] > depths + tolerance))

    @cached_property
    def _map(self) -> tuple[Array, tuple[int, int], Array]:
        """The matrix that projects the table frame on the map, its shape, and each cell's depth."""
        view = apply(self._T_view_table, some(self._raised, 2000))
        slopes = (view[:, :2] / np.maximum(view[:, 2:], 1e-3)).clip(-WIDEST_SLOPE, WIDEST_SLOPE)
        low, high = slopes.min(axis=0) - MARGIN / self._distance, slopes.max(axis=0) + MARGIN / self._distance
        columns, rows = ((high - low) / self._cell).astype(int).tolist()
        lens = np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, self._cell]]) / self._cell
        projection, points = lens @ self._T_view_table[:3], self._table.scan.points
        per_cell = (self._cell * self._distance / self._pitch) ** 2
        stride = int(per_cell / 4) // 2 * 2 + 1  # odd, to keep out of step with an image's rows
        of_scan = (projection @ self._table.T_table_scan).astype(points.dtype)
        nearest = _least_in_each(
            *_cells_and_depths(points[::stride].ravel(), of_scan, (rows, columns)), rows * columns
        )
        return projection, (rows, columns), nearest


@kernel
def _cells_and_depths(coordinates: Array, P: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """Points off the map get the cell after its last. They come flat, so that the loop is vectorised."""
    count, (rows, columns) = len(coordinates) // 3, shape
    cells, depths = np.empty(count, np.int32), np.empty(count, np.float32)
    (a, b, c, d), (e, f, g, h), (p, q, r, s) = P[0], P[1], P[2]
    for i in range(count):
        x, y, z = coordinates[3 * i], coordinates[3 * i + 1], coordinates[3 * i + 2]
        depths[i] = depth = p * x + q * y + r * z + s
        column, row = (a * x + b * y + c * z + d) / depth, (e * x + f * y + g * z + h) / depth
        on_map = (depth > 0) & (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        cells[i] = np.int32(row) * columns + np.int32(column) if on_map else rows * columns
    return cells, depths


@kernel
def _least_in_each(cells: Array, depths: Array, count: int) -> Array:
    least = np.full(count + 1, np.inf, np.float32)
    for i in range(len(cells)):
        if cells[i] < count:
            least[unsigned(cells[i])] = min(least[unsigned(cells[i])], depths[i])
    return least
