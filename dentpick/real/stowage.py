"""Remembering from run to run what lies in the places that the camera cannot see."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.settings import Point, Row
from dentpick.cell.solid import Solid
from dentpick.policies.jobs.packing import Stowage


class _Stowed(BaseModel):
    form: Literal[0, 1, 2]
    size: Point
    pose: tuple[Row, Row, Row, Row]


class StowedParts(BaseModel):
    """A named part is remembered by its bounding box."""

    format_version: Literal[1] = 1
    parts: list[_Stowed] = []

    @classmethod
    def of(cls, solids: Iterable[Solid]) -> StowedParts:
        rows: list[Any] = [{"form": s.form, "size": s.size.tolist(), "pose": s.pose.tolist()} for s in solids]
        return cls(parts=rows)

    def solids(self) -> list[Solid]:
        return [Solid(part.form, np.array(part.size), 0.0, np.array(part.pose)) for part in self.parts]


class StowageFile(Stowage):
    """Kept beside the cell file."""

    def __init__(self, cell_file: Path) -> None:
        self.path = cell_file.with_suffix(".stowed.json")
        try:
            stored = (
                StowedParts.model_validate_json(self.path.read_bytes())
                if self.path.exists()
                else StowedParts()
            )
        except ValidationError as error:
            raise InputError(f"{self.path} is damaged: empty every bin and tray, and delete it") from error
        super().__init__(stored.solids())
        self._save()  # now, and not with a part in the air, if it cannot be written

    def add(self, solid: Solid) -> None:
        super().add(solid)
        self._save()

    def empty(self, names: Iterable[str], cell: Cell) -> None:
        """A person has emptied those places."""
        for name in map(str.lower, names):
            if name != "all" and name not in cell.places:
                raise InputError(f'no place "{name}" to empty: choose from all, {", ".join(cell.places)}')
            self.solids = [
                each for each in self.solids if name != "all" and not cell.places[name].holds(each.center)
            ]
        self._save()

    def _save(self) -> None:
        draft = self.path.with_suffix(".part")
        draft.write_text(json.dumps(StowedParts.of(self.solids).model_dump()), encoding="utf-8")
        draft.replace(self.path)
