"""The whole inspection of one scan."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import DEFAULT_CELL, Cell
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import apply, invert
from dentpick.perception.correlation import Correlation
from dentpick.perception.instances import find_instances
from dentpick.perception.parts import Part
from dentpick.perception.residuals import measure_residuals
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
    indices, points = table.raised(scan.points)
    sensor = apply(table.T_table_scan, scan.origin)
    instances, debris = find_instances(points, sensor, table)
    instances.sort(key=lambda found: found.solid.center[0] / np.linalg.norm(found.solid.center - sensor))
    parts = [
        Part(
            id,
            found.shape,
            found.solid,
            found.fit,
            indices[found.members],
            points.take(found.members, axis=0),
            np.zeros(len(found.members)),
        )
        for id, found in enumerate(instances, 1)
    ]
    residuals = [
        None if part.shape == "other" else measure_residuals(part.solid, part.points, sensor)
        for part in parts
    ]
    correlation = Correlation.measure([each for each in residuals if each])
    parts = [
        judge(part, each, correlation, scan.colors, cell.inspection)
        if each
        else replace(part, reason="no cone, cylinder or box fits it")
        for part, each in zip(parts, residuals, strict=True)
    ]
    T_scan_table = invert(table.T_table_scan)
    return Inspection(
        [part.moved(T_scan_table) for part in parts], table, apply(T_scan_table, points[debris]), scan
    )
