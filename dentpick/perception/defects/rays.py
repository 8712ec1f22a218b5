"""Where each point's ray meets the fitted surface."""

import math
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.distance import Dims, distance, edge_distance, trace
from dentpick.cell.solid import Solid


class Rays(NamedTuple):
    """In the solid's frame. For a ray that just misses, the nearest surface stands in."""

    hit: Array
    entries: Array
    normals: Array
    facing: Array  # cosine of incidence
    depths: Array  # of the point, below the surface
    to_edge: Array  # from the entry
    own_to_edge: Array  # from the point itself
    on_outline: Array  # the next ray outwards misses the solid


def meet_surface(solid: Solid, points: Array, eye: Array, pitch: float) -> Rays:
    return Rays(*_meet(solid.form, solid.dims, points, eye, pitch))


@kernel
def _meet(form: int, dims: Dims, points: Array, eye: Array, pitch: float) -> tuple[Array, ...]:
    count = len(points)
    hit, on_outline = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    entries, normals = np.empty((count, 3)), np.empty((count, 3))
    facing, depths, to_edge, own_to_edge = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    across = 2 * math.sqrt(dims[0] ** 2 + dims[1] ** 2 + dims[2] ** 2)
    for i in range(count):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        dx, dy, dz = x - eye[0], y - eye[1], z - eye[2]
        scale = 1 / math.sqrt(dx * dx + dy * dy + dz * dz)
        dx, dy, dz = dx * scale, dy * scale, dz * scale
        signed, nx, ny, nz = distance(form, dims, x, y, z)
        depths[i], own_to_edge[i] = -signed, edge_distance(form, dims, x, y, z)
        cos = -(nx * dx + ny * dy + nz * dz)
        if cos > 0.3 and abs(signed) < 0.15 * own_to_edge[i] and abs(signed) < 0.001:
            behind = -signed / cos  # nearly all points: one step along the ray is enough
        else:
            # The solid lies wholly behind a tangent plane, so a ray can start where it crosses one.
            lead = min(-signed / cos, across) if cos > 0 else across
            start = (x - lead * dx, y - lead * dy, z - lead * dz)
            behind = lead - trace(form, dims, start, (dx, dy, dz), 2 * across)
            if math.isfinite(behind):
                _, nx, ny, nz = distance(form, dims, x - behind * dx, y - behind * dy, z - behind * dz)
        hit[i] = math.isfinite(behind)
        if hit[i]:
            x, y, z = x - behind * dx, y - behind * dy, z - behind * dz
        facing[i], to_edge[i] = -(nx * dx + ny * dy + nz * dz), edge_distance(form, dims, x, y, z)
        entries[i, 0], entries[i, 1], entries[i, 2] = x, y, z
        normals[i, 0], normals[i, 1], normals[i, 2] = nx, ny, nz
        if facing[i] < 0.4:
            lead = -pitch / facing[i] if hit[i] and facing[i] > 0.01 else across
            beside = x + pitch * nx - lead * dx, y + pitch * ny - lead * dy, z + pitch * nz - lead * dz
            on_outline[i] = math.isinf(trace(form, dims, beside, (dx, dy, dz), 2 * across))
    return hit, entries, normals, facing, depths, to_edge, own_to_edge, on_outline
