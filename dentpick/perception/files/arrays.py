"""Formats that hold a bare array: NumPy's, TIFF and PNG. Each gives points or a depth image."""

import math
import warnings
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.perception.files.cloud import Cloud, check_claim, check_count, color_bytes, from_fields, stacked

MOST_COLUMNS = 12  # x, y and z, then colour, normals and the like
POINT_NAMES = ("points", "xyz", "cloud", "point_cloud", "pointcloud", "vertices", "depth")
COLOR_NAMES = ("colors", "colours", "color", "rgb")


def read_npy(path: Path) -> Cloud | Array:
    with path.open("rb") as file:
        _check_npy(file, path.stat().st_size)
    return _interpreted(np.load(path, mmap_mode="r"))


def read_npz(path: Path) -> Cloud | Array:
    with zipfile.ZipFile(path) as archive:
        members = {Path(member.filename).stem.lower(): member for member in archive.infolist()}

        def load(name: str) -> Array:
            with archive.open(members[name]) as file:
                _check_npy(file, members[name].file_size)
                file.seek(0)
                return npy.read_array(file)

        if name := next((name for name in POINT_NAMES if name in members), None):
            cloud = _interpreted(load(name))
        elif members.keys() >= set("xyz"):
            cloud = _interpreted(np.stack([load(axis) for axis in "xyz"], axis=-1))
        elif len(members) == 1:
            cloud = _interpreted(load(*members))
        else:
            raise InputError(f'cannot tell which of {", ".join(members)} is the cloud: name it "points"')
        if "grid" in members and isinstance(cloud, Cloud):  # as in a run's record
            grid = tuple(load("grid").tolist())
            cloud = (
                cloud._replace(grid=grid)
                if len(grid) == 2 and math.prod(grid) == len(cloud.points)
                else cloud
            )
        for name in (name for name in COLOR_NAMES if name in members):
            colors = load(name)
            if isinstance(cloud, Cloud) and colors.shape[-1] == 3 and colors.size == cloud.points.size:
                return cloud._replace(colors=color_bytes(colors.reshape(-1, 3).T))
    return cloud


def read_tiff(path: Path) -> Cloud | Array:
    from tifffile import TiffFile

    with TiffFile(path) as tiff:
        series, page = tiff.series[0], tiff.pages.first
        end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)))
        count = _count(series.shape)
        check_claim(count, count if end <= path.stat().st_size else 0)
        if series.dtype.itemsize == 1 or (series.dtype.kind == "u" and len(series.shape) == 3):
            raise InputError("a picture, not a scan: expected x, y and z as floats, or 16-bit depth")
        return _interpreted(series.asarray())


def read_png(path: Path) -> Array:
    from PIL import Image

    with (
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
        Image.open(path, formats=["PNG"]) as image,
    ):
        if not image.mode.startswith("I"):
            raise InputError("a picture, not a depth image: expected one 16-bit channel")
        check_count(image.width * image.height)
        return np.asarray(image).astype(np.uint16, copy=False)


def _check_npy(file: IO[bytes], size: int) -> None:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which are not loaded: save a plain array")
    count = math.prod(shape) if dtype.names else _count(shape)
    check_claim(count, count if math.prod(shape) * dtype.itemsize <= size - file.tell() else 0)


def _coordinate_axis(shape: tuple[int, ...]) -> int | None:
    if len(shape) in (2, 3) and 3 <= shape[-1] <= MOST_COLUMNS:
        return -1
    return 0 if len(shape) in (2, 3) and shape[0] == 3 else None


def _count(shape: tuple[int, ...]) -> int:
    axis = _coordinate_axis(shape)
    return math.prod(shape) // (1 if axis is None else shape[axis])


def _interpreted(array: Array) -> Cloud | Array:
    if array.dtype.names:
        cloud, layout = from_fields(array), array.shape
    elif (axis := _coordinate_axis(array.shape)) is not None:
        planes = np.moveaxis(array, axis, 0)
        cloud, layout = Cloud(stacked(planes[:3])), planes.shape[1:]
        if array.dtype.itemsize == 1:
            raise InputError("a picture, not a scan: its numbers are single bytes")
    elif (
        array.squeeze().ndim == 2 and min(array.squeeze().shape) > MOST_COLUMNS and array.dtype.kind in "fiu"
    ):
        return array.squeeze()
    else:
        raise InputError(f"not a point cloud: an array shaped {array.shape}, where N×3 or H×W×3 is expected")
    return cloud._replace(grid=(layout[0], layout[1])) if len(layout) == 2 and min(layout) > 1 else cloud
