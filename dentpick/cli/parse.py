"""The `parse` command."""

import sys
from dataclasses import asdict, fields
from typing import Annotated, Any

import typer

from dentpick.cell.config import load_cell
from dentpick.cell.errors import NotUnderstood
from dentpick.cell.task import Task
from dentpick.cli.language import LlmModel, LlmTimeout, LlmUrl, understand
from dentpick.cli.options import CellFile, Json, complain, print_json


def parse(
    text: Annotated[
        str, typer.Argument(help="An instruction in English or Chinese, or - to read one a line.")
    ],
    json: Json = False,
    llm_url: LlmUrl = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = None,
    cell: CellFile = None,
) -> int:
    """Show the task that an instruction asks for."""
    config, status = load_cell(cell), 0
    lines = (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer) if text == "-" else [text]
    for instruction in lines:
        try:
            task = understand(instruction, config, llm_url, llm_model, llm_timeout)
        except NotUnderstood as refusal:
            status = 1
            if json:
                empty = dict.fromkeys(field.name for field in fields(Task))
                print_json({"status": "not_understood", "message": str(refusal), **empty})
            else:
                complain(refusal)
            continue
        if json:
            print_json({"status": "ok", "message": "", **_values(task)})
        else:
            print(_line(task))
    return status


def _values(task: Task) -> dict[str, Any]:
    return asdict(task) | {"relation": task.stated().get("relation")}


def _line(task: Task) -> str:
    relation = task.relation and f"{task.relation.kind}({task.relation.anchor.describe_target()})"
    values = asdict(task) | {"relation": relation}
    return " ".join(f"{name}={','.join(v) if isinstance(v, tuple) else v}" for name, v in values.items() if v)
