"""Exact signed distances to boxes, cylinders and cones with rounded edges.

Each solid is centred on its bounding box with its axis along z. `dims` holds its three half sizes,
measured to where sharp edges would be, and then its edge radius.
"""

import math

import numpy as np

from dentpick.cell.arrays import Array, inlined, kernel

BOX, CYLINDER, CONE = range(3)
Dims = tuple[float, float, float, float]
Vector = tuple[float, float, float]


@inlined
def to_local(T: Array, x: float, y: float, z: float) -> Vector:
    x, y, z = x - T[0, 3], y - T[1, 3], z - T[2, 3]
    return (
        T[0, 0] * x + T[1, 0] * y + T[2, 0] * z,
        T[0, 1] * x + T[1, 1] * y + T[2, 1] * z,
        T[0, 2] * x + T[1, 2] * y + T[2, 2] * z,
    )


@inlined
def _corner(a: float, b: float, c: float) -> tuple[float, float, float, float]:
    """Distance and gradient for the region where a, b and c are all negative."""
    if max(a, b, c) > 0:
        a, b, c = max(a, 0.0), max(b, 0.0), max(c, 0.0)
        length = math.sqrt(a * a + b * b + c * c)
        inverse = 1 / length
        return length, a * inverse, b * inverse, c * inverse
    if a >= b and a >= c:
        return a, 1.0, 0.0, 0.0
    return (b, 0.0, 1.0, 0.0) if b >= c else (c, 0.0, 0.0, 1.0)


@inlined
def _cone_core(dims: Dims, radial: float, z: float) -> Vector:
    """Distance and (radial, axial) gradient for the sharp cone one edge radius inside the solid."""
    radius, _, half_height, edge = dims
    slant = math.sqrt(radius * radius + 4 * half_height * half_height)
    sin, cos = radius / slant, 2 * half_height / slant
    base, apex = edge - half_height, half_height - edge / sin
    rim = (apex - base) * sin / cos
    off_side, off_base = radial * cos + (z - apex) * sin, base - z
    down_side = radial * sin - (z - apex) * cos
    if off_base > off_side if max(off_side, off_base) <= 0 else off_base > 0 and radial <= rim:
        return off_base, 0.0, -1.0
    if max(off_side, off_base) <= 0 or 0 <= down_side * sin <= rim:
        return off_side, cos, sin
    a, b = (radial, z - apex) if down_side < 0 else (radial - rim, z - base)
    length = math.sqrt(a * a + b * b) + 1e-15
    return length, a / length, b / length


@inlined
def distance(form: int, dims: Dims, x: float, y: float, z: float) -> tuple[float, float, float, float]:
    """The signed distance (negative inside) and the outward normal."""
    hx, hy, hz, edge = dims
    if form == BOX:
        d, nx, ny, nz = _corner(abs(x) - hx + edge, abs(y) - hy + edge, abs(z) - hz + edge)
        return d - edge, math.copysign(nx, x), math.copysign(ny, y), math.copysign(nz, z)
    radial = math.sqrt(x * x + y * y) + 1e-15
    if form == CYLINDER:
        d, outward, nz, _ = _corner(radial - hx + edge, abs(z) - hz + edge, -math.inf)
        nz = math.copysign(nz, z)
    else:
        d, outward, nz = _cone_core(dims, radial, z)
    outward /= radial
    return d - edge, outward * x, outward * y, nz


@inlined
def edge_distance(form: int, dims: Dims, x: float, y: float, z: float) -> float:
    """From a surface point to the nearest edge. A cone's are rounded farther, and so count as nearer."""
    hx, hy, hz, edge = dims
    if form == BOX:
        a, b, c = hx - abs(x), hy - abs(y), hz - abs(z)
        return a + b + c - max(a, b, c) - min(a, b, c)
    radial = math.sqrt(x * x + y * y)
    if form == CYLINDER:
        return max(hx - radial, hz - abs(z))
    overreach = edge * ((math.sqrt(hx * hx + 4 * hz * hz) + hx) / (2 * hz) - 1)
    to_rim = math.sqrt((hx - radial) ** 2 + (z + hz) ** 2) - overreach
    return min(to_rim, math.sqrt((radial**2 + (z - hz) ** 2) / 6))


@kernel
def reach_along(form: int, dims: Dims, x: float, y: float, z: float) -> float:
    """How far the solid extends along a unit direction. A cone counts as sharp."""
    hx, hy, hz, edge = dims
    if form == BOX:
        return abs(x) * (hx - edge) + abs(y) * (hy - edge) + abs(z) * (hz - edge) + edge
    radial = math.sqrt(x * x + y * y)
    if form == CYLINDER:
        return radial * (hx - edge) + abs(z) * (hz - edge) + edge
    return max(z * hz, radial * hx - z * hz)


@inlined
def trace(form: int, dims: Dims, start: Vector, direction: Vector, limit: float) -> float:
    """How far a ray from outside runs to the surface; infinite if it misses within `limit`."""
    run = 0.0
    while run < limit:
        x, y, z = start[0] + run * direction[0], start[1] + run * direction[1], start[2] + run * direction[2]
        d, nx, ny, nz = distance(form, dims, x, y, z)
        if d < 1e-6:
            return run
        closing = -(nx * direction[0] + ny * direction[1] + nz * direction[2])
        if closing <= 0:
            break
        run += d / closing  # a convex solid lies wholly behind its tangent plane
    return math.inf


@kernel
def distances(form: int, dims: Dims, T: Array, points: Array) -> tuple[Array, Array]:
    """`distance` for many points around a solid at pose T, with normals in the points' frame."""
    signed, normals = np.empty(len(points)), np.empty((len(points), 3))
    for i in range(len(points)):
        x, y, z = to_local(T, points[i, 0], points[i, 1], points[i, 2])
        signed[i], nx, ny, nz = distance(form, dims, x, y, z)
        for axis in range(3):
            normals[i, axis] = T[axis, 0] * nx + T[axis, 1] * ny + T[axis, 2] * nz
    return signed, normals


@kernel
def signed_distances(form: int, dims: Dims, T: Array, points: Array) -> Array:
    signed = np.empty(len(points))
    for i in range(len(points)):
        x, y, z = to_local(T, points[i, 0], points[i, 1], points[i, 2])
        signed[i] = distance(form, dims, x, y, z)[0]
    return signed


@kernel
def traces(form: int, dims: Dims, starts: Array, directions: Array, limit: float) -> Array:
    """`trace` for many rays in the solid's own frame."""
    runs = np.empty(len(starts))
    for i in range(len(starts)):
        start, direction = starts[i], directions[i]
        runs[i] = trace(
            form, dims, (start[0], start[1], start[2]), (direction[0], direction[1], direction[2]), limit
        )
    return runs
