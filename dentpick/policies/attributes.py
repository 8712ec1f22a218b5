"""Whether a part, by itself, is what a task describes. None is the answer where the scan cannot say."""

from collections.abc import Callable

from dentpick.cell.arrays import Array
from dentpick.cell.task import Task
from dentpick.perception.parts import Defect, Part
from dentpick.policies.colors import color_names

Answer = bool | None
Naming = Callable[[Part, Task], bool]  # a learned judge of kind and colour


def all_of(*answers: Answer) -> Answer:
    return False if False in answers else None if None in answers else True


def has_attributes(
    part: Part, task: Task, in_condition: Answer, colors: Array | None, is_named: Naming | None = None
) -> Answer:
    if is_named:
        return all_of(is_named(part, task), in_condition, part.is_one_body or None)
    if not part.is_one_body:
        return None
    return all_of(_is_of_kind(part, task.kind), in_condition, _is_of_color(part, task, colors))


def is_in_condition(part: Part, task: Task) -> Answer:
    if task.defect == "any" and not task.without:
        return True
    if part.verdict == "unsure":
        return None
    lacks = [None if (has := _has(part, kind)) is None else not has for kind in task.without]
    if task.defect in ("dent", "scratch"):
        return all_of(_has(part, task.defect), *lacks)
    return all_of(task.defect in ("any", part.verdict), *lacks)


def hollows(part: Part) -> list[Defect]:
    """Its defects that are, or may be, dents or scratches."""
    return [defect for defect in part.defects if defect.departure in (None, "missing")]


def doubt_about(part: Part, task: Task, colors: Array | None) -> str:
    """Why `has_attributes` could not say."""
    if not part.is_one_body:
        return part.reason or "it may be several parts, or run out of the picture"
    if _is_of_color(part, task, colors) is None:
        return "its colour is in doubt"
    if part.reason:
        return part.reason
    if _is_of_kind(part, task.kind) is None:
        return "its shape is in doubt"
    if part.verdict == "defective":
        return "too little of its defect is in view to tell the kind"
    return "not all of it has been seen"


def _has(part: Part, kind: str) -> Answer:
    kinds = {defect.kind for defect in hollows(part)}
    return True if kind in kinds else None if "other" in kinds else False


def _is_of_kind(part: Part, kind: str) -> Answer:
    kinds = part.match.kinds if part.match else (part.shape,)
    if kind == "any" or kinds == (kind,):
        return True
    return None if kind in kinds or kinds == ("other",) else False


def _is_of_color(part: Part, task: Task, colors: Array | None) -> Answer:
    if task.color is None:
        return True
    if colors is None:
        return None
    names = color_names(colors[part.indices])
    return task.color in names and (len(names) == 1 or None)
