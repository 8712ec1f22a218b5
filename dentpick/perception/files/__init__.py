"""Reading scans from files."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.perception.files.arrays import read_npy, read_npz, read_png, read_tiff
from dentpick.perception.files.cloud import Cloud
from dentpick.perception.files.depth import Lens, back_projected
from dentpick.perception.files.pcd import read_pcd
from dentpick.perception.files.ply import read_ply
from dentpick.perception.files.text import read_text
from dentpick.perception.files.units import guess_unit, unit_length
from dentpick.perception.robust import some

# A reader gives points, or a depth image.
READERS: dict[str, Callable[[Path], Cloud | Array]] = {
    ".pcd": read_pcd,
    ".ply": read_ply,
    **dict.fromkeys((".xyz", ".csv", ".tsv", ".txt", ".asc", ".pts"), read_text),
    ".npy": read_npy,
    ".npz": read_npz,
    ".tif": read_tiff,
    ".tiff": read_tiff,
    ".png": read_png,
}
SAMPLES = 10_000
PLACEHOLDER_REPEATS = 12  # times as often as a typical point


def read_scan(
    path: str | Path,
    *,
    units: str | None = None,
    intrinsics: Lens | None = None,
    depth_scale: float | None = None,
    sensor_at: ArrayLike | None = None,
) -> Scan:
    """Read a point cloud or a depth image. The scan is in metres, with its points in file order.

    `units` is the file's: m, cm, mm, um or in. A depth image needs `intrinsics` (fx, fy, cx and cy, a 3×3
    matrix, or a file that holds either) and `depth_scale` (metres a step, or steps a metre).
    `sensor_at` is where the sensor was, in metres in the file's frame.
    """
    path = Path(path)
    stated = unit_length(units) if units else None
    if sensor_at is not None and not (np.shape(sensor_at) == (3,) and np.isfinite(sensor_at).all()):
        raise InputError("the sensor's position must be three finite numbers")
    try:
        cloud = _read(path)
        if not isinstance(cloud, Cloud):
            cloud = back_projected(cloud, intrinsics, depth_scale, stated)
        elif stated:
            cloud = cloud._replace(unit=stated)
        sample = _blank_missing(cloud.points)
        unit = cloud.unit or guess_unit(sample - cloud.origin)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if unit != 1:
        np.multiply(cloud.points, unit, out=cloud.points)
    origin = np.multiply(cloud.origin, unit) if sensor_at is None else np.array(sensor_at, float)
    return Scan(
        cloud.points, cloud.grid, cloud.colors, cloud.intrinsics, origin, origin_stated=sensor_at is not None
    )


def _read(path: Path) -> Cloud | Array:
    try:
        if path.is_dir():
            raise InputError("a folder, not a scan file")
        if path.stat().st_size == 0:
            raise InputError("the file is empty")
        if path.suffix.lower() not in READERS:
            raise InputError(f"not a scan file: expected one of {' '.join(READERS)}")
        return READERS[path.suffix.lower()](path)
    except InputError:
        raise
    except Exception as error:  # the libraries raise whatever a damaged file trips over
        if isinstance(error, OSError) and error.strerror:
            raise InputError(error.strerror) from error
        detail = str(error).partition("\n")[0].partition(". ")[0][:100] or type(error).__name__
        raise InputError(f"damaged, truncated or not a {path.suffix[1:].upper()} scan ({detail})") from error


def _blank_missing(points: Array) -> Array:
    """Put NaN for each point that stands for no return; give a sample of the others.

    Zeros do, and so does what they became when the cloud was moved: one point, over and over.
    """
    x, y, z = points.T
    missing = ~(np.isfinite(x) & np.isfinite(y) & np.isfinite(z)) | ((x == 0) & (y == 0) & (z == 0))
    distinct, counts = np.unique(points[some(np.flatnonzero(~missing), SAMPLES)], axis=0, return_counts=True)
    if not len(distinct):
        raise InputError("the file holds no valid points")
    placeholders = counts >= PLACEHOLDER_REPEATS * np.sort(counts)[(len(counts) - 1) // 2]
    for a, b, c in distinct[placeholders]:
        missing |= (x == a) & (y == b) & (z == c)
    points[missing] = np.nan
    return np.asarray(distinct[~placeholders], float)
