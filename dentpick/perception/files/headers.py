"""The text header that PCD and PLY both start with, and their ASCII bodies."""

import os
import warnings
from typing import Any, BinaryIO

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.perception.files.cloud import check_claim

MOST_LINES, LONGEST_LINE = 1000, 4096


def header_lines(file: BinaryIO, last_keyword: str, format: str) -> list[list[str]]:
    """The words of each line. The file is left at the start of the body."""
    lines = []
    for _ in range(MOST_LINES):
        if words := file.readline(LONGEST_LINE).decode("utf-8-sig", "replace").split():
            lines.append(words)
            if words[0] == last_keyword:
                return lines
    raise InputError(f"truncated or not a {format} file: no header that ends with {last_keyword}")


def bytes_left(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size - file.tell()


def ascii_records(file: BinaryIO, dtype: np.dtype[Any], count: int) -> Array:
    check_claim(
        count, (bytes_left(file) + 1) // (2 * len(dtype.descr))
    )  # a digit and a space for each number
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about blank lines
        records = np.loadtxt(file, dtype, max_rows=count, ndmin=1)
    check_claim(count, len(records))
    return records
