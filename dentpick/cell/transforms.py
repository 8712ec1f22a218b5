"""Rigid transforms as 4×4 arrays. `T_a_b` takes coordinates in frame b to frame a."""

import math

import numpy as np
from numpy.typing import ArrayLike

from dentpick.cell.arrays import Array

X, Y, Z = np.eye(3)


def rigid(rotation: ArrayLike | None = None, position: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    T = np.eye(4)
    if rotation is not None:
        T[:3, :3] = rotation
    T[:3, 3] = position
    return T


def invert(T: Array) -> Array:
    return rigid(T[:3, :3].T, -T[:3, 3] @ T[:3, :3])


def apply(T: Array, points: Array) -> Array:
    return points @ T[:3, :3].T + T[:3, 3]


def unit(vectors: Array) -> Array:
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def cross(a: Array, b: Array) -> Array:
    """The cross product of two single vectors, twenty times quicker than NumPy's general one."""
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def rotation(axis: Array, angle: ArrayLike) -> Array:
    """The rotation matrix about a unit axis, or a stack of them for an array of angles."""
    x, y, z = axis
    skew = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    angle = np.asarray(angle)[..., None, None]
    return np.eye(3) + np.sin(angle) * skew + (1 - np.cos(angle)) * (skew @ skew)


def angle_between(a: Array, b: Array) -> float:
    """The angle of the rotation that takes one orientation to another."""
    return math.acos(min(1.0, max(-1.0, ((a[:3, :3] * b[:3, :3]).sum() - 1) / 2)))


def frame_with_z(z: Array, x_hint: Array = X) -> Array:
    """A rotation whose third column is along `z` and whose first is as near `x_hint` as can be."""
    z = unit(z)
    y = cross(z, x_hint)
    if y @ y < 1e-12:
        y = cross(z, np.eye(3)[np.argmin(np.abs(z))])
    y = unit(y)
    return np.column_stack([cross(y, z), y, z])


def look_at(eye: Array, target: Array) -> Array:
    """The pose of an upright camera (x right, y down, z forward) that is not looking straight down."""
    return rigid(frame_with_z(target - eye, cross(target - eye, Z)), eye)
