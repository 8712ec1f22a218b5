"""The Point Cloud Library's format."""

import struct
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from dentpick.cell.errors import InputError
from dentpick.perception.files.cloud import Cloud, check_claim, from_fields
from dentpick.perception.files.headers import ascii_records, bytes_left, header_lines

if TYPE_CHECKING:
    from pypcd4 import MetaData

LZF_BEST_RATIO = 88  # three bytes repeat at most 264


def read_pcd(path: Path) -> Cloud:
    from pypcd4 import Encoding, PointCloud

    with path.open("rb") as file:
        header = _header(file)
        dtype = header.build_dtype()
        if header.data == Encoding.ASCII:
            records = ascii_records(file, dtype, header.points)
            if file.read(4096).strip(b" \t\r\n\0\x1a"):
                raise InputError(f"it holds more than the {header.points:,} points that its header gives")
        elif header.data == Encoding.BINARY:
            check_claim(header.points, bytes_left(file) // dtype.itemsize)
            records = np.fromfile(file, dtype, header.points)
        else:
            packed, unpacked = struct.unpack("<II", file.read(8))
            whole = packed <= bytes_left(file) and unpacked <= LZF_BEST_RATIO * packed
            check_claim(header.points, unpacked // dtype.itemsize if whole else 0)
            if unpacked != header.points * dtype.itemsize:
                raise InputError("damaged: the compressed data's size does not match the header")
            records = PointCloud.from_path(path).pc_data
    organised = min(header.height, header.width) > 1 and header.height * header.width == header.points
    grid = (header.height, header.width) if organised else None
    return from_fields(records)._replace(grid=grid, origin=header.viewpoint[:3])


def _header(file: BinaryIO) -> MetaData:
    """pypcd4 takes only version 0.7. Older headers are the same, less some lines that have defaults."""
    from pypcd4 import MetaData

    entries = {words[0]: words[1:] for words in header_lines(file, "DATA", "PCD")}
    entries.pop("VERSION", None)
    if lacking := [key for key in ("FIELDS", "SIZE", "TYPE", "POINTS") if key not in entries]:
        raise InputError(f"the PCD header has no {lacking[0]} line")
    entries = {"COUNT": ["1"] * len(entries["FIELDS"]), "WIDTH": entries["POINTS"]} | entries
    header = MetaData.parse_header([" ".join([key, *words]) for key, words in entries.items()])
    if sum(header.count) > 10_000 or not np.isfinite(header.viewpoint).all():
        raise InputError("the PCD header's COUNT or VIEWPOINT makes no sense")
    return header
