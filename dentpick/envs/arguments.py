"""What the environments are given, checked alike for all."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import DEFAULT_CELL, Cell, load_cell
from dentpick.cell.errors import InputError

AnyCell = Cell | str | Path | dict[str, Any] | None  # the sections of a cell file, if a dict


@dataclass(frozen=True)
class Start:
    """The scene and instruction of trial `trial` in `dentpick trials --seed seed`."""

    seed: int
    trial: int = 0
    instruction: str | None = None  # in place of the one drawn

    @classmethod
    def of(cls, seed: int | None, options: dict[str, Any] | None, rng: np.random.Generator) -> Start:
        options = options or {}
        trial, text = options.get("trial", 0), options.get("instruction")
        if not isinstance(trial, int | np.integer) or trial < 0:
            raise InputError(f'the option "trial" must be a whole number from 0 up, not {trial!r}')
        if not isinstance(text, str | None):
            raise InputError(f'the option "instruction" must be text, not {text!r}')
        return cls(int(rng.integers(2**63)) if seed is None else seed, int(trial), text)


def cell_from(cell: AnyCell) -> Cell:
    if isinstance(cell, dict):
        return DEFAULT_CELL.replace(**cell)
    return cell if isinstance(cell, Cell) else load_cell(cell)


def checked_action(action: object, length: int) -> Array:
    """Clipped to its range."""
    numbers = np.asarray(action)
    if numbers.shape != (length,) or numbers.dtype.kind not in "fiu" or not np.isfinite(numbers).all():
        raise InputError(f"an action is {length} finite numbers between -1 and 1, not {action!r:.80}")
    return np.minimum(np.maximum(numbers, -1, dtype=float), 1)


def require_one_of(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise InputError(f"{name} cannot be {value!r}: choose from {', '.join(map(str, choices))}")


def require_count(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
