"""Colour from pyrender, on the very pixel grid of the exact depth."""

import os
from collections.abc import Iterable
from contextlib import suppress
from ctypes import byref, c_int
from functools import lru_cache
from typing import Any

import numpy as np
import trimesh

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.extras import needing
from dentpick.cell.scan import Intrinsics
from dentpick.cell.transforms import frame_with_z, rigid
from dentpick.datasets.looks import Finish, Look
from dentpick.objects.mesh import Mesh
from dentpick.sim.raster import BACKDROP, NEAR, unpacked

os.environ.setdefault("PYOPENGL_PLATFORM", "egl")  # before the import: it needs no display
with suppress(ImportError):
    import triton  # noqa: F401  PyTorch may load it later, which crashes once Mesa has loaded its own LLVM
NO_EGL = "--renderer pbr needs EGL and OpenGL (on Debian: apt install libegl1 libgl1 libfontconfig1)"
try:
    with needing("pbr"):
        import pyrender
        from OpenGL.arrays import ArrayDatatype, ctypesparameters
except ImportError as error:
    raise InputError(f"{NO_EGL}: {error}") from error

# pyrender pins a PyOpenGL that knows this type by the name that it had before Python 3.12.
ArrayDatatype.getRegistry().register(ctypesparameters.CtypesParameterHandler(), [type(byref(c_int()))])

T_OPENCV_OPENGL = np.diag([1.0, -1.0, -1.0, 1.0])
FAR, GAMMA = 20.0, 2.2
SHADOWED = 0.55  # shadows fall this far from the origin
CREASE = np.radians(20)


class _Scene(pyrender.Scene):
    """pyrender sizes its shadow map by these bounds. Its own take in the whole table, and need NumPy 1."""

    bounds = np.outer((-0.5, 0.5), np.full(3, SHADOWED / 3**0.5))


def render_colors(
    bodies: Iterable[tuple[Mesh, Array, Finish]], look: Look, lens: Intrinsics, T_world_camera: Array
) -> Array:
    """Packed as a frame's are."""
    scene = _Scene(
        bg_color=unpacked(np.array([BACKDROP], np.uint32))[0] / 255, ambient_light=[0.6 * look.ambient] * 3
    )
    for mesh, pose, finish in bodies:
        sound = mesh.face_defects == 0
        regions = (sound, finish.color), (~sound, finish.damage_color)
        primitives = [_primitive(mesh, faces, color, finish) for faces, color in regions if faces.any()]
        scene.add(pyrender.Mesh(primitives), pose=pose)
    for toward, color in zip(look.toward_lights, look.light_colors, strict=True):
        light = pyrender.DirectionalLight(color / color.max(), np.pi * color.max())
        scene.add(light, pose=rigid(frame_with_z(toward)))
    # OpenGL's pixel centres lie on halves.
    camera = pyrender.IntrinsicsCamera(lens.fx, lens.fy, lens.cx + 0.5, lens.cy + 0.5, NEAR, FAR)
    scene.add(camera, pose=T_world_camera @ T_OPENCV_OPENGL)
    renderer = _renderer()
    renderer.viewport_width, renderer.viewport_height = lens.width, lens.height
    flags = pyrender.RenderFlags.RGBA | pyrender.RenderFlags.SHADOWS_DIRECTIONAL
    return np.array(renderer.render(scene, flags)[0]).view(np.uint32)[..., 0]


def _primitive(mesh: Mesh, faces: Array, color: Array, finish: Finish) -> Any:
    """Smooth, but for its creases."""
    corners = mesh.faces[faces]
    areas, sums = trimesh.triangles.cross(mesh.vertices[corners]), np.zeros_like(mesh.vertices)
    np.add.at(
        sums, corners, areas[:, None]
    )  # by area, so that a rounded edge does not bend the face beside it
    flat, smooth = trimesh.util.unitize(areas), trimesh.util.unitize(sums)[corners]
    is_creased = (smooth * flat[:, None]).sum(axis=2, keepdims=True) < np.cos(CREASE)
    material = pyrender.MetallicRoughnessMaterial(
        baseColorFactor=[*np.minimum(color / 255, 1) ** GAMMA, 1.0],
        metallicFactor=finish.metallic,
        roughnessFactor=finish.roughness,
    )
    normals = np.where(is_creased, flat[:, None], smooth)
    return pyrender.Primitive(
        mesh.vertices[corners].reshape(-1, 3), normals.reshape(-1, 3), material=material
    )


@lru_cache(maxsize=1)
def _renderer() -> Any:
    try:
        return pyrender.OffscreenRenderer(1, 1)
    except Exception as error:  # each driver fails in its own way
        raise InputError(f"{NO_EGL}: {type(error).__name__}") from error
