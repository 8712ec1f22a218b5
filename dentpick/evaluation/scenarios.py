"""The kinds of scene in which trials run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.errors import no_such
from dentpick.evaluation.clutter import heap
from dentpick.evaluation.instructions import Instruction, draw_instruction
from dentpick.evaluation.scenes import Scene, draw_scene
from dentpick.evaluation.tray import NAME, draw_tray, with_tray
from dentpick.evaluation.twins import draw_twins, name_a_twin
from dentpick.objects.workpiece import Workpiece
from dentpick.sim.stage import Stage

SORT = "sort the parts"


def _with_one_look(cell: Cell) -> Cell:
    """Where every defect faces the camera, there is nothing to turn a part for."""
    return cell.replace(inspection={"every_side": bool(cell.inspection.every_side)})


@dataclass(frozen=True)
class Scenario:
    name: str
    draw: Callable[[Cell, Stage, np.random.Generator, int | None], Scene]
    furnish: Callable[[Cell], Cell] = _with_one_look
    job: str | None = None  # what its trials are told to do, in place of a drawn pick
    is_disturbed: bool = False
    instruct: Callable[[list[Workpiece], Cell, np.random.Generator], Instruction] = draw_instruction
    most_parts: Callable[[Cell], int] = lambda cell: 6  # in a scene whose count is left to it


SCENARIOS = (
    Scenario("paper", draw_scene),
    Scenario("disturbed", draw_scene, is_disturbed=True),
    Scenario("clutter", partial(draw_scene, arrange=heap)),
    Scenario("hidden", partial(draw_scene, anywhere=True), lambda cell: cell, SORT),
    Scenario("tray", draw_tray, with_tray, SORT, most_parts=lambda cell: len(cell.places[NAME].slot_centers)),
    Scenario("twins", draw_twins, instruct=name_a_twin),
)


def scenario_named(name: str) -> Scenario:
    for scenario in SCENARIOS:
        if scenario.name == name:
            return scenario
    raise no_such("scenario", name, [each.name for each in SCENARIOS])
