"""One choice of Control-v0's options, which can be stored and sent to a worker."""

from dataclasses import dataclass, fields
from typing import Any

import gymnasium

from dentpick.cell.config import Cell


@dataclass(frozen=True)
class Setting:
    cell: Cell
    scenario: str = "twins"
    parts: int | None = None
    obs_mode: str = "state"
    reward_mode: str = "dense"
    image_size: int = 84
    wrist_camera: bool = False
    defect_map: bool = False
    goals: bool = False

    def to_dict(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return values | {"cell": self.cell.model_dump(mode="json")}

    def make(self, scan: bool = False) -> gymnasium.Env:
        options = self.to_dict()
        name = "dentpick/ControlGoal-v0" if options.pop("goals") else "dentpick/Control-v0"
        return gymnasium.make(name, disable_env_checker=True, scan=scan, **options)

    def __hash__(self) -> int:
        return hash(repr(self))
