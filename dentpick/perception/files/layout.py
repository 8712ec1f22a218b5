"""How a text file of points is laid out, judged from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from dentpick.cell.errors import InputError
from dentpick.perception.files.cloud import CHANNEL_NAMES
from dentpick.perception.files.units import UNITS

SEPARATORS = (";", "\t", "|", None, ",")  # None is any white space. Commas come last: they may be decimal.
COMMENTS = ("#", "//")
NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
NO_VALUE = ("", "na", "n/a", "#n/a", "null", "none", "-")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
UNIT_WORDS = (
    UNITS
    | {"µm": 1e-6, "μm": 1e-6, "inch": 0.0254, "inches": 0.0254}
    | {
        prefix + word: UNITS[short]
        for prefix, short in (("", "m"), ("centi", "cm"), ("milli", "mm"))
        for word in ("metre", "metres", "meter", "meters")
    }
)
FILLER_WORDS = {"point", "points", "pos", "position", "coord", "coordinate", "vertex", "value", "axis"}
PARAVIEW_NAMES = {"0": "x", "1": "y", "2": "z"}


@dataclass(frozen=True)
class Layout:
    separator: str | None
    first_row: int
    width: int
    columns: dict[str, int]  # x, y and z, then any colour
    decimal_comma: bool
    unit: float | None


def cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in line.split()]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(COMMENTS) and not line.lower().startswith("#n/a")


def find_layout(lines: list[str]) -> Layout:
    separator = max(SEPARATORS, key=lambda separator: len(_point_rows(lines, separator)))
    rows = _point_rows(lines, separator)
    if not rows:
        raise InputError("not a point cloud: no line near its start holds three numbers")
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    rows = {index: row for index, row in rows.items() if len(row) == width}
    first_row = min(rows)
    while first_row and _is_broken_row(lines[first_row - 1], separator):
        first_row -= 1
    columns, unit = _named_columns(lines[:first_row], separator, width) or _unnamed_columns(
        list(rows.values())
    )
    numbers = [row[columns[axis]] for row in rows.values() for axis in "xyz"]
    return Layout(separator, first_row, width, columns, _has_decimal_comma(numbers), unit)


def _point_rows(lines: list[str], separator: str | None) -> dict[int, list[str]]:
    rows = {index: cells(line, separator) for index, line in enumerate(lines) if not is_comment(line)}
    return {
        index: row
        for index, row in rows.items()
        if sum(bool(NUMBER.fullmatch(cell)) and not cell.endswith(",") for cell in row) >= 3
    }


def _is_broken_row(line: str, separator: str | None) -> bool:
    """A missing or mistyped first point is no title."""
    row = cells(line, separator)
    blank = len(row) >= 3 and all(cell.lower() in NO_VALUE or NUMBER.fullmatch(cell) for cell in row)
    mistyped = len(row) >= 3 and sum(bool(NUMBER.fullmatch(cell)) for cell in row) >= len(row) - 1
    return (blank or mistyped) and not is_comment(line)


def _named_columns(
    lines: list[str], separator: str | None, width: int
) -> tuple[dict[str, int], float | None] | None:
    headings = None
    for line in reversed(lines):
        bare = re.sub(r"\s+(?=[(\[])", "", re.sub(r"^\s*(#|//|%)", "", line))
        row = cells(bare, separator)
        row = row if len(row) >= 3 else re.split(r"[\s,;]+", bare.strip())
        words = [re.findall(r"[^\W_]+", cell.lower()) for cell in row]
        names = [_name(each) for each in words]
        if set(names) >= set("xyz"):
            if twice := [axis for axis in "xyz" if names.count(axis) > 1]:
                raise InputError(f"two columns are named {twice[0]}")
            if any(names[width:]) or len(names) < width - 1:
                raise InputError(f"the header names {len(names)} columns, but the rows have {width}")
            channels = next((each for each in CHANNEL_NAMES if set(names) >= set(each)), ())
            columns = {name: names.index(name) for name in (*"xyz", *channels)}
            units = {
                next((UNIT_WORDS[w] for w in words[columns[a]][::-1] if w in UNIT_WORDS), None) for a in "xyz"
            }
            if len(units - {None}) > 1:
                raise InputError("the header gives x, y and z different units")
            return columns, next(filter(None, units), None)
        if len(row) == width and sum(map(bool, names)) >= 3 and not is_comment(line):
            headings = headings or row
    if headings:
        raise InputError(f"no columns named x, y and z among {', '.join(headings)[:80]}")
    return None


def _name(words: list[str]) -> str:
    name = "_".join(word for word in words if word not in UNIT_WORDS and word not in FILLER_WORDS)
    return PARAVIEW_NAMES.get(name, name)


def _unnamed_columns(rows: list[list[str]]) -> tuple[dict[str, int], None]:
    """The first three that hold numbers, after any that numbers the rows."""
    numeric = [k for k in range(len(rows[0])) if all(NUMBER.fullmatch(row[k]) for row in rows)]
    if len(numeric) < 3:
        numeric = [k for k, cell in enumerate(rows[0]) if NUMBER.fullmatch(cell)]
    first, second = ([row[k] for row in rows] for k in numeric[:2])
    counting = all(map(str.isdigit, first)) and all(int(a) < int(b) for a, b in pairwise(first))
    if counting and len(numeric) > 3 and re.search("[.,]", "".join(second)):
        numeric = numeric[1:]
    if any(re.fullmatch(r"0\d+", cell) for cell in second):
        raise InputError(
            "commas seem to mark both decimals and columns: separate the columns with semicolons"
        )
    return dict(zip("xyz", numeric, strict=False)), None


def _has_decimal_comma(numbers: list[str]) -> bool:
    commas, points = ([number for number in numbers if mark in number] for mark in ",.")
    if commas and points:
        raise InputError(f'"{commas[0]}" and "{points[0]}" use different marks: write plain decimals')
    marked = commas or points
    if 0 < len(marked) < 0.7 * len(numbers) and all(GROUPED.fullmatch(number) for number in marked):
        raise InputError(f'"{marked[0]}" may be a decimal or thousands: write no thousands separator')
    return bool(commas)
