"""The defect detectors, behind one interface."""

from collections.abc import Callable

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.perception.defects.blind_pixels import Picture
from dentpick.perception.defects.cues import explained
from dentpick.perception.defects.multicue import judge_by_cues
from dentpick.perception.defects.verdicts import judge_parts
from dentpick.perception.freeform.fractures import with_fractures
from dentpick.perception.parts import Part
from dentpick.perception.references.judgement import with_departures

Judge = Callable[[Part, Array], Part]  # given the sensor's position


def examine(
    parts: list[Part],
    sensor: Array,
    colors: Array | None,
    cell: Cell,
    alone: bool = False,
    picture: Picture | None = None,
) -> list[Part]:
    """The parts with their verdicts and defects. `sensor` is its position, in the parts' frame.

    `alone` says that the one part is the whole scan, with no table.
    """
    if cell.inspection.detector == "multicue":
        judged = [judge_by_cues(part, sensor) for part in parts]
    elif cell.inspection.detector == "pointnet":
        from dentpick.perception.pointnet.judgement import judge_by_pointnet  # late: it imports PyTorch

        judged = [judge_by_pointnet(part, sensor, cell.inspection.weights) for part in parts]
    else:
        judged = judge_parts(parts, sensor, colors, cell, picture)
        judged = [with_fractures(part, sensor, colors, cell.inspection) if alone else part for part in judged]
    judged = [with_departures(part) if part.match else part for part in judged]
    return [explained(part, sensor) if part.defects else part for part in judged]
