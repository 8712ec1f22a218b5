"""The pixels of a part at which the sensor measures next to nothing: on its steep faces, and in shadows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.scan import Intrinsics, Scan
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, invert, unit
from dentpick.perception.defects.marks import brightness_at
from dentpick.perception.defects.rays import Rays
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.parts import Part
from dentpick.perception.robust import some

PLAY = 0.4  # in pixels: how far off the fit may be
AROUND = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
STEEP = 0.225  # cosine of incidence
EDGE_MARGIN, NEIGHBOUR_PLAY = 0.0003, 0.002
ONE_FACE = 0.98  # the least length of the mean of a pixel's normals
SCREEN_REACH, SCREEN_GAP = 5, 0.003  # in template units across the view, and in metres along it


class Pixels(NamedTuple):
    """Each shows one face of the part, or else whatever lies just past its outline."""

    indices: Array  # into the scan
    backdrops: Array  # a pixel just past the outline, or the same pixel if it is well within
    entries: Array  # in the part's frame
    normals: Array
    facing: Array

    def only(self, chosen: Array) -> Pixels:
        return Pixels(*(each[chosen] for each in self))


@dataclass(frozen=True, eq=False)
class Picture:
    """A scan whose points are the pixels of a colour image."""

    points: Array
    colors: Array
    lens: Intrinsics
    T_table_scan: Array
    solids: list[Solid]  # of all the parts, in the table frame

    @classmethod
    def of(cls, scan: Scan, T_table_scan: Array, parts: list[Part]) -> Picture | None:
        """None unless the ray of a pixel with no return is known."""
        lens = scan.intrinsics
        if not parts or scan.colors is None or lens is None or scan.grid != (lens.height, lens.width):
            return None
        points = scan.points[measured := some(parts[0].indices, 10)]
        if (points[:, 2] <= 0).any() or (np.abs(lens.project(points) - _places(measured, lens)) > 0.5).any():
            return None  # the points are not in the camera's frame
        return cls(scan.points, scan.colors, lens, T_table_scan, [part.solid for part in parts])

    def blind_pixels(self, residuals: Residuals, own: Array) -> Pixels | None:
        """The part's pixels that have no return or are steep. `own` is each residual's index in the scan."""
        lens, eye, solid = self.lens, residuals.eye, residuals.surface.bounds.at(np.eye(4))
        T_part_scan = self._to_part(residuals)
        corners = lens.project(apply(invert(T_part_scan), CORNERS * solid.size))
        window = self._window(corners.min(axis=0), corners.max(axis=0))
        steep = own[(residuals.rays.facing < STEEP) & (residuals.rays.own_to_edge > residuals.edge_clearance)]
        indices = np.append(_missing(self.points, lens.width, *window), steep)
        indices = indices[brightness_at(self.colors, indices) > 0]  # some cameras leave these black
        places, scale = _places(indices, lens), _scale(residuals)
        # Four rays a pixel, so that what is concluded holds wherever within its play the outline truly is.
        rays = _rays_around(places, PLAY * scale, self._ray_matrix(T_part_scan))
        runs = solid.trace(np.tile(eye, (len(rays), 1)), rays, 2 * float(np.linalg.norm(eye)))
        if not (hit := np.isfinite(runs)).any():
            return None
        met = residuals.surface.meet(_ends(eye, rays, runs), eye, residuals.pitch)
        means = _pixel_means(met, hit, solid.edge_radius + EDGE_MARGIN)
        kept = np.flatnonzero((means[:, 7] == 0) & (means[:, 3:6] ** 2 @ np.ones(3) > ONE_FACE**2))
        outward = ~hit.reshape(-1, len(AROUND)).take(kept, axis=0) @ AROUND.astype(float) * round(2 * scale)
        backdrops = self._indices(places[kept] + outward)
        return Pixels(indices[kept], backdrops, means[kept, :3], means[kept, 3:6], means[kept, 6])

    def across(self, pixels: Pixels, residuals: Residuals, reach: int) -> Array:
        """For each pixel, a row of those up to `reach` steps from it, out along its normal and then in."""
        headings = unit((pixels.normals @ self._to_part(residuals)[:3, :3])[:, :2] + 1e-9)
        steps = np.append(np.arange(1, reach + 1), -np.arange(1, reach + 1)) * _scale(residuals)
        places = _places(pixels.indices, self.lens)[:, None] + headings[:, None] * steps[:, None]
        return self._indices(places)

    def show_another_part(self, entries: Array, on_outline: Array, residuals: Residuals) -> Array:
        """Marks the rays that pass close to another part: before this one or, at its outline, anywhere."""
        bounds = residuals.surface.bounds
        eye, places = apply(bounds.pose, residuals.eye), apply(bounds.pose, entries)
        rays, ranges = unit(places - eye), np.linalg.norm(places - eye, axis=1)
        reaches, shown = np.where(on_outline, 2 * ranges, ranges + NEIGHBOUR_PLAY), np.zeros(len(rays), bool)
        _, *others = sorted(self.solids, key=lambda solid: np.linalg.norm(solid.center - bounds.center))
        for solid in others:
            grown = Solid(solid.form, solid.size + 2 * NEIGHBOUR_PLAY, 0.0, solid.pose)
            shown |= grown.trace(np.tile(eye, (len(rays), 1)), rays, 2 * ranges.max()) < reaches
        return shown

    def is_screened(self, index: int, entry: Array, residuals: Residuals) -> bool:
        """Whether anything else stands in front, close by: the pixel may show a blind side of that."""
        place, reach = (
            _places(np.array([index]), self.lens)[0],
            SCREEN_REACH * residuals.unit / residuals.pitch,
        )
        left, top, right, bottom = self._window(place - reach, place + reach)
        window = self.points.reshape(-1, self.lens.width, 3)[top:bottom, left:right]
        points = apply(self._to_part(residuals), window.reshape(-1, 3))
        ranges = np.linalg.norm(points - residuals.eye, axis=1)
        nearer = points[ranges < np.linalg.norm(entry - residuals.eye) - SCREEN_GAP]
        return bool((residuals.surface.bounds.at(np.eye(4)).distance(nearer) > SCREEN_GAP).any())

    def _ray_matrix(self, T_part_scan: Array) -> Array:
        """It takes a column, a row and 1 to that pixel's ray."""
        lens, turn = self.lens, T_part_scan[:3, :3]
        per_pixel = turn[:, :2] / (lens.fx, lens.fy)
        return np.column_stack([per_pixel, turn[:, 2] - per_pixel @ (lens.cx, lens.cy)])

    def _to_part(self, residuals: Residuals) -> Array:
        return np.asarray(invert(residuals.surface.bounds.pose) @ self.T_table_scan)

    def _indices(self, places: Array) -> Array:
        inside = np.clip(places.round().astype(int), 0, (self.lens.width - 1, self.lens.height - 1))
        return np.asarray(inside @ (1, self.lens.width))

    def _window(self, low: Array, high: Array) -> list[int]:
        """Left, top, right and bottom, within the picture."""
        ends = np.clip([low, high + 1], 0, (self.lens.width, self.lens.height))
        return [int(end) for end in ends.ravel()]


def _scale(residuals: Residuals) -> float:
    """How many pixels stand for one: more than one only in a scan far finer than its fit."""
    return max(1, residuals.unit / residuals.pitch / 1.2)


def _places(indices: Array, lens: Intrinsics) -> Array:
    return np.column_stack([indices % lens.width, indices // lens.width])


@kernel
def _missing(points: Array, width: int, left: int, top: int, right: int, bottom: int) -> Array:
    indices, count = np.empty((bottom - top) * (right - left), np.int64), 0
    for row in range(top, bottom):
        for index in range(row * width + left, row * width + right):
            if np.isnan(points[index, 2]):
                indices[count], count = index, count + 1
    return indices[:count]


@kernel
def _rays_around(places: Array, play: float, M: Array) -> Array:
    rays = np.empty((len(places) * len(AROUND), 3))
    for i in range(len(rays)):
        pixel, side = divmod(i, len(AROUND))
        u, v = places[pixel, 0] + play * AROUND[side, 0], places[pixel, 1] + play * AROUND[side, 1]
        x, y, z = (
            M[0, 0] * u + M[0, 1] * v + M[0, 2],
            M[1, 0] * u + M[1, 1] * v + M[1, 2],
            M[2, 0] * u + M[2, 1] * v + M[2, 2],
        )
        scale = 1 / math.sqrt(x * x + y * y + z * z)
        rays[i, 0], rays[i, 1], rays[i, 2] = x * scale, y * scale, z * scale
    return rays


@kernel
def _ends(eye: Array, rays: Array, runs: Array) -> Array:
    """Of the rays that hit."""
    ends, count = np.empty_like(rays), 0
    for i, run in enumerate(runs):
        for axis in range(3):
            ends[count, axis] = eye[axis] + run * rays[i, axis]
        count += math.isfinite(run)
    return ends[:count]


@kernel
def _pixel_means(met: Rays, hit: Array, edge: float) -> Array:
    """Entry, normal, facing, and the share of rays that are off its face. `met` has only those that hit."""
    on_surface, entries, normals, facing, _, to_edge, _, _ = met
    means, first = np.zeros((len(hit) // len(AROUND), 8)), 0
    for pixel in range(len(means)):
        count = 0
        for side in range(len(AROUND)):
            count += hit[pixel * len(AROUND) + side]
        for k in range(first, first + count):
            for axis in range(3):
                means[pixel, axis] += entries[k, axis] / count
                means[pixel, 3 + axis] += normals[k, axis] / count
            means[pixel, 6] += facing[k] / count
            means[pixel, 7] += (not on_surface[k] or to_edge[k] < edge) / count
        first += count
    return means
