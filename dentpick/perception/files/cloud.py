"""What the readers share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Intrinsics

MOST_POINTS = 30_000_000
CHANNEL_NAMES = ("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue")


class Cloud(NamedTuple):
    """A file's points, in its own unit."""

    points: Array
    grid: tuple[int, int] | None = None
    colors: Array | None = None
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)
    unit: float | None = None  # in metres, if known
    intrinsics: Intrinsics | None = None


def check_count(count: int) -> None:
    if count > MOST_POINTS:
        raise InputError(f"more than the limit of {MOST_POINTS:,} points: crop or thin the scan")
    if count <= 0:
        raise InputError("the file holds no points")


def check_claim(claimed: int, room: int) -> None:
    """`room` is the most points that the file holds."""
    if claimed > room:
        raise InputError(f"truncated: the header promises {claimed:,} points, more than the file holds")
    check_count(claimed)


def stacked(axes: Sequence[Array] | Array) -> Array:
    """N×3, in single precision unless that would lose digits."""
    if any(axis.dtype.kind not in "fiu" for axis in axes):
        raise InputError(f"not a point cloud: it holds {axes[0].dtype}, not numbers")
    points = np.empty((axes[0].size, 3), np.result_type(*axes, np.float32))
    for column, axis in enumerate(axes):
        points[:, column] = axis.ravel()
    return points


def color_bytes(channels: Sequence[Array] | Array) -> Array | None:
    """From 0 to 1, bytes or 16 bits. One colour throughout is a filler, and counts as none."""
    if all((channel == channel.flat[0]).all() for channel in channels):
        return None
    colors = np.nan_to_num(stacked(channels), copy=False)
    brightest = colors.max()
    colors *= 255 if brightest <= 1 else 1 if brightest <= 255 else 1 / 257
    return np.asarray(colors.round().clip(0, 255), np.uint8)


def from_fields(records: Array) -> Cloud:
    """From a structured array with fields x, y and z."""
    fields = {name.lower(): records[name] for name in records.dtype.names or ()}
    if not fields.keys() >= set("xyz"):
        raise InputError(f"not a point cloud: it has no x, y and z among {', '.join(fields)}")
    channels = next(
        ([fields[n] for n in names] for names in CHANNEL_NAMES if fields.keys() >= set(names)), []
    )
    for packed in (fields.get("rgb"), fields.get("rgba")):
        if packed is not None and packed.itemsize == 4:
            channels = [(packed.view(np.uint32) >> shift).astype(np.uint8) for shift in (16, 8, 0)]
    return Cloud(stacked([fields[axis] for axis in "xyz"]), colors=color_bytes(channels))
