"""The kinds of value that a cell file holds."""

import re
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from dentpick.cell.task import Shape

Positive = Annotated[float, Field(gt=0)]
Small = Annotated[float, Field(gt=0, le=0.5)]  # the bound catches millimetres typed for metres
Length = Annotated[float, Field(gt=0, le=10)]
Coordinate = Annotated[float, Field(ge=-10, le=10)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Row = tuple[float, float, float, float]
PerJoint = Annotated[tuple[float, ...], Field(min_length=6, max_length=6)]
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "um": 1e-6, "in": 0.0254}  # in metres
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Unit = Annotated[Literal["m", "cm", "mm", "um", "in"] | None, AnyCase]
Depth = Annotated[float, Field(gt=0, le=0.02)]


def _beside_cell_file(path: Path, info: ValidationInfo) -> Path:
    return ((info.context or Path()) / path.expanduser()).resolve()


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"no such file: {path}")
    return path


def _name(name: str) -> str:
    if not re.fullmatch(r"[^\W_]+([ _-][^\W_]+)*", name):
        raise ValueError("a name is letters and digits, with one space, _ or - between words")
    return name


def _part_name(name: str) -> str:
    if name.casefold() in ("any", "other", *get_args(Shape)):
        raise ValueError("that name is taken by a built-in shape")
    return name


# It need not exist until its driver opens: a machine without the device can still simulate the cell.
DevicePath = Annotated[Path, AfterValidator(_beside_cell_file)]
File = Annotated[DevicePath, AfterValidator(_existing)]
PartName = Annotated[str, AfterValidator(_name), AfterValidator(_part_name)]
PlaceName = Annotated[str, AnyCase, AfterValidator(_name)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
