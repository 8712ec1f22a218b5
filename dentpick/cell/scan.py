"""What a camera gives."""

import math
from dataclasses import dataclass, field

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera in OpenCV's convention: pixel centres lie on whole numbers."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def from_fov(cls, width: int, height: int, horizontal_fov: float) -> Intrinsics:
        focal = width / 2 / math.tan(horizontal_fov / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    def slopes(self) -> tuple[Array, Array]:
        """x/z of each column's rays and y/z of each row's."""
        return (np.arange(self.width) - self.cx) / self.fx, (np.arange(self.height) - self.cy) / self.fy

    def project(self, points: Array) -> Array:
        return points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def back_project(self, depth: Array) -> Array:
        across, down = self.slopes()
        points = np.empty((*depth.shape, 3), np.float32)
        np.multiply(depth, across.astype(np.float32), out=points[..., 0])
        np.multiply(depth, down.astype(np.float32)[:, None], out=points[..., 1])
        points[..., 2] = depth
        return points.reshape(-1, 3)


@dataclass(frozen=True, eq=False)
class Scan:
    """Points in metres, NaN where missing. Everything else is optional."""

    points: Array
    grid: tuple[int, int] | None = None  # rows and columns, if the points are an image's pixels
    colors: Array | None = None  # one RGB byte triple a point
    intrinsics: Intrinsics | None = None
    origin: Array = field(default_factory=lambda: np.zeros(3))  # where the sensor was
    T_world_scan: Array | None = None  # known only in a calibrated cell
    origin_stated: bool = False  # an origin of zero is otherwise checked against the points

    def __post_init__(self) -> None:
        points = np.asarray(self.points)
        if points.ndim != 2 or points.shape[1] != 3 or points.dtype.kind not in "fiu":
            raise InputError(
                f"a scan needs N×3 numbers, not an array of {points.dtype} shaped {points.shape}"
            )
        dtype = np.float32 if points.dtype == np.float32 else np.float64
        object.__setattr__(self, "points", np.require(points, dtype, ["C", "W"]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scan) and all(
            np.array_equal(mine, theirs, equal_nan=True)
            if isinstance(mine, np.ndarray) and isinstance(theirs, np.ndarray)
            else np.array_equal(mine, theirs)
            for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)
        )
