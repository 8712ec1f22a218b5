"""The outcome of one check."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    detail: str  # what was measured and, unless it is ok, what to fix
