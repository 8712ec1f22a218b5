"""Points as text, one a line: XYZ, CSV and the like."""

import math
import warnings
from contextlib import suppress
from functools import partial
from itertools import accumulate, chain, islice
from pathlib import Path

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.perception.files.cloud import MOST_POINTS, Cloud, check_count, from_fields
from dentpick.perception.files.layout import COMMENT, NO_VALUE, NUMBER, Layout, cells, find_layout

SAMPLE_LINES, SAMPLE_BYTES = 500, 16_000
LINES_AT_ONCE = 50_000
SHORTEST_LINE = 6  # bytes


def read_text(path: Path) -> Cloud:
    _check_bytes(path)
    # Only titles and notes can hold anything but ASCII, so their encoding does not matter.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = list(islice(file, SAMPLE_LINES))
        layout = find_layout(head, _middle_lines(path, sum(map(len, head))))
        lines = chain(head[layout.first_row :], file)
        blocks: list[Array] = []
        while block := list(islice(lines, LINES_AT_ONCE)):
            blocks.append(_records(block, layout, layout.first_row + 1 + len(blocks) * LINES_AT_ONCE))
    records = np.concatenate(blocks)
    del blocks
    return from_fields(records)._replace(unit=layout.unit)


def _check_bytes(path: Path) -> None:
    with path.open("rb") as file:
        if b"\0" in file.read(4096):
            raise InputError("binary or UTF-16, not UTF-8 text: save it as UTF-8")
        if path.stat().st_size > SHORTEST_LINE * MOST_POINTS:
            for lines in accumulate(block.count(b"\n") for block in iter(partial(file.read, 1 << 22), b"")):
                check_count(lines or 1)


def _middle_lines(path: Path, head_size: int) -> list[str]:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size // 2, 2 * head_size))
        return file.read(SAMPLE_BYTES).decode(errors="replace").splitlines()[1:-1]


def _records(lines: list[str], layout: Layout, first_number: int) -> Array:
    names = {column: name for name, column in layout.columns.items()}
    # With a field for every column, NumPy also checks how many each line has.
    every = [(names.get(k, f"unused{k}"), "f8" if k in layout.numeric else "U1") for k in range(layout.width)]
    wanted = np.dtype([(name, float) for name in layout.columns])
    if not (layout.decimal_comma and (layout.separator == "," or any("." in line for line in lines))):
        plain = [line.replace(",", ".") for line in lines] if layout.decimal_comma else lines
        with suppress(ValueError), warnings.catch_warnings(action="ignore", category=UserWarning):
            table = np.loadtxt(plain, every, None, layout.separator, quotechar='"', ndmin=1)
            return table[list(layout.columns)].astype(wanted)
    # Cell by cell, to allow for empty ones and to name the line at fault.
    rows = (_row(line, layout, number) for number, line in enumerate(lines, first_number))
    return np.array([row for row in rows if row], wanted)


def _row(line: str, layout: Layout, number: int) -> tuple[float, ...]:
    blank = not line.strip(" \n\x1a" if layout.separator else " \t\n\x1a")
    if blank or COMMENT.match(line):
        return ()
    row = cells(line, layout.separator)
    if any(row[layout.width :]) or len(row) <= (layout.numeric[-1] if layout.separator else layout.width - 1):
        raise InputError(f"truncated or damaged: line {number} has {len(row)} columns, not {layout.width}")
    values = {}
    for column in layout.numeric:
        cell = row[column]
        other_mark = ("." if layout.decimal_comma else ",") in cell and column in layout.columns.values()
        if cell.lower() in NO_VALUE:
            values[column] = math.nan
        elif NUMBER.fullmatch(cell) and not other_mark:
            values[column] = float(cell.replace(",", "."))
        else:
            raise InputError(f'line {number}: "{cell[:40]}" is not a number like the others in its column')
    return tuple(values[column] for column in layout.columns.values())
