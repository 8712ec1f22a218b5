"""The camera's checks. Each takes scans of the table, with the arm at home."""

import math
from collections.abc import Sequence

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import apply
from dentpick.perception.table import Table, find_table
from dentpick.perception.view import point_pitch
from dentpick.real.bump import ADVICE, NEAR_TABLE, compare
from dentpick.real.clouds import finite_points, typical_range, unusable
from dentpick.real.commissioning.findings import Finding

LEAST_SEEN = 200  # points on a fixture for it to show a shift
SCRATCH_TO_NOISE = 3.5  # roughly how deep a scratch must be to be found
PATCH = 0.1  # half the side of the square, in the middle of the view, where spacing is measured


def check_camera(scans: Sequence[Scan], cell: Cell, camera: int = 0) -> list[Finding]:
    """Every check that the earlier ones leave meaningful."""
    units = check_units(scans)
    if units.status == "failed":
        return [units]
    findings = [units, check_calibration(cell, camera), check_table(scans[0], cell, camera)]
    if findings[-1].status == "ok":
        findings.append(check_fixtures(scans[0], cell, camera))
    try:
        tables = [find_table(scan, None if camera else cell.inspection.region) for scan in scans]
    except InputError as error:
        return [*findings, Finding("point spacing and noise", "failed", str(error))]
    return [*findings, check_spacing(tables[0], cell), check_noise(tables, cell)]


def check_units(scans: Sequence[Scan]) -> Finding:
    problem = next(filter(None, map(unusable, scans)), "") if scans else "the camera gave no scan"
    if problem:
        return Finding("units and range", "failed", problem)
    return Finding("units and range", "ok", f"the points are typically {typical_range(scans[0]):.2f} m away")


def check_calibration(cell: Cell, camera: int = 0) -> Finding:
    config = cell.cameras[camera]
    if config.calibration:
        return Finding("calibration", "ok", config.calibration.summary())
    return Finding(
        "calibration",
        "warning" if config.pose else "failed",
        "the camera's pose was not measured: run `dentpick calibrate` and name its file as `calibration`",
    )


def check_table(scan: Scan, cell: Cell, camera: int = 0) -> Finding:
    fit = compare(scan, cell, camera)[0]
    if fit and not fit.is_off:
        return Finding("table", "ok", str(fit))
    problem = fit or f"no table is within {NEAR_TABLE * 1e3:.0f} mm of where it should be"
    return Finding(
        "table",
        "failed",
        f"{problem}: {ADVICE}; if it was not, correct the height in arm.base, or level the table with the "
        "arm's base, and calibrate again",
    )


def check_fixtures(scan: Scan, cell: Cell, camera: int = 0) -> Finding:
    sights = compare(scan, cell, camera)[1]
    if wrong := [str(sight) for sight in sights if sight.is_off]:
        advice = f"give its true centre and size, with no margin, or {ADVICE}"
        return Finding("fixtures", "failed", f"{'; '.join(wrong)}: {advice}")
    if seen := sum(sight.seen >= LEAST_SEEN for sight in sights):
        return Finding(
            "fixtures", "ok", f"{seen} of {len(sights)} fixtures and walls are in view, and in place"
        )
    return Finding(
        "fixtures",
        "warning",
        "no fixture or bin wall is in view, so a camera that slides sideways would go unnoticed: fix a "
        "block to the table near the edge of the view and add it to `fixtures`",
    )


def check_spacing(table: Table, cell: Cell) -> Finding:
    local = apply(table.T_table_scan, finite_points(table.scan))
    patch = local[(np.abs(local) < (PATCH, PATCH, NEAR_TABLE / 2)).all(axis=1), :2]
    spacing, limit = point_pitch(patch + PATCH) if len(patch) else math.inf, cell.inspection.max_spacing
    detail = f"{spacing * 1e3:.2f} mm on the table, where inspection.max_spacing is {limit * 1e3:g} mm"
    if spacing <= limit:
        return Finding("point spacing", "ok", detail)
    return Finding(
        "point spacing", "warning", f"{detail}: parts will be `unsure`, so mount the camera nearer"
    )


def check_noise(tables: Sequence[Table], cell: Cell) -> Finding:
    noise = float(np.median([table.noise for table in tables]))
    demanded = max(cell.inspection.max_detectable_depth, cell.inspection.reject_scratch_depth)
    detail = f"{noise * 1e3:.2f} mm on the table, where scratches {demanded * 1e3:g} mm deep must be found"
    if SCRATCH_TO_NOISE * noise <= demanded:
        return Finding("noise", "ok", detail)
    return Finding(
        "noise",
        "warning",
        f"{detail}: parts will be `unsure`, so mount the camera nearer, adjust its exposure, or raise "
        "inspection.max_detectable_depth",
    )
