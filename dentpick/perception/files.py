"""Reading scans from files."""

from pathlib import Path

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan

LARGEST_RANGE = 20.0  # no scanner that resolves a dent works at 20 m, or at 20 mm


def read_scan(path: str | Path) -> Scan:
    """Read a PCD or PLY point cloud in metres or millimetres. The scan is in metres."""
    path = Path(path)
    reader = {".pcd": _read_pcd, ".ply": _read_ply}.get(path.suffix.lower())
    try:
        if path.stat().st_size == 0:
            raise InputError("the file is empty")
        if reader is None:
            raise InputError("not a scan file: expected .pcd or .ply")
        points, grid, origin = reader(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:  # the libraries raise whatever a damaged file trips over
        raise InputError(
            f"{path}: damaged, truncated or not a {path.suffix[1:].upper()} point cloud"
        ) from error
    ranges = (
        np.abs(points[:, 0] - origin[0]) + np.abs(points[:, 1] - origin[1]) + np.abs(points[:, 2] - origin[2])
    )
    valid = np.isfinite(ranges) & (ranges > 0)
    if not valid.any():
        raise InputError(f"{path}: the file holds no valid points")
    points[~valid] = np.nan
    scale = 1e-3 if np.median(ranges[valid]) > LARGEST_RANGE else 1.0
    return Scan(points * scale, grid, origin=origin * scale)


def _read_pcd(path: Path) -> tuple[Array, tuple[int, int] | None, Array]:
    from pypcd4 import PointCloud

    cloud = PointCloud.from_path(path)
    header = cloud.metadata
    points = np.array(cloud.numpy(("x", "y", "z")), np.result_type(cloud.pc_data.dtype["x"], np.float32))
    if len(points) != header.points:
        raise InputError(
            f"truncated: the header promises {header.points} points, the file holds {len(points)}"
        )
    organised = header.height > 1 and header.height * header.width == len(points)
    return (
        points.reshape(-1, 3),
        (header.height, header.width) if organised else None,
        np.array(header.viewpoint[:3]),
    )


def _read_ply(path: Path) -> tuple[Array, None, Array]:
    from trimesh.exchange.ply import load_ply

    with path.open("rb") as file:
        return (
            np.array(load_ply(file, skip_materials=True, fix_texture=False)["vertices"], float),
            None,
            np.zeros(3),
        )
