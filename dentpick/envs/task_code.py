"""A task as numbers, the same in every environment."""

from dataclasses import fields
from typing import Any, get_args

import numpy as np
from gymnasium import spaces

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.task import Color, Condition, DefectKind, Location, RelationKind, Shape, Superlative, Task

LAST_ORDINAL = 24
WISHES = "avoid_defects", "gentle"  # the other constraints hold for every task


class TaskCode:
    """Each entry is an index into that entry's `choices`. Index 0 always means "not stated"."""

    def __init__(self, cell: Cell) -> None:
        description: dict[str, tuple[Any, ...]] = {
            "kind": ("any", *kinds_in(cell)),
            "defect": get_args(Condition),
            "location": (None, *get_args(Location)),
            "color": (None, *get_args(Color)),
            "superlative": (None, *get_args(Superlative)),
            "ordinal": (None, *range(2, LAST_ORDINAL + 1)),
            **{f"without_{kind}": (False, True) for kind in get_args(DefectKind)},
        }
        self.choices = {
            **{name: description[name] for name in ("kind", "defect", "location")},
            "place": (None, *cell.places),
            **description,
            **dict.fromkeys(WISHES, (False, True)),
            "relation": (None, *get_args(RelationKind)),
            **{f"anchor_{name}": values for name, values in description.items()},
        }
        self.space = spaces.MultiDiscrete([len(values) for values in self.choices.values()])

    def encode(self, task: Task) -> Array:
        if task.asks_for_verdicts or task.count != 1:
            raise InputError(f'an episode is one pick, but "{task.describe()}" is a job')
        anchor = task.relation.anchor if task.relation else Task()
        stated = _entries(task) | {f"anchor_{name}": value for name, value in _entries(anchor).items()}
        for name, values in self.choices.items():
            if stated[name] not in values:
                known = ", ".join(str(value) for value in values[1:])
                raise InputError(f"a task's {name} cannot be {stated[name]} here: choose from {known}")
        return np.array([values.index(stated[name]) for name, values in self.choices.items()])


def kinds_in(cell: Cell) -> tuple[str, ...]:
    return *get_args(Shape), *cell.parts


def _entries(task: Task) -> dict[str, Any]:
    return {
        **{field.name: getattr(task, field.name) for field in fields(task)},
        **{f"without_{kind}": kind in task.without for kind in get_args(DefectKind)},
        **{wish: wish in task.constraints for wish in WISHES},
        "kind": task.kind,
        "relation": task.relation and task.relation.kind,
    }
