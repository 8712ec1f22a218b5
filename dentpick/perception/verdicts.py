"""From findings to a verdict on the part."""

from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell, InspectionConfig
from dentpick.perception.correlation import Correlation
from dentpick.perception.detector import SIGNIFICANT, detect, detectable_depth
from dentpick.perception.marks import find_marks
from dentpick.perception.measurement import measure_defect
from dentpick.perception.parts import Defect, Part
from dentpick.perception.residuals import Residuals, measure_residuals

Measured = tuple[Array, Defect]  # its points among the residuals, and its size
PIECE_GAP = 0.004
LEAST_SEEN = 0.05


def judge_parts(parts: list[Part], sensor: Array, colors: Array | None, cell: Cell) -> list[Part]:
    """The default detector: by departure from the fitted surface, against the measured noise."""
    residuals = [
        None if part.shape == "other" else measure_residuals(part.solid, part.points, sensor)
        for part in parts
    ]
    correlation = Correlation.measure([each for each in residuals if each])
    return [
        _judge(part, each, correlation, colors, cell.inspection) if each else part
        for part, each in zip(parts, residuals, strict=True)
    ]


def _judge(
    part: Part, residuals: Residuals, correlation: Correlation, colors: Array | None, limits: InspectionConfig
) -> Part:
    marks = [] if colors is None else find_marks(residuals, colors[part.indices])
    rejecting_depth = {"dent": limits.reject_dent_depth, "scratch": limits.reject_scratch_depth}
    rejecting_depth["other"] = min(rejecting_depth.values())
    detection = detect(residuals, correlation, marks, rejecting_depth["other"])
    measured = [(finding, measure_defect(residuals, finding.members)) for finding in detection.findings]
    rejecting = [
        (finding, defect) for finding, defect in measured if defect.depth >= rejecting_depth[defect.kind]
    ]
    detectable = max(detectable_depth(residuals, correlation), limits.reject_scratch_depth)
    too_coarse = detectable > max(limits.max_detectable_depth, limits.reject_scratch_depth)
    if too_coarse:  # a poor sensor's edges and outliers are poor too, so only the unmistakable counts
        rejecting = [
            (finding, defect)
            for finding, defect in rejecting
            if finding.significance > 1.3 * SIGNIFICANT and residuals.judged[finding.members].sum() >= 12
        ]
    certain = _merged(
        [(f.members, defect) for f, defect in rejecting if f.significance >= SIGNIFICANT], residuals
    )

    heat = np.minimum(_squash(np.maximum(detection.evidence, 0)), 0.49)
    for members, _ in certain:
        depths = residuals.depths[members]
        heat[members] = 0.5 + 0.5 * np.clip(depths / depths.max(), 0, 1)
    defect_map = np.empty_like(heat)
    defect_map[residuals.indices] = heat

    seen = min(
        1.0, float((1 / residuals.rays.facing[residuals.judged]).sum()) * residuals.pitch**2 / part.solid.area
    )
    strongest = max(
        (f.significance for f, _ in rejecting), default=min(detection.strongest, 0.95 * SIGNIFICANT)
    )
    reason = ""
    if not certain:
        if too_coarse:
            demanded = limits.max_detectable_depth * 1e3
            reason = f"the scan is too noisy or sparse to show a scratch {demanded:g} mm deep"
        elif rejecting:
            reason = f"a possible {rejecting[0][1].kind} does not stand clear of the noise"
        elif seen < LEAST_SEEN:
            reason = "too little of it is in view"
    return replace(
        part,
        verdict="defective" if certain else "unsure" if reason else "clean",
        reason=reason,
        score=float(_squash(np.float64(strongest))),
        seen=seen,
        detectable_depth=detectable,
        defects=tuple(defect.moved(part.solid.pose) for _, defect in certain),
        defect_map=defect_map,
    )


def _merged(pieces: list[Measured], residuals: Residuals) -> list[Measured]:
    """A long or ragged defect is found in pieces, and one that shows in colour is found twice."""
    wholes: list[Measured] = []
    for members, defect in pieces:
        nearby = np.zeros_like(residuals.usable)
        nearby[residuals.around(members, PIECE_GAP) if wholes else members] = True
        touching = [whole for whole, _ in wholes if nearby[whole].any()]
        wholes = [(whole, measured) for whole, measured in wholes if not nearby[whole].any()]
        if touching:
            members = np.unique(np.concatenate([members, *touching]))
            defect = measure_defect(residuals, members)
        wholes.append((members, defect))
    return wholes


def _squash(significance: Array | np.float64) -> Array:
    """To between 0 and 1, with a half at the threshold."""
    power = np.square(np.square(significance / SIGNIFICANT))
    return np.asarray(power / (1 + power))
