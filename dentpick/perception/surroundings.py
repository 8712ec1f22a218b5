"""What is known about a scan beforehand: where the cell's own structure stands, and where the view ends."""

from functools import cached_property, lru_cache
from itertools import compress

import numpy as np

from dentpick.cell.arrays import Array, extremes
from dentpick.cell.config import Cell
from dentpick.cell.hardware import CameraConfig
from dentpick.cell.scan import Scan
from dentpick.cell.shapes import fixture_solids, gripper_solids, link_solids
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply
from dentpick.perception.robust import some
from dentpick.perception.viewpoint.axes import picture_axes

STRUCTURE_MARGIN = 0.012  # allows for an imperfect calibration
SAME_MOUNT = 0.2  # allows for a sensor's position that was judged from the scan
BORDER = 0.003  # share of the view's width


def calibration_of(scan: Scan, camera: CameraConfig) -> Array | None:
    """`T_world_scan`, from the camera that took the scan or else from the cell file."""
    if scan.T_world_scan is None and camera.pose is not None:
        T_world_camera = camera.T_world_camera
        in_world_frame = (
            scan.origin.any() and np.linalg.norm(scan.origin - T_world_camera[:3, 3]) < SAME_MOUNT
        )
        return np.eye(4) if in_world_frame else T_world_camera
    return scan.T_world_scan


def on_structure(points: Array, T_world_points: Array, cell: Cell) -> Array:
    """Which points lie on a bin, a fixture or the arm at home."""
    mask = np.zeros(len(points), bool)
    if not len(points):
        return mask
    sample, (solids, centers, radii) = apply(T_world_points, some(points, 1000)), _structure(cell)
    gaps = np.linalg.norm(centers - centers.clip(*extremes(sample)), axis=1) - radii
    for solid in compress(solids, gaps < 3 * STRUCTURE_MARGIN):
        if solid.distance(sample).min() < 3 * STRUCTURE_MARGIN:
            mask |= solid.distance(apply(T_world_points, points)) < STRUCTURE_MARGIN
    return mask


@lru_cache(maxsize=4)
def _structure(cell: Cell) -> tuple[list[Solid], Array, Array]:
    """With the centres and radii of the spheres around them."""
    from dentpick.cell.kinematics import kinematics_of  # late: it loads SciPy, and most scans have no cell

    kinematics = kinematics_of(cell)
    *frames, tool = kinematics.frames(kinematics.home)
    links = [link.moved(frame) for link, frame in zip(link_solids(cell.arm), frames, strict=True)]
    jaws = [
        solid.moved(tool)
        for width in np.linspace(0, cell.gripper.stroke, 3)
        for solid in gripper_solids(cell.gripper, width)
    ]
    solids = fixture_solids(cell) + links + jaws
    return (
        solids,
        np.array([s.center for s in solids]),
        np.array([np.linalg.norm(s.size) / 2 for s in solids]),
    )


class FieldOfView:
    """The rectangle that a scan fills."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan

    def cuts_off(self, indices: Array) -> bool:
        if self._scan.grid:
            rows, columns = self._scan.grid
            in_middle_rows = columns <= indices.min() and indices.max() < (rows - 1) * columns
            if in_middle_rows and ((indices + 1) % columns).min() > 1:
                return False  # the returns end at the part because nothing lies behind it
        slopes, (low, high) = self._slopes(self._scan.points.take(indices, axis=0)), self._limits
        return bool(np.count_nonzero((slopes < low) | (slopes > high)) > 10)

    @cached_property
    def _axes(self) -> Array:
        return picture_axes(self._scan.origin, some(self._scan.points, 2000))

    @cached_property
    def _limits(self) -> tuple[Array, Array]:
        slopes = self._slopes(some(self._scan.points, 6000))
        low, high = np.nanmin(slopes, axis=1, keepdims=True), np.nanmax(slopes, axis=1, keepdims=True)
        return low + BORDER * (high - low), high - BORDER * (high - low)

    def _slopes(self, points: Array) -> Array:
        x, y, z = self._axes.T @ (points - self._scan.origin).T
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.array([x, y]) / z
