"""Which columns of a text file hold x, y and z, by the headings above them."""

import re
from itertools import zip_longest

from dentpick.cell.errors import InputError
from dentpick.cell.settings import UNITS
from dentpick.perception.files.cloud import CHANNEL_NAMES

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


def names_axes(headings: list[str]) -> bool:
    return set(map(_name, headings)) >= set("xyz")


def named_columns(headings: list[str], width: int) -> dict[str, int]:
    """Where x, y and z are, then any colour, in rows of that many cells."""
    names = [_name(heading) for heading in headings]
    if twice := [axis for axis in "xyz" if names.count(axis) > 1]:
        raise InputError(f"two columns are named {twice[0]}")
    if any(names[width:]) or len(names) < width - 1:
        raise InputError(f"the header names {len(names)} columns, but the rows have {width}")
    channels = next((each for each in CHANNEL_NAMES if set(names) >= set(each)), ())
    return {name: names.index(name) for name in (*"xyz", *channels)}


def stated_unit(headings: list[str], row_below: list[str]) -> float | None:
    """As in "X (mm)", or in a row of units."""
    units = set()
    for heading, below in zip_longest(headings, row_below, fillvalue=""):
        if _name(heading) in ("x", "y", "z"):  # the last word counts, as in "x in mm"
            units.update([UNIT_WORDS[w] for w in _words(f"{heading} {below}") if w in UNIT_WORDS][-1:])
    if len(units) > 1:
        raise InputError("the header gives x, y and z different units")
    return units.pop() if units else None


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", heading.lower())


def _name(heading: str) -> str:
    words = _words(heading)
    name = "_".join(word for word in words if word not in UNIT_WORDS and word not in FILLER_WORDS)
    return PARAVIEW_NAMES.get(name, name) if len(words) > 1 else name
