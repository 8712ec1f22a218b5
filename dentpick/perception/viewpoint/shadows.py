"""Finding the sensor from the gaps that parts leave in the table behind them.

Seen from the sensor, the parts' points fill those gaps as densely as the table's fill the rest of the view.
From anywhere else they crowd each other, or cover table that was seen.
"""

import itertools
import math

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.transforms import Z, apply, invert, rigid
from dentpick.perception.planes import FEET, TOLERANCE, plane_frame, supporting_plane
from dentpick.perception.robust import some, spread
from dentpick.perception.view import point_pitch

MOST_POINTS, MOST_RAISED = 400_000, 20_000
STANDING, FEWEST_STANDING = (0.012, 0.1), 3  # the heights at which sampled points show which way is up
TALLEST, LOWEST_SENSOR = 0.3, 0.1
OVERHEAD = 4  # where a sensor is put for want of clues: this many of the scan's radii up
SMALLEST_TABLE, LEAST_SHARE = 0.08, 0.4  # the radius of the scan, and the table's share of it
CELL_PITCHES, MOST_CELLS, COARSEST_CELL = 2.5, 600, 0.01
OFF_TABLE = 2.0  # the crowding charged for a point with no table behind it
SLOPES, HEIGHTS = np.linspace(-1.8, 1.8, 19), (0.7, 1.5, 3.0)  # to start from; heights in sizes of the table
SIMPLEX = 0.15 * np.eye(4, 3)
CONVINCING, AS_GOOD = 1.85, 0.03


def sensor_by_shadows(points: Array, claims: list[Array]) -> Array | None:
    """A claimed position wins if it is about as good as the best. None if there is nothing to go by."""
    points = some(points, MOST_POINTS).astype(float)
    points = points[np.isfinite(points.sum(axis=1))]
    T_scan_table, has_parts = _upright_table(some(points, 4000))
    if T_scan_table is None:
        return None
    T_table_scan = invert(T_scan_table)
    claims = [claim for claim in claims if apply(T_table_scan, claim)[2] > LOWEST_SENSOR]
    local = apply(T_table_scan, points)
    radius, share = np.linalg.norm(local.std(axis=0)), (np.abs(local[:, 2]) < TOLERANCE).mean()
    is_plainly_table = radius > SMALLEST_TABLE and share > LEAST_SHARE
    guess = apply(T_scan_table, OVERHEAD * radius * Z) if is_plainly_table and not claims else None
    if not has_parts:
        return guess
    shadows = _Shadows(local)
    if not shadows.are_resolved:
        return None
    places = [*claims, apply(T_scan_table, shadows.clearest_view())]
    crowding = np.array([shadows.crowding(apply(T_table_scan, place)) for place in places])
    if crowding.min() > CONVINCING:  # as when several views were merged
        return guess
    return places[int(np.argmax(crowding < crowding.min() + AS_GOOD))]


def _upright_table(sample: Array) -> tuple[Array | None, bool]:
    """The table's frame, with z to the side where things stand, and whether any do."""
    middle, axes = plane_frame(sample, sample[0])
    frames, loads = [], []
    for eye in middle + axes[:, 2], middle - axes[:, 2]:
        if (on_table := supporting_plane(sample, eye)) is None:
            return None, False
        center, rotation = plane_frame(sample[on_table], eye)
        local = (sample - center) @ rotation
        low, high = np.percentile(local[on_table], [1, 99], axis=0)
        low[2], high[2] = STANDING
        frames.append(rigid(rotation, center))
        loads.append(((local > low) & (local < high)).all(axis=1).sum())
    if max(loads) >= FEWEST_STANDING:
        return frames[np.argmax(loads)], True
    # Up is then towards an origin that is clear of the plane, or else along z.
    heights = [invert(frame)[2, 3] for frame in frames]
    return frames[np.argmax(heights if max(heights) > LOWEST_SENSOR else [T[2, 2] for T in frames])], False


class _Shadows:
    """In a frame whose z = 0 is the table."""

    def __init__(self, points: Array) -> None:
        from scipy.ndimage import binary_fill_holes, maximum_filter, minimum_filter, uniform_filter

        heights = points[:, 2]
        clear = np.clip(4 * spread(heights[np.abs(heights) < FEET[0]]), TOLERANCE, FEET[0])
        table, raised = points[np.abs(heights) < clear, :2], points[(heights > clear) & (heights < TALLEST)]
        self._corner, far = np.percentile(table, [0.05, 99.95], axis=0)
        self.size = float((far - self._corner).max())
        table = table[((table >= self._corner) & (table <= far)).all(axis=1)] - self._corner
        self._cell = max(CELL_PITCHES * point_pitch(table), self.size / MOST_CELLS)
        self._raised, self._weight = some(raised, MOST_RAISED), max(len(raised) / MOST_RAISED, 1.0)
        self.are_resolved = self._cell < COARSEST_CELL
        self._counts = np.zeros(((far - self._corner) / self._cell + 2).astype(int))
        _splat(self._counts, table / self._cell, 1.0)
        seen = self._counts > 0
        inner = minimum_filter(seen, 3).astype(float)
        self._full = uniform_filter(self._counts * inner, 41) / (uniform_filter(inner, 41) + 1e-9)
        self._full[self._full < 0.1] = np.median(self._counts[seen])
        self._full[~binary_fill_holes(minimum_filter(maximum_filter(seen, 9), 9))] = np.nan

    def crowding(self, sensor: Array) -> float:
        """The mean density where the raised points fall in that view: 1 if they only fill gaps."""
        if sensor[2] < LOWEST_SENSOR:
            return math.inf
        eye, raised = sensor - (*self._corner, 0), self._raised
        stretch = eye[2] / np.maximum(eye[2] - raised[:, 2:], 1e-3)
        flat = (eye[:2] + (raised[:, :2] - sensor[:2]) * stretch) / self._cell
        return _mean_density(self._counts, self._full, flat, self._weight)

    def clearest_view(self) -> Array:
        from scipy.optimize import minimize

        middle = np.append(np.median(self._raised[:, :2], axis=0), 0)

        def place(view: Array) -> Array:
            """From the slopes of the line to the sensor, and its nearness: shadows are linear in those."""
            return np.asarray(middle + np.append(view[:2], 1) * self.size / max(view[2], 0.1))

        def cost(view: Array) -> float:
            return self.crowding(place(view))

        starts = np.array(list(itertools.product(SLOPES, SLOPES, 1 / np.array(HEIGHTS))))
        simplexes = (start + SIMPLEX for start in sorted(starts, key=cost)[:3])
        fits = [
            minimize(cost, each[0], method="Nelder-Mead", options={"initial_simplex": each}, tol=1e-3)
            for each in simplexes
        ]
        return place(min(fits, key=lambda fit: fit.fun).x)


@kernel
def _splat(counts: Array, flat: Array, weight: float) -> None:
    """Share each point among its four cells, so that the counts change smoothly as the points move."""
    for x, y in flat:
        if 0 <= x < counts.shape[0] - 1 and 0 <= y < counts.shape[1] - 1:
            for i in range(int(x), int(x) + 2):
                for j in range(int(y), int(y) + 2):
                    counts[i, j] += weight * (1 - abs(x - i)) * (1 - abs(y - j))


@kernel
def _mean_density(table: Array, full: Array, flat: Array, weight: float) -> float:
    counts, total = table.copy(), 0.0
    _splat(counts, flat, weight)
    for x, y in flat:
        density = math.nan
        if 0 <= x < counts.shape[0] - 1 and 0 <= y < counts.shape[1] - 1:
            density = 0.0
            for i in range(int(x), int(x) + 2):
                for j in range(int(y), int(y) + 2):
                    density += counts[i, j] / full[i, j] * (1 - abs(x - i)) * (1 - abs(y - j))
        total += OFF_TABLE if math.isnan(density) else max(density, 1.0)
    return total / len(flat)
