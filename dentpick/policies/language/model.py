"""Instructions read by a language model behind an OpenAI-compatible server, such as vLLM."""

import asyncio
import json
import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from dentpick.cell.config import DEFAULT_CELL, Cell
from dentpick.cell.errors import InputError, NotUnderstood
from dentpick.cell.extras import needing
from dentpick.cell.task import Task
from dentpick.policies.language.checks import ModelFailure, checked, refuse_early
from dentpick.policies.language.schema import Answer, messages_for, schema_for

KEY_VARIABLE = "DENTPICK_LLM_API_KEY"
LONGEST_ANSWER = 400  # tokens; a task with an anchor takes about half of that
LARGEST_REPLY = 1 << 20  # bytes


@dataclass(frozen=True)
class LanguageModel:
    url: str  # as in "http://127.0.0.1:8000/v1"
    model: str
    timeout: float = 30.0  # seconds, for each whole request

    def __post_init__(self) -> None:
        try:
            url = urlsplit(self.url)
            is_sound = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_sound = False
        if not is_sound:
            raise InputError("the language model's address must be of the form http://HOST:PORT/v1")
        if "@" in url.netloc or url.query or url.fragment:
            raise InputError(
                f"the language model's address cannot hold a login or a query: set {KEY_VARIABLE}"
            )
        if not 0 < self.timeout < math.inf:
            raise InputError("the language model's time-out must be a positive number of seconds")

    def parse(self, instruction: str, cell: Cell = DEFAULT_CELL) -> Task:
        """The model's task, if the instruction's words bear it out. Otherwise raises `NotUnderstood`."""
        refuse_early(instruction, cell)
        return checked(self.propose(instruction, cell), instruction, cell, self.propose)

    def propose(self, instruction: str, cell: Cell = DEFAULT_CELL) -> Task:
        """The model's own answer, unchecked against the instruction: for scoring it, not for moving parts."""
        schema = {"name": "task", "strict": True, "schema": schema_for(cell)}
        request = {
            "model": self.model,
            "messages": messages_for(instruction, cell),
            "temperature": 0,
            "max_tokens": LONGEST_ANSWER,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        # In a thread of its own, because the caller may be inside an event loop.
        with ThreadPoolExecutor(1) as pool:
            reply = pool.submit(lambda: asyncio.run(self._post(request))).result()
        answer = self._answer_in(reply)
        if answer.status != "ok":
            raise NotUnderstood("the model did not understand the instruction")
        task = answer.task()
        anchor = task.relation.anchor if task.relation else task
        if task.place not in (None, *cell.places) or {task.name, anchor.name} - {None, *cell.parts}:
            raise self._failure("named a place or a part that the cell does not have")
        return task

    async def _post(self, request: dict[str, Any]) -> bytes:
        with needing("llm"):
            import aiohttp
        headers = {"Authorization": f"Bearer {key}"} if (key := _key()) else {}
        address, reply = self.url.rstrip("/") + "/chat/completions", b""
        try:
            async with (
                asyncio.timeout(self.timeout),
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout()) as session,
                session.post(address, json=request, headers=headers, allow_redirects=False) as response,
            ):
                async for chunk in response.content.iter_any():
                    reply += chunk
                    if len(reply) > LARGEST_REPLY:
                        raise self._failure("sent a reply far too long for a task")
        except TimeoutError:
            raise self._failure(f"did not answer within {self.timeout:g} s") from None
        except aiohttp.ClientConnectorError as error:
            raise self._failure(f"cannot be reached: {error.strerror}") from None
        except (aiohttp.ClientError, ValueError) as error:  # whose text may quote the request
            raise self._failure(f"broke off, or does not speak HTTP ({type(error).__name__})") from None
        if response.status in (401, 403):
            raise self._failure(f"refused the key (HTTP {response.status}): check {KEY_VARIABLE}")
        if response.status != 200:
            raise self._failure(f"answered HTTP {response.status}: {reply.decode(errors='replace')}")
        return reply

    def _answer_in(self, reply: bytes) -> Answer:
        try:
            choice = json.loads(reply)["choices"][0]
            content, is_cut_short = choice["message"]["content"], choice.get("finish_reason") == "length"
        except ValueError, LookupError, TypeError, RecursionError:
            raise self._failure("sent something other than a chat completion") from None
        if is_cut_short:
            raise self._failure(f"did not finish its answer within {LONGEST_ANSWER} tokens")
        try:
            return Answer.model_validate_json(content)
        except ValidationError as error:
            first = error.errors()[0]
            where = "".join(f"{name}: " for name in first["loc"][:1])
            raise self._failure(f"sent an answer that is not a task: {where}{first['msg']}") from None

    def _failure(self, what: str) -> ModelFailure:
        """One printable line, without the key, whatever the server echoed."""
        what = what.replace(key, "[key]") if (key := _key()) else what
        printable = "".join(character if character.isprintable() else " " for character in what[:300])
        return ModelFailure(f"the language model at {self.url} {printable}")


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} has characters that a key cannot have")
    return key
