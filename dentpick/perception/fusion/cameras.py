"""Fusing what several fixed cameras see of the parts on the table."""

from collections.abc import Sequence
from dataclasses import replace

from dentpick.cell.arrays import Array
from dentpick.cell.config import DEFAULT_CELL, Cell
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.cell.shapes import fixture_solids
from dentpick.cell.transforms import invert
from dentpick.perception.fusion.survey import Survey
from dentpick.perception.fusion.views import View, has_whole_model, view_of
from dentpick.perception.inspection import Inspection, inspect
from dentpick.perception.parts import Part
from dentpick.perception.surroundings import calibration_of

NEIGHBOURHOOD = 0.15


def fuse(scans: Sequence[Scan], cell: Cell = DEFAULT_CELL) -> Inspection:
    """Inspect one scene from the cell's cameras, in their order. The first finds the parts, in its frame."""
    first, *others = scans = with_poses(scans, cell)
    assert first.T_world_scan is not None
    inspection = inspect(first, cell)
    parts = [part.moved(first.T_world_scan) for part in inspection.parts]
    fused = []
    for part in parts:
        if has_whole_model(part):
            survey = Survey(View.of(part, first, first.T_world_scan), cell)
            add_views(survey, others, parts, cell)
            part = survey.so_far()
        fused.append(part.moved(invert(first.T_world_scan)))
    return replace(inspection, parts=fused)


def with_poses(scans: Sequence[Scan], cell: Cell) -> list[Scan]:
    """Each scan with its `T_world_scan`, from its camera or else from the cell file."""
    posed = []
    for index, scan in enumerate(scans):
        known: Array | None = scan.T_world_scan
        if known is None and index < len(cell.cameras):
            known = calibration_of(scan, cell.cameras[index])
        if known is None:
            section = f"[[extra_cameras]] number {index}" if index else "[camera]"
            raise InputError(f"scan {index + 1} cannot be fused: the cell file gives no `pose` for {section}")
        posed.append(replace(scan, T_world_scan=known))
    return posed


def add_views(survey: Survey, scans: Sequence[Scan], parts: list[Part], cell: Cell) -> None:
    """Of a part that rests among `parts`."""
    own = survey.part
    around = [other.solid for other in parts if other.id != own.id] + fixture_solids(cell)
    screens = [solid for solid in around if solid.distance(own.center[None])[0] < NEIGHBOURHOOD]
    for scan in scans:
        assert scan.T_world_scan is not None
        if view := view_of(own, scan, scan.T_world_scan, screens, cell):
            survey.add(view)
