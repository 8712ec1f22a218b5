"""How a command reads its instruction: with the grammar, or with a language model's server."""

from typing import Annotated

import typer

import dentpick
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.task import Task

LlmUrl = Annotated[
    str | None,
    typer.Option(
        help="An OpenAI-compatible server's address, ending in /v1. Its key comes from DENTPICK_LLM_API_KEY.",
        show_default="the embedded grammar",
    ),
]
LlmModel = Annotated[str | None, typer.Option(help="The name under which that server offers the model.")]
LlmTimeout = Annotated[float | None, typer.Option(help="Seconds for its whole answer.", show_default="30")]


def understand(
    text: str, cell: Cell, llm_url: str | None, llm_model: str | None, llm_timeout: float | None
) -> Task:
    """Raises `NotUnderstood` for a refusal or a server that fails, and `InputError` for bad options."""
    if (llm_url, llm_model, llm_timeout) == (None, None, None):
        return dentpick.parse(text, cell)
    if not llm_url or not llm_model:
        raise InputError("a language model needs both --llm-url and --llm-model")
    timeout = {} if llm_timeout is None else {"timeout": llm_timeout}
    return dentpick.LanguageModel(llm_url, llm_model, **timeout).parse(text, cell)
