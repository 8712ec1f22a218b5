"""The cell file's sections for bins and trays, and for which parts go to each."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from dentpick.cell.settings import Coordinate, Length, PlaceName, Section

Height = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1, le=50)]


class Place(Section):
    """Where parts are put: a bin, a tray or, with no walls, an area of the table."""

    center: tuple[Coordinate, Coordinate]
    size: tuple[Length, Length] = (0.2, 0.2)
    wall_height: Height = 0.0
    slots: tuple[Count, Count] | None = None  # a tray's columns and rows; a bin is packed as its parts allow
    divider_height: Height = 0.0  # of the walls that make pockets of the slots

    @model_validator(mode="after")
    def _dividers_divide(self) -> Self:
        if self.divider_height and not self.slots:
            raise ValueError("divider_height needs `slots`")
        return self

    @property
    def slot_size(self) -> np.ndarray:
        return np.divide(self.size, self.slots or 1)

    @property
    def slot_centers(self) -> np.ndarray:
        """Row by row, from the least x and y."""
        columns, rows = self.slots or (1, 1)
        steps = np.array([(column, row) for row in range(rows) for column in range(columns)])
        return self.center + (steps + 0.5) * self.slot_size - np.divide(self.size, 2)

    def holds(self, point: np.ndarray) -> bool:
        return bool((np.abs(point[:2] - self.center) < np.divide(self.size, 2)).all())


class SortingConfig(Section):
    """The place for each verdict. A kind of defect with no place of its own goes with `defective`."""

    clean: PlaceName = "good"
    defective: PlaceName = "bin"
    unsure: PlaceName = "unsure"
    dent: PlaceName | None = None
    scratch: PlaceName | None = None

    @model_validator(mode="after")
    def _keeps_verdicts_apart(self) -> Self:
        rejects = {self.defective, self.dent, self.scratch}
        if self.clean in rejects or self.unsure in rejects | {self.clean}:
            raise ValueError("clean, defective and unsure parts cannot share a place")
        return self

    def place_for(self, verdict: str, kind: str = "other") -> str:
        routes = self.model_dump()
        return str(routes.get(kind) or routes[verdict])

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.model_dump().values())))


DEFAULT_PLACES = {
    "bin": Place(center=(0.58, 0.42), size=(0.4, 0.5), wall_height=0.05),
    "left": Place(center=(-0.44, 0.04), size=(0.16, 0.16)),
    "right": Place(center=(0.44, 0.04), size=(0.16, 0.16)),
    "good": Place(center=(-0.59, 0.42), size=(0.4, 0.5), slots=(4, 5)),
    "unsure": Place(center=(0.55, 0.82), size=(0.3, 0.2)),
}
