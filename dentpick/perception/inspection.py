"""The whole inspection of one scan."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import DEFAULT_CELL, Cell
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import apply, invert
from dentpick.perception.detectors import examine
from dentpick.perception.instances import find_instances
from dentpick.perception.parts import Instance, Part
from dentpick.perception.surroundings import FieldOfView, calibration_of, on_structure
from dentpick.perception.table import Table, find_table
from dentpick.perception.viewpoint import with_sensor_located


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
    scan = with_sensor_located(scan)
    table = find_table(scan, cell.inspection.region)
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
    parts = [part.moved(T_scan_table) for part in examine(parts, sensor, scan.colors, cell)]
    return Inspection(parts, table, apply(T_scan_table, points[debris]), scan)


def _part(id: int, instance: Instance, indices: Array, points: Array, view: FieldOfView) -> Part:
    """Not yet judged, and so unsure."""
    shape, members = instance.shape, instance.members
    reason = "no cone, cylinder or box fits it" if shape == "other" else "too little of it is in view"
    if shape in ("cube", "prism") and view.cuts_off(indices[members]):
        shape, reason = "other", "it runs out of the picture"
    own, no_heat = points.take(members, axis=0), np.zeros(len(members))
    return Part(
        id,
        shape,
        instance.solid,
        instance.fit,
        indices[members],
        own,
        no_heat,
        instance.is_partly_hidden,
        reason=reason,
    )
