"""Writing a run down as it goes. Each command is on disk before it is sent."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from dentpick import __version__
from dentpick.cell.config import Cell
from dentpick.cell.devices import Devices
from dentpick.cell.errors import InputError
from dentpick.cell.task import Task
from dentpick.policies.jobs.packing import Stowage
from dentpick.real.records.layout import EVENTS, HEADER, SCANS, Event, Header, encode
from dentpick.real.stowage import StowedParts

RUNS = Path("out/runs")
COMMANDS = ("move_joints", "move_linear", "open", "close")


def fresh_folder(chosen: Path | None) -> Path:
    """Made, and empty. By default it is named for the time."""
    folder = chosen or RUNS / datetime.now().strftime("%Y%m%d-%H%M%S.%f")[:-3]
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise InputError(f"{folder} is not empty: choose another folder")
    return folder


class Recorder:
    def __init__(
        self,
        folder: Path,
        devices: Devices,
        cell: Cell,
        stowage: Stowage,
        order: tuple[str, Task] | None,
        policy: str | None = None,
    ) -> None:
        self._folder, self._devices, self._began = folder, devices, time.monotonic()
        self._scans, self._is_in_call = 0, False
        instruction, task = order or (None, None)
        header = Header(
            version=__version__,
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            instruction=instruction,
            task=task,
            policy=policy,
            stowed=StowedParts.of(stowage.solids),
            cell=cell,
        )
        (folder / SCANS).mkdir()
        (folder / EVENTS).touch()
        (folder / HEADER).write_text(header.model_dump_json(indent=2), encoding="utf-8")

    def exchange(self, call: str, arguments: dict[str, Any], perform: Callable[[Devices], Any]) -> Any:
        if self._is_in_call:  # a guard's polling depends on timing; the move's answer tells what it saw
            return perform(self._devices)
        self._write({"call": call, **arguments}, durable=call in COMMANDS)
        self._is_in_call = True
        try:
            answer = perform(self._devices)
        finally:
            self._is_in_call = False
        self._scans += call == "capture"
        self._write({"answer": encode(answer, self._folder, self._scans)})
        return answer

    def decide(self, decision: str, content: dict[str, Any]) -> None:
        self._write({"decision": decision, **content})

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._write({"fault": str(error) or type(error).__name__}, durable=True)
            raise

    def _write(self, event: Event, durable: bool = False) -> None:
        line = json.dumps({"time": round(time.monotonic() - self._began, 3), **event}, ensure_ascii=False)
        with (self._folder / EVENTS).open("ab", buffering=0) as events:
            events.write(f"{line}\n".encode())
            if durable:
                os.fsync(events.fileno())
