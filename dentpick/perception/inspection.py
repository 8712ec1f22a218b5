"""The whole inspection of one scan."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import DEFAULT_CELL, Cell
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import apply, invert
from dentpick.perception.correlation import Correlation
from dentpick.perception.instances import Instance, find_instances
from dentpick.perception.parts import Part
from dentpick.perception.residuals import measure_residuals
from dentpick.perception.surroundings import FieldOfView, calibration_of, on_structure
from dentpick.perception.table import Table, find_table
from dentpick.perception.verdicts import judge


@dataclass(frozen=True, eq=False)
class Inspection:
    """Everything found in a scan, in the scan's frame. Parts are numbered from 1, left to right."""

    parts: list[Part]
    table: Table = field(repr=False)
    debris: Array = field(repr=False)  # points above the table that are too few to be a part
    scan: Scan = field(repr=False)

    @property
    def labels(self) -> Array:
        """A part's id for each point of the scan, 0 for none."""
        labels = np.zeros(len(self.scan.points), np.int32)
        for part in self.parts:
            labels[part.indices] = part.id
        return labels

    def to_dict(self) -> dict[str, Any]:
        return {"parts": [part.to_dict() for part in self.parts]}


def inspect(scan: Scan, cell: Cell = DEFAULT_CELL) -> Inspection:
    """Find the parts on the table, and the dents and scratches on their visible surface."""
    table = find_table(scan)
    T_scan_table = invert(table.T_table_scan)
    indices, points = table.raised(scan.points)
    if (T_world_scan := calibration_of(scan, cell)) is not None:
        known = on_structure(points, T_world_scan @ T_scan_table, cell)
        indices, points = (indices[~known], points[~known]) if known.any() else (indices, points)
    sensor = apply(table.T_table_scan, scan.origin)
    instances, debris = find_instances(points, sensor, table)
    instances.sort(key=lambda found: found.solid.center[0] / np.linalg.norm(found.solid.center - sensor))
    view = FieldOfView(scan)
    parts = [_part(id, instance, indices, points, view) for id, instance in enumerate(instances, 1)]
    residuals = [
        None if part.shape == "other" else measure_residuals(part.solid, part.points, sensor)
        for part in parts
    ]
    correlation = Correlation.measure([each for each in residuals if each])
    parts = [
        judge(part, each, correlation, scan.colors, cell.inspection) if each else part
        for part, each in zip(parts, residuals, strict=True)
    ]
    parts = [part.moved(T_scan_table) for part in parts]
    return Inspection(parts, table, apply(T_scan_table, points[debris]), scan)


def _part(id: int, instance: Instance, indices: Array, points: Array, view: FieldOfView) -> Part:
    """Not yet judged, and so unsure."""
    shape, members = instance.shape, instance.members
    reason = "no cone, cylinder or box fits it" if shape == "other" else "too little of it is in view"
    if shape in ("cube", "prism") and view.cuts_off(indices[members]):
        shape, reason = "other", "it runs out of the picture"
    own, no_heat = points.take(members, axis=0), np.zeros(len(members))
    return Part(id, shape, instance.solid, instance.fit, indices[members], own, no_heat, reason=reason)
