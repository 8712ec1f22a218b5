"""Running a recorded job again with no devices, to see whether it comes to the same decisions."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from dentpick.cell.config import Cell
from dentpick.cell.devices import Devices
from dentpick.cell.errors import DentpickError, InputError
from dentpick.policies.advice import learned_adviser
from dentpick.policies.jobs.packing import Stowage
from dentpick.real.records.layout import Event, decode, read_record
from dentpick.real.records.taped import run_taped_job

TOLERANCE = 1e-4  # of any number in a command
SETTLED = ("kind", "verdict", "went", "place", "slot", "status", "sets_aside", "part")  # of a decision


@dataclass(frozen=True)
class Replay:
    decisions: int  # that came out the same
    commands: int
    ending: str
    difference: str = ""  # the first one


class _Stop(Exception):
    """The record has no more to say."""


def replay(folder: str | Path, cell: Cell | None = None) -> Replay:
    """With another `cell`, it shows whether those settings would have changed the run."""
    folder = Path(folder)
    header, events = read_record(folder)
    tape = _Player(folder, events)
    if header.task is None:
        raise InputError(f"{folder} is the record of an agent, whose choices cannot be made again")
    adviser = learned_adviser(header.policy, header.instruction, header.task)
    try:
        stowage = Stowage(header.stowed.solids())
        run_taped_job(tape, cell or header.cell, header.task, stowage, lambda record: None, adviser=adviser)
    except _Stop:
        pass
    except (OSError, BadZipFile) as error:
        raise InputError(f"{folder} has lost a scan: {error}") from error
    except DentpickError as error:
        tape.difference = tape.difference or ("" if tape.is_spent else f"it now stops: {error}")
    return Replay(tape.decisions, tape.commands, tape.ending, tape.difference)


class _Player:
    def __init__(self, folder: Path, events: list[Event]) -> None:
        last = events[-1] if events else {}
        self.ending = last.get("status") or (
            f"a fault: {last['fault']}" if "fault" in last else "no last word"
        )
        # What a job says of its parts after a fault depends on the very instant of that fault.
        while "status" not in last and events and ("decision" in events[-1] or "fault" in events[-1]):
            events.pop()
        self._folder, self._events = folder, deque(events)
        self.decisions, self.commands, self.difference = 0, 0, ""

    @property
    def is_spent(self) -> bool:
        return not self._events

    def exchange(self, call: str, arguments: dict[str, Any], perform: Callable[[Devices], Any]) -> Any:
        if not self._expect({"call": call, **arguments}) or self.is_spent:
            raise _Stop
        self.commands += 1
        return decode(call, self._events.popleft()["answer"], self._folder)

    def decide(self, decision: str, content: dict[str, Any]) -> None:
        self.decisions += self._expect(
            {"decision": decision} | {k: content[k] for k in SETTLED if k in content}
        )

    def _expect(self, now: Event) -> bool:
        if self.difference or self.is_spent:
            return False
        if not _agree(now, then := self._events.popleft()):
            was = {name: then[name] for name in ("call", "decision", *now) if name in then}
            self.difference = f"at {then['time']} s, {was} is now {now}"
        return not self.difference


def _agree(now: Any, then: Any) -> bool:
    if isinstance(now, dict):
        return isinstance(then, dict) and all(name in then and _agree(now[name], then[name]) for name in now)
    if isinstance(now, list):
        return isinstance(then, list) and len(now) == len(then) and all(map(_agree, now, then, strict=True))
    return math.isclose(now, then, abs_tol=TOLERANCE) if isinstance(now, float) else bool(now == then)
