"""The whole inspection of one scan."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import DEFAULT_CELL, Cell
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import apply, invert
from dentpick.perception.defects.blind_pixels import Picture
from dentpick.perception.defects.detectors import Judge, examine
from dentpick.perception.lone_surface import PLAINLY_CURVED, backdrop_of, carries_something, curvedness
from dentpick.perception.parts import Instance, Part
from dentpick.perception.robust import some
from dentpick.perception.separation.guesses import bounding_box
from dentpick.perception.separation.instances import find_instances
from dentpick.perception.sunken import with_sunken_points
from dentpick.perception.surroundings import FieldOfView, calibration_of, on_structure
from dentpick.perception.table import Table, find_table, inside
from dentpick.perception.viewpoint import with_sensor_located

Separator = Callable[[Array, Array, Table], tuple[list[Instance], Array]]
"""From the raised points and their indices in the scan: the parts, and which other points are debris."""


@dataclass(frozen=True, eq=False)
class Inspection:
    """Everything found in a scan, in the scan's frame. Parts are numbered from 1, left to right."""

    parts: list[Part]
    table: Table = field(repr=False)
    debris: Array = field(repr=False)  # points above the table that are too few to be a part
    scan: Scan = field(repr=False)
    has_table: bool = True  # if not, the scan is one part, and `table` is a plane just behind it

    @property
    def labels(self) -> Array:
        """A part's id for each point of the scan, 0 for none."""
        labels = np.zeros(len(self.scan.points), np.int32)
        for part in self.parts:
            labels[part.indices] = part.id
        return labels

    @property
    def defect_map(self) -> Array:
        """From 0 to 1 for each point of the scan: from 0.5 up on a defect, and 0 off the parts."""
        heat = np.zeros(len(self.scan.points), np.float32)
        for part in self.parts:
            heat[part.indices] = part.defect_map
        return heat

    def to_dict(self) -> dict[str, Any]:
        return {"parts": [part.to_dict() for part in self.parts]}


def inspect(scan: Scan, cell: Cell = DEFAULT_CELL) -> Inspection:
    """Find the parts on the table, and their visible defects. With no table, the scan is one part."""
    has_table = cell.inspection.table  # None until the scan has shown which
    if has_table is None and calibration_of(scan, cell.camera) is not None:
        has_table = True
    try:
        if has_table is False:
            raise InputError("the scan's points form no surface")
        table = find_table(with_sensor_located(scan), cell.inspection.region)
    except InputError:
        if not has_table and (alone := _inspect_surface(scan, cell)):
            return alone
        raise
    curved = 0.0 if has_table else curvedness(table)
    if curved > PLAINLY_CURVED and (alone := _inspect_surface(scan, cell)):
        return alone
    found = _inspect_table(table, cell)
    if has_table or carries_something(table, found.parts, found.debris):
        return found
    # A sound flat surface cannot be told from an empty table.
    alone = _inspect_surface(scan, cell)
    return alone if alone and (curved >= 1 or alone.parts[0].defects) else found


def inspect_with(separator: Separator | None, judge: Judge | None, scan: Scan, cell: Cell) -> Inspection:
    """Of a scan that shows a table, with either stage swapped for another."""
    return _inspect_table(
        find_table(with_sensor_located(scan), cell.inspection.region), cell, separator, judge
    )


def _inspect_table(
    table: Table, cell: Cell, separator: Separator | None = None, judge: Judge | None = None
) -> Inspection:
    scan, T_scan_table = table.scan, invert(table.T_table_scan)
    indices, points = table.raised(scan.points)
    if (T_world_scan := calibration_of(scan, cell.camera)) is not None:
        known = on_structure(points, T_world_scan @ T_scan_table, cell)
        indices, points = (indices[~known], points[~known]) if known.any() else (indices, points)
    sensor = table.sensor
    instances, debris = (
        separator(points, indices, table) if separator else _find_instances(points, table, cell)
    )
    instances.sort(key=lambda found: found.solid.center[0] / np.linalg.norm(found.solid.center - sensor))
    view = FieldOfView(scan)
    parts = [_part(id, instance, indices, points) for id, instance in enumerate(instances, 1)]
    cut_off = {
        part.id for part in parts if part.shape in ("cube", "prism", "other") and view.cuts_off(part.indices)
    }
    parts = [
        replace(part, shape="other", is_one_body=False) if part.id in cut_off else part for part in parts
    ]
    parts = [with_sunken_points(part, table) if part.has_surface else part for part in parts]
    picture = Picture.of(scan, table.T_table_scan, parts)
    parts = (
        [judge(part, sensor) for part in parts]
        if judge
        else examine(parts, sensor, scan.colors, cell, picture=picture)
    )
    parts = [
        replace(part, verdict="unsure", reason="it runs out of the picture")
        if part.id in cut_off and not part.defects
        else part
        for part in parts
    ]
    return Inspection(
        [part.moved(T_scan_table) for part in parts], table, apply(T_scan_table, points[debris]), scan
    )


def _find_instances(points: Array, table: Table, cell: Cell) -> tuple[list[Instance], Array]:
    if not cell.parts:
        return find_instances(points, table.sensor, table)
    from dentpick.perception.references.recognition import find_named_instances  # late: it imports trimesh

    return find_named_instances(points, table, cell)


def _inspect_surface(scan: Scan, cell: Cell) -> Inspection | None:
    region = cell.inspection.region
    indices = np.flatnonzero(inside(region, scan.points) if region else np.isfinite(scan.points.sum(axis=1)))
    backdrop = backdrop_of(scan, indices, region)
    if backdrop is None:
        return None
    points = apply(backdrop.T_table_scan, scan.points.take(indices, axis=0))
    whole = Instance("other", bounding_box(some(points, 20_000), 0.0), 0.0, np.arange(len(points)))
    (part,) = examine([_part(1, whole, indices, points)], backdrop.sensor, scan.colors, cell, alone=True)
    part = part.moved(invert(backdrop.T_table_scan))
    return Inspection([part], backdrop, np.empty((0, 3)), backdrop.scan, has_table=False)


def _part(id: int, instance: Instance, indices: Array, points: Array) -> Part:
    """Not yet judged, and so unsure."""
    shape, members = instance.shape, instance.members
    reason = "too little smooth surface is in view" if shape == "other" else "too little of it is in view"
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
        is_one_body=instance.is_one_body,
        match=instance.match,
    )
