"""The defect detectors, behind one interface."""

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.perception.parts import Part
from dentpick.perception.verdicts import judge_parts


def examine(parts: list[Part], sensor: Array, colors: Array | None, cell: Cell) -> list[Part]:
    """The parts with their verdicts and defects. `sensor` is its position, in the parts' frame."""
    return judge_parts(parts, sensor, colors, cell)
