"""A scanline rasteriser whose depth is exact at each pixel's centre."""

import math
from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.scan import Intrinsics
from dentpick.objects.mesh import Mesh

NEAR = 0.02
LIGHT = (-0.35, -0.55, -0.76)  # towards the lamp, in the camera's frame
BACKDROP = 0xFF2E2A28

Color = tuple[int, int, int] | Array  # one for the lamp to shade, or each face's own, packed


@dataclass(frozen=True, eq=False)
class Frame:
    """Noise-free images, one entry a pixel."""

    intrinsics: Intrinsics
    depth: Array  # along the optical axis; infinite where nothing is
    rgba: Array  # packed, so that a pixel is one store
    instances: Array  # 0 for the furniture
    defects: Array  # 0 for sound surface, else the defect's number on its part
    plane_distance: Array  # of the surface's tangent plane from the camera: range × cos(incidence)

    @classmethod
    def empty(cls, intrinsics: Intrinsics) -> Frame:
        shape = (intrinsics.height, intrinsics.width)
        depth, rgba = np.full(shape, np.inf, np.float32), np.full(shape, BACKDROP, np.uint32)
        masks = np.zeros((2, *shape), np.uint8)
        return cls(intrinsics, depth, rgba, masks[0], masks[1], np.zeros(shape, np.float32))

    @property
    def rgb(self) -> Array:
        return unpacked(self.rgba)

    def copy(self) -> Frame:
        return Frame(self.intrinsics, *(image.copy() for image in self._images()))

    def draw(self, mesh: Mesh, T_camera_mesh: Array, color: Color, instance: int = 0) -> None:
        plain, shades = ((0, 0, 0), color) if isinstance(color, np.ndarray) else (color, None)
        k = self.intrinsics
        lens = (float(k.fx), float(k.fy), float(k.cx), float(k.cy))
        vertices = mesh.vertices @ T_camera_mesh[:3, :3].T + T_camera_mesh[:3, 3]
        _draw(vertices, mesh.faces, mesh.face_defects, plain, shades, instance, lens, self._images())

    def _images(self) -> tuple[Array, ...]:
        return self.depth, self.rgba, self.instances, self.defects, self.plane_distance


def unpacked(rgba: Array) -> Array:
    return rgba.view(np.uint8).reshape(*rgba.shape, 4)[..., :3]


@kernel
def _draw(
    vertices: Array,
    faces: Array,
    face_defects: Array,
    color: tuple[int, int, int],
    shades: Array | None,
    instance: int,
    lens: tuple[float, float, float, float],
    images: tuple[Array, ...],
) -> None:
    depth, rgba, instances, defects, plane_distance = images
    height, width = depth.shape
    fx, fy, cx, cy = lens
    corners = np.empty((4, 2))
    left, right = np.empty(height), np.empty(height)
    for face in range(len(faces)):
        nx, ny, nz, offset = face_plane(vertices, faces[face, 0], faces[face, 1], faces[face, 2])
        if not offset < 0:  # it faces away, or has no area
            continue
        count = _project(vertices, faces, face, lens, corners)
        top, bottom = _spans(corners, count, left, right)
        shade = _shade(color, nx, ny, nz) if shades is None else shades[face]
        for row in range(top, bottom):
            along_row = ny * (row - cy) / fy + nz - nx * cx / fx
            for column in range(_first_pixel(left[row], width), _first_pixel(right[row], width)):
                z = offset / (nx / fx * column + along_row)
                if 0 < z < depth[row, column]:
                    depth[row, column] = z
                    rgba[row, column] = shade
                    instances[row, column] = instance
                    defects[row, column] = face_defects[face]
                    plane_distance[row, column] = -offset


@kernel
def face_plane(v: Array, a: int, b: int, c: int) -> tuple[float, float, float, float]:
    ux, uy, uz = v[b, 0] - v[a, 0], v[b, 1] - v[a, 1], v[b, 2] - v[a, 2]
    wx, wy, wz = v[c, 0] - v[a, 0], v[c, 1] - v[a, 1], v[c, 2] - v[a, 2]
    nx, ny, nz = uy * wz - uz * wy, uz * wx - ux * wz, ux * wy - uy * wx
    scale = 1 / math.sqrt(nx * nx + ny * ny + nz * nz)
    return nx * scale, ny * scale, nz * scale, (nx * v[a, 0] + ny * v[a, 1] + nz * v[a, 2]) * scale


@kernel
def _project(
    v: Array, faces: Array, face: int, lens: tuple[float, float, float, float], corners: Array
) -> int:
    """Write the pixel coordinates of the face's part beyond the near plane; return their count."""
    fx, fy, cx, cy = lens
    count = 0
    for corner in range(3):
        a, b = faces[face, corner], faces[face, (corner + 1) % 3]
        if v[a, 2] >= NEAR:
            corners[count, 0], corners[count, 1] = fx * v[a, 0] / v[a, 2] + cx, fy * v[a, 1] / v[a, 2] + cy
            count += 1
        if (v[a, 2] >= NEAR) != (v[b, 2] >= NEAR):
            a, b = min(a, b), max(a, b)
            share = (NEAR - v[a, 2]) / (v[b, 2] - v[a, 2])
            corners[count, 0] = fx * (v[a, 0] + share * (v[b, 0] - v[a, 0])) / NEAR + cx
            corners[count, 1] = fy * (v[a, 1] + share * (v[b, 1] - v[a, 1])) / NEAR + cy
            count += 1
    return count


@kernel
def _spans(corners: Array, count: int, left: Array, right: Array) -> tuple[int, int]:
    """Write where each row enters and leaves the polygon; return the range of rows."""
    height = len(left)
    top, bottom = height, 0
    for a in range(count):
        b = a + 1 if a + 1 < count else 0
        # Always walking an edge downwards gives both its faces the same crossing, so no pinholes.
        descending = corners[a, 1] < corners[b, 1]
        upper, lower = (a, b) if descending else (b, a)
        first, last = _first_pixel(corners[upper, 1], height), _first_pixel(corners[lower, 1], height)
        slope = (corners[lower, 0] - corners[upper, 0]) / (corners[lower, 1] - corners[upper, 1])
        for row in range(first, last):
            crossing = corners[upper, 0] + (row - corners[upper, 1]) * slope
            if descending:
                left[row] = crossing
            else:
                right[row] = crossing
        top, bottom = min(top, first), max(bottom, last)
    return top, bottom


@kernel
def _first_pixel(coordinate: float, count: int) -> int:
    return math.ceil(min(max(coordinate, 0.0), count))


@kernel
def _shade(color: tuple[int, int, int], nx: float, ny: float, nz: float) -> int:
    lit = max(0.0, nx * LIGHT[0] + ny * LIGHT[1] + nz * LIGHT[2])
    brightness = 0.3 + 0.55 * lit + 0.15 * abs(nz)
    red, green, blue = int(color[0] * brightness), int(color[1] * brightness), int(color[2] * brightness)
    return red | green << 8 | blue << 16 | 0xFF << 24
