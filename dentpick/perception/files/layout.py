"""How a text file of points is laid out, judged from a sample of its lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from dentpick.cell.errors import InputError
from dentpick.perception.files.headings import named_columns, names_axes, stated_unit

SEPARATORS = (";", "\t", "|", None, ",")  # None is any white space. Commas come last: they may be decimal.
NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE | re.ASCII)
NO_VALUE = ("", "na", "n/a", "#n/a", "null", "none")
COMMENT = re.compile(r"\s*(//|%|#(?!N/A|DIV/0!|NUM!|REF!|VALUE!|NAME\?))")  # but not a spreadsheet's error
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Layout:
    separator: str | None
    first_row: int
    width: int
    numeric: list[int]  # the columns of numbers, wanted or not
    columns: dict[str, int]  # x, y and z, then any colour
    decimal_comma: bool
    unit: float | None


def cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in line.split()]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def find_layout(head: list[str], middle: list[str]) -> Layout:
    """Lines from the middle matter because an image's first rows may all be missing points."""
    rows_by_separator = {separator: _point_rows(head + middle, separator) for separator in SEPARATORS}
    separator, numbered = max(rows_by_separator.items(), key=lambda item: len(item[1]))
    if not numbered:
        raise InputError("not a point cloud: no line at its start or middle holds three numbers")
    width = Counter(map(len, numbered.values())).most_common(1)[0][0]
    rows = [row for row in numbered.values() if len(row) == width]
    first_row = min(len(head), *(index for index, row in numbered.items() if len(row) == width))
    while first_row and _is_broken_row(head[first_row - 1], separator):
        first_row -= 1
    numeric = [k for k in range(width) if 2 * sum(_is_number(row[k]) for row in rows) > len(rows)]
    above = [_headings(line, separator) for line in head[:first_row]]
    named = [index for index, headings in enumerate(above) if names_axes(headings)]
    if named:
        headings, below, *_ = [*above[named[-1] :], []]
        columns, unit = named_columns(headings, width), stated_unit(headings, below)
    elif above and not COMMENT.match(head[first_row - 1]) and sum(map(bool, above[-1])) == width:
        raise InputError(f"line {first_row} does not name x, y and z: {', '.join(above[-1])[:80]}")
    else:
        columns, unit = _unnamed_columns(rows, numeric), None
    coordinates = [row[columns[axis]] for row in rows for axis in "xyz"]
    numeric = sorted({*numeric, *columns.values()})
    return Layout(separator, first_row, width, numeric, columns, _has_decimal_comma(coordinates), unit)


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) and not cell.endswith(",")


def _point_rows(lines: list[str], separator: str | None) -> dict[int, list[str]]:
    rows = {index: cells(line, separator) for index, line in enumerate(lines) if not COMMENT.match(line)}
    return {index: row for index, row in rows.items() if sum(map(_is_number, row)) >= 3}


def _is_broken_row(line: str, separator: str | None) -> bool:
    """A missing or mistyped first point is no title."""
    row = cells(line, separator)
    words = sum(cell.lower() not in NO_VALUE and not _is_number(cell) for cell in row)
    return len(row) >= 3 and words <= (sum(map(_is_number, row)) >= 2) and not COMMENT.match(line)


def _headings(line: str, separator: str | None) -> list[str]:
    bare = re.sub(r"(?<=[a-zA-Z]) +(?=[(\[])", "", re.sub(r"^\s*(#|//|%)", "", line))  # "X (mm)" is one
    row = cells(bare, separator)
    spaced = re.split(r"[\s,;]+", bare.strip())  # a header may have a separator of its own
    return spaced if len(row) < 3 and names_axes(spaced) else row


def _unnamed_columns(rows: list[list[str]], numeric: list[int]) -> dict[str, int]:
    """The first three that hold numbers, after one that numbers the rows."""
    if any(re.fullmatch(r"0\d+", row[numeric[1]]) for row in rows):
        raise InputError("commas seem to mark both decimals and columns: separate columns with semicolons")
    whole = [all(row[k].isdecimal() for row in rows) for k in numeric]
    if whole[:4] == [True, False, False, False] or whole[:5] == [True, True, False, False, False]:
        if whole[1] or not all(int(a[numeric[0]]) < int(b[numeric[0]]) for a, b in pairwise(rows)):
            raise InputError("the first column may be an index or x: add a header that names x, y and z")
        numeric = numeric[1:]
    return dict(zip("xyz", numeric[:3], strict=True))


def _has_decimal_comma(numbers: list[str]) -> bool:
    commas, points = ([number for number in numbers if mark in number] for mark in ",.")
    if commas and points:
        raise InputError(f'"{commas[0]}" and "{points[0]}" use different marks: write plain decimals')
    marked = commas or points
    plain = [number for number in numbers if number.lstrip("-").isdecimal() and int(number)]
    if marked and plain and all(GROUPED.fullmatch(number) for number in marked):
        raise InputError(f'"{marked[0]}" may be a decimal or thousands: write no thousands separator')
    return bool(commas)
