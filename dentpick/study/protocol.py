"""The study's parts, commands and scenes. Each depends only on the seed and its own number."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import get_args

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.shapes import fixture_solids
from dentpick.cell.task import Condition, DefectKind, Location, Shape, Task
from dentpick.evaluation.episode import Simulator
from dentpick.evaluation.instructions import meant_beyond_argument, wording
from dentpick.evaluation.runner import simulator_for
from dentpick.evaluation.scenes import damaged_in_view, defects_in_view, faces_away, spread_out
from dentpick.objects.defects import draw_size
from dentpick.objects.workpiece import Workpiece, draw_solid

SHAPES: tuple[Shape, ...] = get_args(Shape)
KINDS: tuple[DefectKind | None, ...] = "dent", None, "scratch", None
COMMAND_TYPES = "Category", "Category and location", "Category and defect", "Category, defect and location"
CONDITIONS: tuple[Condition, ...] = "defective", "clean"
LOCATIONS: tuple[Location, ...] = "left", "right", "center"
PLACES = "bin", "left", "right"
VALIDATION = len(SHAPES) * len(KINDS)
IN_A_SCENE, TRIES = 4, 2000
PARTS, COMMANDS, INSPECTIONS, PICKS = range(4)  # streams of random numbers


@dataclass(frozen=True)
class Protocol:
    cell: Cell
    seed: int
    pool: int = 64  # the parts that are scored; 16 more choose the thresholds
    commands: int = 60
    trials: int = 120
    repeats: int = 5
    epochs: int = 200  # PointNet++'s, at most
    resamples: int = 10_000

    def __post_init__(self) -> None:
        if self.cell.parts or not set(PLACES) <= set(self.cell.places):
            raise InputError(
                f"the study needs a cell with no named parts, and the places {', '.join(PLACES)}"
            )

    def quick(self) -> Protocol:
        """Every step, on too little to mean anything."""
        return replace(self, pool=16, commands=4, trials=4, repeats=2, epochs=1, resamples=200)

    @property
    def simulator(self) -> Simulator:
        return simulator_for(self.cell, "paper")

    def command(self, number: int) -> tuple[str, Task]:
        """The types take turns, and within each the shapes do."""
        rng, (turn, kind) = self._rng(COMMANDS, number), divmod(number, len(COMMAND_TYPES))
        task = Task(
            "pick_and_place",
            SHAPES[(turn + kind) % len(SHAPES)],
            CONDITIONS[rng.integers(len(CONDITIONS))] if kind // 2 else "any",
            LOCATIONS[rng.integers(len(LOCATIONS))] if kind % 2 else None,
            PLACES[rng.integers(len(PLACES))],
        )
        return wording(task, rng), task

    def inspection_scene(self, repeat: int, number: int) -> tuple[list[int], list[Workpiece]]:
        """Some parts' numbers, and those parts. A repeat shows each once, the validation parts first."""
        rng = self._rng(INSPECTIONS, repeat)
        order = [*rng.permutation(VALIDATION).tolist(), *(VALIDATION + rng.permutation(self.pool)).tolist()]
        chosen, rng = order[number * IN_A_SCENE :][:IN_A_SCENE], self._rng(INSPECTIONS, repeat, number + 1)
        return chosen, self._placed([self._part(i) for i in chosen], rng)

    def pick_scene(self, repeat: int, trial: int) -> list[Workpiece]:
        """The command has a clear answer in it, and there is a sound and a defective part of its shape."""
        rng, (_, task) = self._rng(PICKS, repeat, trial), self.command(trial % self.commands)
        for _ in range(TRIES):
            parts = [self._part(VALIDATION + i) for i in rng.choice(self.pool, rng.integers(4, 7), False)]
            if len({bool(part.defects) for part in parts if part.shape == task.shape}) == 2:
                parts = self._placed(parts, rng)
                if meant_beyond_argument(task, parts, self.cell):
                    return parts
        raise InputError(f"no scene in this cell's view has a clear {task.describe_target()}")

    def _part(self, number: int) -> Workpiece:
        return _draw_part(self.simulator, self.seed, int(number))

    def _placed(self, parts: list[Workpiece], rng: np.random.Generator) -> list[Workpiece]:
        """Anywhere, but with each defect in view."""
        stage, fixtures = self.simulator.stage, fixture_solids(self.cell)
        placed: list[Workpiece] = []
        for _ in range(TRIES):
            part, taken = parts[len(placed)], [each.solid for each in placed]
            if not (solids := spread_out([part.solid.at(np.eye(4))], fixtures + taken, stage, rng)):
                placed = []
                continue
            part = replace(part, solid=solids[0])
            if not (part.defects and faces_away(part, stage)) and all(
                defects_in_view([*placed, part], stage)
            ):
                placed.append(part)
            if len(placed) == len(parts):
                return placed
        raise InputError(f"the camera does not see enough of the table to show {len(parts)} parts")

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *stream])


@lru_cache(maxsize=128)
def _draw_part(simulator: Simulator, seed: int, number: int) -> Workpiece:
    """Of the paper's size. Each 16 hold a dented, a scratched and two sound parts of each shape."""
    rng, (turn, shape) = np.random.default_rng([seed, PARTS, number]), divmod(number, len(SHAPES))
    kind, settings = KINDS[turn % len(KINDS)], simulator.cell.simulation
    solid = draw_solid(SHAPES[shape], rng, nominal=True)
    for _ in range(50):
        sound = [
            Workpiece(SHAPES[shape], each, (), settings.colors[0])
            for each in spread_out([solid], [], simulator.stage, rng) or ()
        ]
        sizes = [kind and draw_size(kind, rng, settings.defects)]
        if sound and (scene := damaged_in_view(sound, sizes, simulator.stage, rng)):
            return scene.workpieces[0]
    raise InputError("the camera does not see enough of the table to show a defect")
