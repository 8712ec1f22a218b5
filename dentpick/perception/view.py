"""Points as the sensor saw them. Range noise does not disturb this view, and it needs no pixel grid."""

import math
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array, counting_sort, inlined, kernel, unsigned
from dentpick.cell.distance import to_local
from dentpick.cell.transforms import frame_with_z, rigid
from dentpick.perception.robust import middle, some

MOST_CELLS = 2000  # along either side, when counting points


class Buckets(NamedTuple):
    """Flat points sorted into square cells, row by row, for finding neighbours."""

    flat: Array  # sorted, in cells from the corner
    starts: Array
    columns: int
    rows: int
    size: float


def flatten(points: Array, sensor: Array, center: Array) -> Array:
    """Project along the rays onto the plane that faces the sensor at `center`: metres from the corner."""
    gaze = center - sensor
    return _project(points, rigid(frame_with_z(gaze), sensor), math.sqrt(gaze @ gaze))


def rays_near(points: Array, sensor: Array, center: Array, radius: float) -> Array:
    """The indices of the points whose rays pass within a radius of a centre."""
    return np.flatnonzero(_in_cone(points, sensor, center - sensor, radius))


@kernel
def _in_cone(points: Array, apex: Array, axis: Array, radius: float) -> Array:
    inside, reach = np.empty(len(points), np.bool_), axis[0] ** 2 + axis[1] ** 2 + axis[2] ** 2 - radius**2
    for i in range(len(points)):
        x, y, z = points[i, 0] - apex[0], points[i, 1] - apex[1], points[i, 2] - apex[2]
        along = x * axis[0] + y * axis[1] + z * axis[2]
        inside[i] = along * abs(along) > reach * (x * x + y * y + z * z)
    return inside


def pitch_of(points: Array, sensor: Array) -> float:
    return point_pitch(flatten(points, sensor, middle(some(points, 100))))


@kernel
def point_pitch(flat: Array) -> float:
    """The side of the square that one point stands for, wherever the view is filled."""
    extent = max(_far_corner(flat)) + 1e-9
    pitch = extent / math.sqrt(len(flat))
    for _ in range(6):
        size, previous = max(5 * pitch, extent / MOST_CELLS), pitch
        cells, columns, rows = _cells(flat, size)
        pitch = size / math.sqrt(_usual_count(cells, columns * rows))
        if 0.8 < pitch / previous < 1.25:
            break
    return pitch


@kernel
def _usual_count(cells: Array, count: int) -> float:
    """The mean number of points in the cells that are full, which those on a border are not."""
    counts, points_by_count = np.zeros(count, np.int64), np.zeros(len(cells) + 1, np.int64)
    for cell in cells:
        counts[cell] += 1
    for each in counts:
        points_by_count[each] += each
    typical, passed = 0, 0
    while passed < 0.6 * len(cells):
        typical += 1
        passed += points_by_count[typical]
    points, full = 0.0, 0
    for each in counts:
        if each >= 0.8 * typical:
            points, full = points + each, full + 1
    return points / full


def bucket(flat: Array, size: float) -> tuple[Buckets, Array]:
    """The buckets, and the order that sorts anything given for each point to match them."""
    cells, columns, rows = _cells(flat, size)
    starts, order = counting_sort(cells, columns * rows)
    return Buckets(flat.take(order, axis=0) / size, starts, columns, rows, size), order


@kernel
def _project(points: Array, T_table_view: Array, distance: float) -> Array:
    flat, left, top = np.empty((len(points), 2)), math.inf, math.inf
    for i in range(len(points)):
        x, y, z = to_local(T_table_view, points[i, 0], points[i, 1], points[i, 2])
        scale = distance / max(z, 0.1 * distance)
        flat[i, 0], flat[i, 1] = x * scale, y * scale
        left, top = min(left, x * scale), min(top, y * scale)
    for i in range(len(points)):
        flat[i, 0] -= left
        flat[i, 1] -= top
    return flat


@inlined
def _far_corner(flat: Array) -> tuple[float, float]:
    right = bottom = 0.0
    for i in range(len(flat)):
        right, bottom = max(right, flat[i, 0]), max(bottom, flat[i, 1])
    return right, bottom


@kernel
def _cells(flat: Array, size: float) -> tuple[Array, int, int]:
    scale, (right, bottom) = 1 / size, _far_corner(flat)
    cells, columns = np.empty(len(flat), np.int64), int(right * scale) + 1
    for i in range(len(flat)):
        cells[i] = int(flat[i, 1] * scale) * columns + int(flat[i, 0] * scale)
    return cells, columns, int(bottom * scale) + 1


@kernel
def local_mean(
    buckets: Buckets, faces: Array, values: Array, counted: Array, size: float, reach: int
) -> Array:
    """For each point, the mean of the counted values on its face, within `reach` cells of that size."""
    flat, scale, span = buckets.flat, buckets.size / size, 2 * reach + 1
    # Summed-area tables, padded so that no window is clipped. Real parts sum values, imaginary ones count.
    width, height = int(buckets.columns * scale) + 1 + span, int(buckets.rows * scale) + 1 + span
    table, cells = np.zeros(3 * height * width, np.complex128), np.empty(len(flat), np.int64)
    for i in range(len(flat)):
        cells[i] = (faces[i] * height + int(flat[i, 1] * scale)) * width + int(flat[i, 0] * scale)
        if counted[i]:
            table[cells[i] + (reach + 1) * (width + 1)] += complex(values[i], 1.0)
    for row in range(1, 3 * height):
        running = 0j
        for k in range(row * width, (row + 1) * width):
            running += table[k]
            table[k] = table[k - width] + running
    means = np.empty(len(cells))
    for i, at in enumerate(cells):
        window = table[at + span * (width + 1)] - table[at + span * width] - table[at + span] + table[at]
        means[i] = window.real / (window.imag + 0.2 * span**2)
    return means


@inlined
def neighbours(buckets: Buckets, i: int, radius: float, found: Array) -> int:
    """Write the points within `radius` of point i, itself included, into `found`; return their count."""
    flat, starts, columns, rows, size = buckets
    x, y, reach, count = flat[i, 0], flat[i, 1], radius / size, 0
    first, last = max(int(x - reach), 0), min(int(x + reach), columns - 1)
    for row in range(max(int(y - reach), 0), min(int(y + reach) + 1, rows)):
        for j in range(unsigned(starts[row * columns + first]), unsigned(starts[row * columns + last + 1])):
            found[unsigned(count)] = j
            count += (flat[j, 0] - x) ** 2 + (flat[j, 1] - y) ** 2 <= reach * reach
    return count


@kernel
def flood(buckets: Buckets, start: Array, radius: float, passable: Array) -> Array:
    """The start, then the points within `radius` of it or of any passable point so reached."""
    reached, found = np.zeros(len(passable), np.bool_), np.empty(len(passable) + 1, np.int64)
    queue, end = np.empty(len(passable) + len(start), np.int64), len(start)
    for k in range(end):
        queue[k], reached[start[k]] = start[k], True
    for head in range(len(queue)):
        if head == end:
            break
        if head < len(start) or passable[queue[head]]:
            for k in range(neighbours(buckets, queue[head], radius, found)):
                if not reached[found[k]]:
                    queue[end], reached[found[k]] = found[k], True
                    end += 1
    return queue[:end].copy()
