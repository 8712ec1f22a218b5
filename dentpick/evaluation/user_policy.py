"""A user's function in the place of the built-in policy."""

import inspect
import traceback
from collections.abc import Callable
from typing import Any

from dentpick.batches.functions import load_function
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.cell.task import Task
from dentpick.policies.planning import Plan, Policy

STACK_ARGUMENTS = "scan", "task", "cell"
OTHER_KIND = ", or have another --policy-kind"


def checked_function(name: str, arguments: tuple[str, ...], hint: str = OTHER_KIND) -> Callable[..., Any]:
    """Whatever it raises becomes an error that says where."""
    function = load_function(name)
    try:
        inspect.signature(function).bind(*arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must take ({', '.join(arguments)}){hint}") from error

    def call(*values: Any) -> Any:
        try:
            return function(*values)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise InputError(
                f"{name} raised {type(error).__name__} at {place.filename}:{place.lineno}: {error}"
            ) from error

    return call


def stack_policy(name: str) -> Policy:
    function = checked_function(name, STACK_ARGUMENTS)

    def policy(scan: Scan, task: Task, cell: Cell) -> Plan:
        if not isinstance(plan := function(scan, task, cell), Plan):
            raise InputError(f"{name} must return a Plan, as dentpick.plan does, not {type(plan).__name__}")
        return plan

    return policy
