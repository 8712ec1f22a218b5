"""What a dataset is made from. With a scene's index, it fixes every byte of that scene."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError, no_such
from dentpick.datasets.formats import FORMATS, Format
from dentpick.datasets.record import SPLITS
from dentpick.evaluation.scenarios import scenario_named

RENDERERS = "fast", "pbr"


@dataclass(frozen=True)
class Recipe:
    cell: Cell
    format_name: str
    seed: int
    scenario: str
    parts: int | None
    views: int
    renderer: str

    @classmethod
    def of(
        cls,
        cell: Cell,
        format: str,
        seed: int = 0,
        scenario: str = "paper",
        parts: int | None = None,
        views: int | None = None,
        renderer: str = "fast",
    ) -> Recipe:
        format, renderer = _chosen("format", format, FORMATS), _chosen("renderer", renderer, RENDERERS)
        if scenario_named(scenario).is_disturbed:
            raise InputError(
                f"{scenario} disturbs a pick, and a dataset has none: its scenes are those of paper"
            )
        if FORMATS[format].is_close_up:
            if (scenario, parts or 1, views or 1) != ("paper", 1, 1):
                raise InputError(
                    f"{format} has one part and one view: it takes no --scenario, --parts or --views"
                )
            if cell.camera.sensor == "vizum":
                raise InputError(f"{format} needs a pixel grid, which a Vizum lacks: try --sensor laser")
        if cell.dataset.splits and not any(cell.dataset.splits):
            raise InputError("dataset.splits: at least one must be above 0")
        cell = scenario_named(scenario).furnish(cell)
        return cls(cell, format, seed, scenario, parts, views or FORMATS[format].views, renderer)

    @property
    def format(self) -> Format:
        return FORMATS[self.format_name]

    def place_in_split(self, number: int) -> tuple[str, int]:
        """The split of the scene with this number, and how many of that split come before it.

        Scenes are dealt in rounds: even three have one of each, and more leave them where they are.
        """
        portions = dict(zip(SPLITS, self.cell.dataset.splits or self.format.splits, strict=True))
        turns = [
            split
            for turn in range(max(portions.values()))
            for split in ("train", "test", "val")
            if turn < portions[split]
        ]
        rounds, turn = divmod(number, len(turns))
        return turns[turn], rounds * portions[turns[turn]] + turns[:turn].count(turns[turn])

    def settings(self) -> dict[str, Any]:
        names = "seed", "scenario", "parts", "views", "renderer"
        return {"format": self.format_name} | {name: getattr(self, name) for name in names}


def _chosen(what: str, name: str, choices: Collection[str]) -> str:
    if name.lower() not in choices:
        raise no_such(what, name, choices)
    return name.lower()
