"""How far each point lies below the fitted surface, in metres and in units of the local noise."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.distance import Dims, distance, edge_distance, trace
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, invert
from dentpick.perception.robust import spread
from dentpick.perception.view import Buckets, bucket, flatten, point_pitch

GRAZING = 0.2  # cosine of incidence below which surface counts as unseen
NOISE_FLOOR = 0.00003
FORM_ERROR = 0.00015  # slow departures from the ideal shape, up to this, are no defect
FORM_CELL = 0.004
EDGE_PLAY = 0.0005  # a chamfer or a blurred edge may lie this far inside the fit
INCIDENCE_BANDS = 4
LOUDEST = 6.0  # no point counts for more sigmas than this
LOUDEST_ON_OUTLINE = 2.2  # where it may be a flying pixel


@dataclass(frozen=True, eq=False)
class Residuals:
    """One part's points in its own frame, in the order of `buckets`."""

    indices: Array  # into the points that were given
    buckets: Buckets
    pitch: float
    entries: Array  # where each ray meets the fitted surface
    normals: Array
    facing: Array  # cosine of incidence
    depths: Array
    noise: Array
    sigmas: Array  # depth over noise, capped by how far the point can be trusted
    judged: Array  # on an open face, not too steep
    usable: Array  # can give evidence of a defect


def measure_residuals(solid: Solid, points: Array, sensor: Array) -> Residuals | None:
    """None if too little open surface was seen to measure its noise."""
    flat = flatten(points, sensor, solid.center)
    pitch = point_pitch(flat)
    buckets, order = bucket(flat, 2 * pitch)
    T_solid_table = invert(solid.pose)
    local = apply(T_solid_table, points[order])
    eye = apply(T_solid_table, sensor)
    entries, normals, facing, depths, to_edge, on_outline = _meet_surface(
        solid.form, solid.dims, local, eye, pitch
    )
    on_face = (facing > 0) & (to_edge > solid.edge_radius + 0.7 * pitch)
    judged = on_face & (facing > GRAZING)
    if judged.sum() < 40:
        return None
    noise = _noise_by_incidence(depths, facing, judged)
    depths = depths - _form_error(buckets, depths, judged & (np.abs(depths) < 2.5 * noise + FORM_ERROR))
    noise = _noise_by_incidence(depths, facing, judged)
    beyond_doubt = depths - max(EDGE_PLAY, 0.8 * pitch) - 2 * noise
    loudest = np.where(on_outline & (beyond_doubt < 0), LOUDEST_ON_OUTLINE, LOUDEST)
    sigmas = np.clip(np.where(on_face, depths, np.maximum(beyond_doubt, 0)) / noise, -3, loudest)
    usable = on_face | (beyond_doubt > 0)
    return Residuals(order, buckets, pitch, entries, normals, facing, depths, noise, sigmas, judged, usable)


def _noise_by_incidence(depths: Array, facing: Array, judged: Array) -> Array:
    """A power law in the cosine of incidence, through the spread in each band of it."""
    slant = np.log(np.maximum(facing, GRAZING))
    band_of = np.minimum((slant / math.log(GRAZING) * INCIDENCE_BANDS).astype(int), INCIDENCE_BANDS - 1)
    bands = [
        band for i in range(INCIDENCE_BANDS) if (band := np.flatnonzero(judged & (band_of == i))).size >= 10
    ]
    weights = np.array([len(band) for band in bands])
    x = np.array([slant[band].mean() for band in bands])
    y = np.log([max(spread(depths[band]), NOISE_FLOOR) for band in bands])
    mean_x, mean_y = weights @ x / weights.sum(), weights @ y / weights.sum()
    power = weights @ ((x - mean_x) * (y - mean_y)) / (weights @ (x - mean_x) ** 2 + 2.0)
    return np.exp(mean_y + power * (slant - mean_x))


def _form_error(buckets: Buckets, depths: Array, sound: Array) -> Array:
    """The mean depth of the sound surface for some 14 mm around each point."""
    column, row = (buckets.flat * (buckets.size / FORM_CELL)).astype(int).T
    shape = row.max() + 1, column.max() + 1
    cells = row * shape[1] + column
    sums = np.array([np.bincount(cells, weights, shape[0] * shape[1]) for weights in (depths * sound, sound)])
    total, count = uniform_filter(sums.reshape(2, *shape), (0, 7, 7), mode="constant").reshape(2, -1)
    return np.clip(total / (count + 0.5), -FORM_ERROR, FORM_ERROR)[cells]


@kernel
def _meet_surface(form: int, dims: Dims, points: Array, sensor: Array, pitch: float) -> tuple[Array, ...]:
    count = len(points)
    entries, normals = np.empty((count, 3)), np.empty((count, 3))
    facing, depths, to_edge = np.zeros(count), np.empty(count), np.empty(count)
    on_outline = np.zeros(count, np.bool_)
    across = 2 * math.sqrt(dims[0] ** 2 + dims[1] ** 2 + dims[2] ** 2)
    for i in range(count):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        dx, dy, dz = x - sensor[0], y - sensor[1], z - sensor[2]
        scale = 1 / math.sqrt(dx * dx + dy * dy + dz * dz)
        dx, dy, dz = dx * scale, dy * scale, dz * scale
        signed, nx, ny, nz = distance(form, dims, x, y, z)
        back = max(-signed, 0.0) * 8 + 0.001
        if distance(form, dims, x - back * dx, y - back * dy, z - back * dz)[0] <= 0:
            back = across
        behind = back - trace(
            form, dims, (x - back * dx, y - back * dy, z - back * dz), (dx, dy, dz), back + across
        )
        depths[i] = -signed
        if math.isfinite(behind):
            x, y, z = x - behind * dx, y - behind * dy, z - behind * dz
            _, nx, ny, nz = distance(form, dims, x, y, z)
            facing[i] = -(nx * dx + ny * dy + nz * dz)
            if facing[i] < 0.5:
                beside = (
                    x + pitch * nx - across * dx,
                    y + pitch * ny - across * dy,
                    z + pitch * nz - across * dz,
                )
                on_outline[i] = math.isinf(trace(form, dims, beside, (dx, dy, dz), 2 * across))
        entries[i, 0], entries[i, 1], entries[i, 2] = x, y, z
        normals[i, 0], normals[i, 1], normals[i, 2] = nx, ny, nz
        to_edge[i] = edge_distance(form, dims, x, y, z)
    return entries, normals, facing, depths, to_edge, on_outline
