"""Like parts, each in a pocket of a walled tray."""

import math

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.places import Place
from dentpick.cell.shapes import WALL_THICKNESS
from dentpick.cell.transforms import Z, rigid, rotation
from dentpick.evaluation.scenes import Scene, damaged_anywhere, draw_kind_of_solid, draw_kinds, in_view
from dentpick.objects.defects import draw_size
from dentpick.objects.workpiece import Workpiece
from dentpick.sim.stage import Stage

NAME = "infeed"
TRAY = Place(center=(0.0, 0.02), size=(0.48, 0.34), wall_height=0.02, slots=(6, 4), divider_height=0.008)
SHIFT, TURN = 0.002, math.radians(4)  # the most by which a part lies off its pocket's middle


def with_tray(cell: Cell) -> Cell:
    """A cell file's own `places.infeed` takes the place of the usual tray."""
    return cell if NAME in cell.places else cell.replace(places={NAME: TRAY})


def draw_tray(cell: Cell, stage: Stage, rng: np.random.Generator, count: int | None = None) -> Scene:
    """Parts of one kind and of its nominal size. Half have a defect, on any face."""
    tray, kind = cell.places[NAME], cell.spawned[rng.integers(len(cell.spawned))]
    solid = draw_kind_of_solid(kind, cell, rng, nominal=True)
    pockets = tray.slot_centers
    if (count or 0) > len(pockets):
        raise InputError(f"the tray has {len(pockets)} pockets, too few for {count} parts")
    if (solid.size[:2] + TURN * solid.size[1::-1] + 2 * SHIFT + WALL_THICKNESS > tray.slot_size).any():
        raise InputError(f"a {kind} does not fit the pockets: describe the tray as [places.{NAME}]")
    color, sound = cell.simulation.colors[rng.integers(len(cell.simulation.colors))], []
    for pocket in pockets[:count]:
        position = (*pocket + rng.uniform(-SHIFT, SHIFT, 2), solid.size[2] / 2)
        placed = solid.at(rigid(rotation(Z, rng.uniform(-TURN, TURN)), position))
        if not in_view(placed.surface(0.01)[0], stage):
            raise InputError("the camera does not see the whole tray")
        sound.append(Workpiece(kind, placed, (), color))
    ranges = cell.simulation.defects
    sizes = [each and draw_size(each, rng, ranges) for each in draw_kinds(len(sound), rng, ranges)]
    return damaged_anywhere(sound, sizes, rng)
