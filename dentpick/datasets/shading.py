"""The fast renderer's colour: a shade for each face, and the table's pattern and shadows."""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import uniform_filter

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.scan import Intrinsics
from dentpick.cell.transforms import invert, unit
from dentpick.datasets.looks import Finish, Look
from dentpick.objects.mesh import Mesh
from dentpick.sim.raster import Frame, face_plane

COARSENESS = 4  # the pattern and the shadows are worked out for every so many pixels
SQUASH = 1e-3  # a shadow keeps this much height, so that its faces still have a front


def face_shades(mesh: Mesh, pose: Array, finish: Finish, look: Look, eye: Array) -> Array:
    """Packed colours, by Blinn and Phong's model."""
    halfway = unit(look.toward_lights + unit(eye - pose[:3, 3]))
    colors = np.array([finish.color, finish.damage_color])
    sheens = (1 - finish.roughness) * (finish.metallic * colors + (1 - finish.metallic) * 110)
    turn, sharpness = pose[:3, :3], round(6 / finish.roughness**2)
    lights = look.toward_lights @ turn, halfway @ turn, look.light_colors
    return _shades(
        mesh.vertices, mesh.faces, mesh.face_defects, colors, sheens, sharpness, look.ambient, *lights
    )


def finish_table(
    frame: Frame, T_world_camera: Array, look: Look, casters: Iterable[tuple[Mesh, Array]]
) -> None:
    """Give all that is no part the table's pattern, and the shadows of those meshes at those poses."""
    lens = _coarse(frame.intrinsics)
    shadows, flatten = Frame.empty(lens), np.eye(4)
    flatten[:3, 2] = *(-look.toward_lights[0, :2] / look.toward_lights[0, 2]), SQUASH
    for mesh, pose in casters:
        shadows.draw(mesh, invert(T_world_camera) @ flatten @ pose, (0, 0, 0), 1)
    direct = look.toward_lights[:, 2] * look.light_colors.mean(axis=1)
    darkness = np.float32(0.8 * direct[0] / (look.ambient + direct.sum()))
    gains = (1 - darkness * uniform_filter(shadows.instances, 3, np.float32)) * _pattern(
        lens, T_world_camera, look
    )
    _modulate(frame.rgba, frame.instances, gains)


def _coarse(lens: Intrinsics) -> Intrinsics:
    """Its pixel (r, c) is the fine pixel (r, c) × COARSENESS, and it reaches past the last of those."""
    width, height = (side // COARSENESS + 2 for side in (lens.width, lens.height))
    return Intrinsics(width, height, *(value / COARSENESS for value in (lens.fx, lens.fy, lens.cx, lens.cy)))


def _pattern(lens: Intrinsics, T_world_camera: Array, look: Look) -> Array:
    """Fixed to the table, so that all views of a scene agree."""
    across, down = (slopes.astype(np.float32) for slopes in lens.slopes())
    x, y, z = (a * across + (b * down + c)[:, None] for a, b, c in T_world_camera[:3, :3].tolist())
    eye_x, eye_y, eye_z = T_world_camera[:3, 3].tolist()
    run = eye_z / np.maximum(-z, 1e-3)
    x, y, pattern = eye_x + run * x, eye_y + run * y, np.ones_like(run)
    for along_x, along_y, phase, amplitude in look.waves.tolist():
        pattern += amplitude * np.sin(along_x * x + along_y * y + phase)
    return pattern


@kernel
def _shades(
    vertices: Array,
    faces: Array,
    face_defects: Array,
    colors: Array,
    sheens: Array,
    sharpness: int,
    ambient: float,
    toward: Array,
    halfway: Array,
    light_colors: Array,
) -> Array:
    shades, rgb = np.empty(len(faces), np.uint32), np.empty(3)
    for face in range(len(faces)):
        nx, ny, nz, _ = face_plane(vertices, faces[face, 0], faces[face, 1], faces[face, 2])
        surface = min(face_defects[face], 1)
        for channel in range(3):
            rgb[channel] = ambient * colors[surface, channel]
        for i in range(len(toward)):
            lit = nx * toward[i, 0] + ny * toward[i, 1] + nz * toward[i, 2]
            if lit > 0:
                glint = max(0.0, nx * halfway[i, 0] + ny * halfway[i, 1] + nz * halfway[i, 2]) ** sharpness
                for channel in range(3):
                    reflected = lit * colors[surface, channel] + glint * sheens[surface, channel]
                    rgb[channel] += light_colors[i, channel] * reflected
        shades[face] = (
            min(int(rgb[0]), 255) | min(int(rgb[1]), 255) << 8 | min(int(rgb[2]), 255) << 16 | 0xFF << 24
        )
    return shades


@kernel
def _modulate(rgba: Array, instances: Array, gains: Array) -> None:
    """The gains are interpolated, and applied in 256ths."""
    f, i = np.float32, np.int32  # 32 bits double the vector width
    line = np.empty(gains.shape[1] * COARSENESS, np.int32)
    for row in range(rgba.shape[0]):
        above, below, low = (
            gains[row // COARSENESS],
            gains[row // COARSENESS + 1],
            f(row % COARSENESS / COARSENESS),
        )
        for cell in range(len(above) - 1):
            left = above[cell] + low * (below[cell] - above[cell])
            right = above[cell + 1] + low * (below[cell + 1] - above[cell + 1])
            for step in range(COARSENESS):
                line[cell * COARSENESS + step] = i(f(256) * (left + f(step / COARSENESS) * (right - left)))
        for column in range(rgba.shape[1]):
            gain, pixel = i(256) if instances[row, column] else line[column], i(rgba[row, column])
            packed = i(0xFF << 24)
            for shift in range(0, 24, 8):
                packed |= i(min(i(i(pixel >> shift & 255) * gain >> 8), i(255)) << shift)
            rgba[row, column] = packed
