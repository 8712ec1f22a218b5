"""The files of a run's folder."""

import json
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from dentpick.cell.config import Cell
from dentpick.cell.devices import ArmState, GripperState
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Intrinsics, Scan
from dentpick.cell.task import Task
from dentpick.real.stowage import StowedParts

HEADER, EVENTS, SCANS = "run.json", "events.jsonl", "scans"
Event = dict[str, Any]


class Header(BaseModel):
    format_version: Literal[1] = 1
    version: str
    started: str
    instruction: str | None  # None where an agent chose the grasps
    task: Task | None
    policy: str | None = None  # the learned one, if any
    stowed: StowedParts
    cell: Cell


def encode(answer: Any, folder: Path, number: int) -> Any:
    """A device's answer as JSON. That of a camera is the name of a file."""
    if isinstance(answer, Scan):
        save_scan(answer, folder / (name := f"{SCANS}/{number:05d}.npz"))
        return name
    if isinstance(answer, ArmState):
        return {name: value.tolist() for name, value in vars(answer).items()}
    return asdict(answer) if isinstance(answer, GripperState) else answer


def save_scan(scan: Scan, path: Path) -> None:
    """As a file that `dentpick inspect` reads."""
    arrays: dict[str, Any] = {name: value for name, value in vars(scan).items() if value is not None}
    if scan.intrinsics:
        arrays["intrinsics"] = astuple(scan.intrinsics)
    np.savez(path, **arrays)


def decode(call: str, answer: Any, folder: Path) -> Any:
    if call == "capture":
        with np.load(folder / answer) as stored:
            arrays: dict[str, Any] = dict(stored)
        if "intrinsics" in arrays:
            width, height, *lens = arrays["intrinsics"].tolist()
            arrays["intrinsics"] = Intrinsics(int(width), int(height), *lens)
        if "grid" in arrays:
            arrays["grid"] = tuple(arrays["grid"].tolist())
        return Scan(origin_stated=bool(arrays.pop("origin_stated")), **arrays)
    if call == "arm_state":
        return ArmState(**{name: np.array(value) for name, value in answer.items()})
    return GripperState(**answer) if call == "gripper_state" else answer


def read_record(folder: Path) -> tuple[Header, list[Event]]:
    try:
        return Header.model_validate_json((folder / HEADER).read_bytes()), read_events(folder)
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} is not a whole record of a run: {str(error).splitlines()[0]}") from error


def read_events(folder: Path) -> list[Event]:
    """Without a last line that was cut short."""
    return [json.loads(line) for line in (folder / EVENTS).read_bytes().split(b"\n")[:-1]]
