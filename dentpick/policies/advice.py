"""How a learned model takes part in planning: it proposes, and the measurements must agree."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from dentpick.cell.errors import InputError
from dentpick.cell.task import Task
from dentpick.perception.parts import Part
from dentpick.policies.attributes import Answer, is_in_condition
from dentpick.policies.squeeze_lines import Squeezes
from dentpick.policies.workspace import Workspace

Condition = Callable[[Part], Answer]
VETO = "which the measurements do not bear out"


@dataclass(frozen=True, eq=False)
class Advice:
    parts: list[Part]
    reason: str = ""  # if there are none
    squeezes: Squeezes | None = None  # in place of the stack's own


# It is told which parts are in the task's condition: that is the defect map's to say.
Adviser = Callable[[Task, Workspace, Condition], Advice]


def learned_adviser(policy: str | Path | None, text: str | None, meaning: Task) -> Adviser | None:
    """It hears the instruction's own words. Asked about anything else, it hears the stack's."""
    if policy is None:
        return None
    if meaning.asks_for_verdicts or meaning.count != 1:
        raise InputError("a learned policy picks one part: it neither sorts, inspects nor counts")
    from dentpick.policies.learned.models import load_model  # late: it imports PyTorch

    model = load_model(policy)

    def advise(task: Task, workspace: Workspace, in_condition: Condition) -> Advice:
        words = text if text and task == meaning else task.describe_target()
        return model.advise(words, task, workspace, in_condition)

    return advise


def confirmed(
    adviser: Adviser,
    task: Task,
    workspace: Workspace,
    measured: list[Part],
    in_condition: Condition | None = None,
) -> Advice:
    """Its advice, less any part that is not among those `measured` to be meant."""
    advice = adviser(task, workspace, in_condition or partial(is_in_condition, task=task))
    agreed = [part for part in advice.parts if part in measured]
    if advice.parts and not agreed:
        return Advice(
            [], f"the model takes part {advice.parts[0].id} for the {task.describe_target()}, {VETO}"
        )
    return replace(advice, parts=agreed)
