"""Seeded instructions for a scene, and which parts truly satisfy each."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast, get_args

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.task import Condition, Location, Shape, Task, name_words
from dentpick.cell.transforms import apply, invert, look_at, unit
from dentpick.evaluation.qualifiers import paint_of, related, superlative_key
from dentpick.objects.workpiece import Workpiece

NO_MATCH_SHARE = 0.1
CLEAR_LEAD = 0.015  # a location is used only where any reader would agree on the part
WORDS = {
    "any": ["part", "workpiece", "object"],
    "prism": ["prism", "rectangular prism"],
    "defective": ["defective {}", "damaged {}", "{} with a defect"],
    "clean": ["non-defective {}", "good {}", "{} with no defects", "{} that is not damaged"],
    "dent": ["dented {}", "{} with a dent"],
    "scratch": ["scratched {}", "{} with a scratch"],
    "left": ["on the left"],
    "right": ["on the right"],
    "center": ["in the center", "in the middle"],
    "front": ["at the front"],
    "back": ["at the back"],
    "left_of": ["left of", "that is to the left of"],
    "right_of": ["right of", "that is to the right of"],
    "in_front_of": ["in front of", "that is in front of"],
    "behind": ["behind", "that is behind"],
}
SENTENCES = {
    None: ["pick the {}", "Pick up the {}.", "grab the {}", "get the {}"],
    "bin": ["put the {} in the bin", "Pick up the {} and place it in the bin.", "move the {} to the bin"],
    "left": ["move the {} to the left", "pick the {} and put it on the left side"],
    "right": ["move the {} to the right", "grab the {} and place it on the right side"],
}


@dataclass(frozen=True)
class Instruction:
    text: str
    task: Task
    satisfying: tuple[int, ...]  # indices of workpieces; none if it must be refused


def draw_instruction(workpieces: list[Workpiece], cell: Cell, rng: np.random.Generator) -> Instruction:
    """The paper's four kinds of command equally: with or without a condition, with or without a location."""
    must_refuse = rng.random() < NO_MATCH_SHARE
    places = [name for name in cell.places if name in SENTENCES]
    place = places[rng.integers(len(places))]
    kinds: dict[tuple[bool, bool], list[tuple[Task, tuple[int, ...]]]] = {}
    for task, satisfying in clear_tasks(Task("pick_and_place", place=place), workpieces, cell):
        if must_refuse != bool(satisfying):
            kinds.setdefault((task.defect == "any", task.location is None), []).append((task, satisfying))
    options = list(kinds.values())[rng.integers(len(kinds))]
    task, satisfying = options[rng.integers(len(options))]
    return Instruction(wording(task, rng), task, satisfying)


def clear_tasks(
    base: Task,
    workpieces: list[Workpiece],
    cell: Cell,
    conditions: tuple[Condition, ...] = get_args(Condition),
) -> Iterator[tuple[Task, tuple[int, ...]]]:
    """`base` with each kind, condition and location whose meaning is beyond argument, and the parts meant."""
    positions = seen_positions(workpieces, cell)
    for kind, defect, location in itertools.product(
        ("any", *cell.spawned), conditions, (None, *get_args(Location))
    ):
        task = replace(of_kind(base, kind, cell), defect=defect, location=location)
        satisfying, clear = _satisfying(task, workpieces, positions)
        if clear:
            yield task, satisfying


def meant_beyond_argument(task: Task, workpieces: list[Workpiece], cell: Cell) -> tuple[int, ...]:
    """For a task with no qualifier but a location."""
    satisfying, clear = _satisfying(task, workpieces, seen_positions(workpieces, cell))
    return satisfying if clear else ()


def of_kind(task: Task, kind: str, cell: Cell) -> Task:
    return replace(task, name=kind) if kind in cell.parts else replace(task, shape=cast(Shape, kind))


def satisfying_parts(task: Task, workpieces: list[Workpiece], cell: Cell) -> tuple[int, ...]:
    """The parts meant, by the simulator's truth. Ties go to the nearer measure; ambiguity gives none."""
    positions = seen_positions(workpieces, cell)
    matches = [i for i, workpiece in enumerate(workpieces) if _has_attributes(workpiece, task)]
    if not task.is_relative or (task.count == 1 and not (task.superlative or task.ordinal or task.relation)):
        return _satisfying(task, workpieces, positions)[0]
    keys = None
    if task.relation:
        anchors = satisfying_parts(task.relation.anchor, workpieces, cell)
        matches, keys = related(task.relation.kind, matches, anchors, workpieces, _viewer(cell)[:3, 0])
        keys = None if task.relation.kind == "next_to" and task.location else keys
    if task.superlative:
        keys = {i: superlative_key(workpieces[i], task) for i in matches}
    if task.location:
        x, y = positions.T
        off = {"left": x, "right": -x, "front": y, "back": -y, "center": np.hypot(x, y) - 0.1}[task.location]
        if keys is None and task.count != "all":
            keys = {i: off[i] for i in matches}
        else:
            matches = [i for i in matches if off[i] < 0]
    if task.count == "all":
        return tuple(matches)
    if keys is not None:
        matches = sorted(matches, key=keys.__getitem__)[(task.ordinal or 1) - 1 :][: task.count]
    return tuple(matches) if len(matches) == task.count else ()


def _viewer(cell: Cell) -> Array:
    viewpoint = cell.camera.viewpoint
    return cell.camera.T_world_camera if viewpoint is None else look_at(np.array(viewpoint), np.zeros(3))


def seen_positions(workpieces: list[Workpiece], cell: Cell) -> Array:
    """Rightwards in the picture and away from the viewer, from the middle of the view."""
    T_world_eye = _viewer(cell)
    right, _, gaze, eye = T_world_eye[:3].T
    distance = -eye[2] / gaze[2]
    centers = np.array([workpiece.solid.center for workpiece in workpieces])
    seen = apply(invert(T_world_eye), centers)
    away = unit(np.array([-right[1], right[0], 0]))
    return np.column_stack([seen[:, 0] / seen[:, 2] * distance, (centers - eye - distance * gaze) @ away])


def _satisfying(task: Task, workpieces: list[Workpiece], positions: Array) -> tuple[tuple[int, ...], bool]:
    """The parts meant, and whether that is beyond argument."""
    matches = [i for i, workpiece in enumerate(workpieces) if _has_attributes(workpiece, task)]
    if task.location is None or not matches:
        return tuple(matches), True
    x, y = positions.T
    off = {"left": x, "right": -x, "front": y, "back": -y, "center": np.hypot(x, y) - 0.08}[task.location]
    best, *others = sorted(matches, key=lambda i: off[i])
    if others:
        clear = off[others[0]] - off[best] > CLEAR_LEAD and (task.location != "center" or off[best] < 0)
        return (best,), bool(clear)
    if off[best] > 0.02 + CLEAR_LEAD and off.min() < off[best] - CLEAR_LEAD:
        return (), True
    return (best,), bool(off[best] < 0)


def _has_attributes(workpiece: Workpiece, task: Task) -> bool:
    conditions = {
        "any",
        "defective" if workpiece.defects else "clean",
        *(defect.kind for defect in workpiece.defects),
    }
    return (
        task.kind in ("any", workpiece.shape)
        and task.defect in conditions
        and conditions.isdisjoint(task.without)
        and (task.color is None or task.color == paint_of(workpiece))
    )


def wording(task: Task, rng: np.random.Generator) -> str:
    target = _target_words(task, rng)
    return _one_of(SENTENCES[task.place], rng).format(target)


def _target_words(task: Task, rng: np.random.Generator) -> str:
    target = _one_of(WORDS.get(task.kind, [" ".join(name_words(task.kind))]), rng)
    if task.color:
        target = f"{task.color} {target}"
    if task.defect != "any":
        target = _one_of(WORDS[task.defect], rng).format(target)
    if task.location:
        target += " " + _one_of(WORDS[task.location], rng)
    if task.relation:
        target += f" {_one_of(WORDS[task.relation.kind], rng)} the {_target_words(task.relation.anchor, rng)}"
    return target


def _one_of(options: list[str], rng: np.random.Generator) -> str:
    return options[rng.integers(len(options))]
