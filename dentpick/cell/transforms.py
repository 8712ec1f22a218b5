"""Rigid transforms as 4×4 arrays. `T_a_b` takes coordinates in frame b to frame a."""

import math

import numpy as np
from numpy.typing import ArrayLike

from dentpick.cell.arrays import Array, kernel

X, Y, Z = np.eye(3)
IDENTITY = np.eye(4)


def rigid(rotation: ArrayLike | None = None, position: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    T = IDENTITY.copy()
    if rotation is not None:
        T[:3, :3] = rotation
    T[:3, 3] = position
    return T


def invert(T: Array) -> Array:
    return _inverted(np.ascontiguousarray(T, float))


def apply(T: Array, points: Array) -> Array:
    flat = np.ascontiguousarray(points, float).reshape(-1)
    return _transformed(np.ascontiguousarray(T, float), flat).reshape(points.shape)


@kernel
def _inverted(T: Array) -> Array:
    inverse = np.zeros((4, 4))
    for row in range(3):
        for column in range(3):
            inverse[row, column] = T[column, row]
            inverse[row, 3] -= T[column, row] * T[column, 3]
    inverse[3, 3] = 1.0
    return inverse


@kernel
def _transformed(T: Array, flat: Array) -> Array:
    """NumPy is ten times slower at rows of three."""
    moved, (a, b, c, d), (e, f, g, h), (p, q, r, s) = np.empty_like(flat), T[0], T[1], T[2]
    for i in range(len(flat) // 3):
        x, y, z = flat[3 * i], flat[3 * i + 1], flat[3 * i + 2]
        moved[3 * i] = a * x + b * y + c * z + d
        moved[3 * i + 1] = e * x + f * y + g * z + h
        moved[3 * i + 2] = p * x + q * y + r * z + s
    return moved


def unit(vectors: Array) -> Array:
    if vectors.ndim == 1:
        return vectors / math.hypot(*vectors.tolist())
    return vectors / np.sqrt((vectors * vectors) @ np.ones(vectors.shape[-1], vectors.dtype))[..., None]


def cross(a: Array, b: Array) -> Array:
    """The cross product of two single vectors, twenty times quicker than NumPy's general one."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def rotation(axis: Array, angle: ArrayLike) -> Array:
    """The rotation matrix about a unit axis, or a stack of them for an array of angles."""
    x, y, z = axis
    skew = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    angle = np.asarray(angle)[..., None, None]
    return np.eye(3) + np.sin(angle) * skew + (1 - np.cos(angle)) * (skew @ skew)


def angle_between(a: Array, b: Array) -> float:
    """The angle of the rotation that takes one orientation to another."""
    return math.acos(min(1.0, max(-1.0, ((a[:3, :3] * b[:3, :3]).sum() - 1) / 2)))


def turn_between(a: Array, b: Array) -> Array:
    """The least rotation that takes one unit vector to another, which must not be its opposite."""
    axis = cross(a, b)
    sine = float(np.linalg.norm(axis))
    return rotation(axis / sine, np.arctan2(sine, a @ b)) if sine > 1e-9 else np.eye(3)


def frame_with_z(z: Array, x_hint: Array = X) -> Array:
    """A rotation whose third column is along `z` and whose first is as near `x_hint` as can be."""
    z = unit(z)
    y = cross(z, x_hint)
    if math.hypot(*y.tolist()) < 1e-6:
        y = cross(z, np.eye(3)[np.argmin(np.abs(z))])
    y = unit(y)
    return np.array([cross(y, z), y, z]).T


def look_at(eye: Array, target: Array) -> Array:
    """The pose of an upright camera (x right, y down, z forward) that is not looking straight down."""
    return rigid(frame_with_z(target - eye, cross(target - eye, Z)), eye)
