"""Words that single out one part in one view, or that fit none."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from typing import Any, NamedTuple, cast

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.task import Color, Relation, RelationKind, Task
from dentpick.datasets.looks import is_bare
from dentpick.datasets.record import SceneRecord, View
from dentpick.evaluation.instructions import clear_tasks, of_kind, satisfying_parts, seen_positions, wording
from dentpick.evaluation.qualifiers import PAINTS, paint_of
from dentpick.evaluation.scenes import VISIBLE_PIXELS
from dentpick.objects.workpiece import Workpiece

LEAST_PIXELS = 50  # of a part that is spoken of
CLEAR_OFFSET = 0.025  # of a centre past the farthest that another part could reach, to lie plainly beside it
WAYS: dict[RelationKind, tuple[int, int]] = {
    "left_of": (-1, 0),
    "right_of": (1, 0),
    "in_front_of": (0, -1),
    "behind": (0, 1),
}
TINTS = [name for name, color in PAINTS.items() if not is_bare(color)]  # white and grey pass for metal
Meaning = tuple[Task, tuple[int, ...]]


class Expression(NamedTuple):
    """Parts are given by index."""

    text: str
    task: Task
    part: int | None  # None if no part fits
    named: tuple[int, ...]  # those of its kind and colour
    ruled_out: tuple[int, ...]  # those that are not in its condition

    @classmethod
    def of(cls, text: str, task: Task, part: int | None, record: SceneRecord) -> Expression:
        named, in_condition = (
            satisfying_parts(each, record.workpieces, record.cell)
            for each in (task.noun(), Task(defect=task.defect))
        )
        ruled_out = tuple(i for i in range(len(record.workpieces)) if i not in in_condition)
        return cls(text, task, part, named, ruled_out)

    @property
    def type(self) -> str:
        return _type_of(self.task)

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "type": self.type,
            "task": self.task.stated(),
            "part": None if self.part is None else self.part + 1,
            "named": [i + 1 for i in self.named],
            "ruled_out": [i + 1 for i in self.ruled_out],
        }


def draw_expressions(record: SceneRecord, view: View) -> list[Expression]:
    """One of each type, with and without a colour, for each part that has one, and for no part."""
    groups: dict[tuple[int | None, str, bool], list[Task]] = {}
    for task, part in plain_meanings(record, view):
        groups.setdefault((part, _type_of(task), bool(task.color)), []).append(task)
    chosen = [(tasks[record.rng.integers(len(tasks))], part) for (part, *_), tasks in groups.items()]
    return [Expression.of(wording(task, record.rng), task, part, record) for task, part in chosen]


def plain_meanings(record: SceneRecord, view: View) -> list[tuple[Task, int | None]]:
    """The tasks that mean one part, or none. No meaning depends on what the view hides."""
    camera = record.cell.camera.model_copy(update={"pose": view.T_world_camera.tolist()})
    cell, shown = record.cell.model_copy(update={"camera": camera}), _as_shown(view)
    paints = [paint_of(workpiece) for workpiece in record.workpieces if not is_bare(workpiece.color)]
    colors = cast(list[Color], [*dict.fromkeys([*paints, TINTS[record.index % len(TINTS)]])])
    meanings = list(_meanings(record.workpieces, colors, cell))
    if shown != record.workpieces:
        apparent = set(_meanings(shown, colors, cell))
        meanings = [meaning for meaning in meanings if meaning in apparent]
    return [
        (task, parts[0] if parts else None)
        for task, parts in meanings
        if not parts or (len(parts) == 1 and view.sightings[parts[0]].part.pixels >= LEAST_PIXELS)
    ]


def _type_of(task: Task) -> str:
    """OCID-VLG's five."""
    uses = {
        "attribute": task.defect != "any" or task.color,
        "location": task.location,
        "relation": task.relation,
    }
    used = [name for name, is_used in uses.items() if is_used]
    return "mixed" if len(used) > 1 else used[0] if used else "name"


def _as_shown(view: View) -> list[Workpiece]:
    return [
        workpiece
        if all(patch.pixels >= VISIBLE_PIXELS for patch in seen.defects)
        else replace(workpiece, defects=())
        for workpiece, seen in zip(view.workpieces, view.sightings, strict=True)
    ]


def _meanings(workpieces: list[Workpiece], colors: list[Color], cell: Cell) -> Iterator[Meaning]:
    yield from clear_tasks(Task(), workpieces, cell)
    for color in colors:
        yield from clear_tasks(Task(color=color), workpieces, cell, conditions=("any",))
    kinds = [workpiece.shape for workpiece in workpieces]
    positions = seen_positions(workpieces, cell)
    for i, anchor in permutations(range(len(workpieces)), 2):
        if kinds.count(kinds[anchor]) > 1:
            continue
        rivals = [j for j, kind in enumerate(kinds) if kind == kinds[i] and j != i]
        reach = np.linalg.norm(workpieces[anchor].solid.size) / 2
        for relation, way in WAYS.items():
            offsets = (positions - positions[anchor]) @ way
            is_plain = offsets[i] > max(
                reach + CLEAR_OFFSET, np.linalg.norm(positions[i] - positions[anchor]) / 2
            )
            if is_plain and (offsets[rivals] < 0).all():
                base = Task(relation=Relation(relation, of_kind(Task(), kinds[anchor], cell)))
                yield of_kind(base, kinds[i], cell), (i,)
