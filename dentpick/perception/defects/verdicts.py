"""From findings to a verdict on the part."""

import math
from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell, InspectionConfig
from dentpick.perception.defects.blind_pixels import Picture
from dentpick.perception.defects.correlation import Correlation
from dentpick.perception.defects.detector import SIGNIFICANT, detectable_depth
from dentpick.perception.defects.flaws import Flaw, search
from dentpick.perception.defects.glimpses import Colouring, weigh_glimpses
from dentpick.perception.defects.heat import defect_map_of, squash
from dentpick.perception.defects.marks import brightness_at, find_marks
from dentpick.perception.defects.residuals import Residuals, measure_residuals
from dentpick.perception.defects.surfaces import PrimitiveSurface, Surface
from dentpick.perception.freeform.design import sort_out
from dentpick.perception.freeform.surface import FittedSurface
from dentpick.perception.parts import Part

LEAST_SEEN = 0.05
ARTEFACT_DEPTH = 8.0  # in standard deviations of the noise
ABSORBED_NOISE = 1.5  # a free-form fit follows smooth noise, and so understates it by about this
LEAST_SMOOTH = 0.5  # of an unknown shape's points


def judge_parts(
    parts: list[Part], sensor: Array, colors: Array | None, cell: Cell, picture: Picture | None = None
) -> list[Part]:
    """The default detector: by departure from the nominal surface, against the measured noise."""
    residuals = [
        measure_residuals(surface, part.points, sensor) if (surface := _surface_of(part)) else None
        for part in parts
    ]
    correlation = Correlation.measure([each for each in residuals if each])
    return [
        _judge(part, each, correlation, colors, limits_for(part, cell), picture) if each else part
        for part, each in zip(parts, residuals, strict=True)
    ]


def limits_for(part: Part, cell: Cell) -> InspectionConfig:
    return part.match.config.limits(cell.inspection) if part.match else cell.inspection


def _surface_of(part: Part) -> Surface | None:
    if part.match:
        return part.match.surface
    return (
        FittedSurface(part.solid, part.solid.area) if part.shape == "other" else PrimitiveSurface(part.solid)
    )


def _judge(
    part: Part,
    residuals: Residuals,
    correlation: Correlation,
    colors: Array | None,
    limits: InspectionConfig,
    picture: Picture | None,
) -> Part:
    own = part.indices[residuals.indices]
    marks = None if colors is None else find_marks(residuals, brightness_at(colors, own))
    found = search(residuals, correlation, marks or [], limits)
    flaws, is_unknown = found.flaws, isinstance(residuals.surface, FittedSurface)
    understated = ABSORBED_NOISE if is_unknown and correlation.is_smoothed else 1.0
    detectable = max(understated * detectable_depth(residuals, correlation), limits.reject_scratch_depth)
    too_coarse = detectable > max(limits.max_detectable_depth, limits.reject_scratch_depth)
    spacing = residuals.pitch / math.sqrt(residuals.usual_facing)
    too_sparse = spacing > limits.max_spacing
    if too_coarse:
        flaws = [flaw for flaw in flaws if _is_unmistakable(flaw, residuals, correlation)]
    flaws, maybe_designed = sort_out(flaws, residuals, is_named=bool(part.match))
    glimpse = ""
    if not (too_coarse or is_unknown):
        colouring = None if colors is None else Colouring(own, colors, marks, picture)
        flaws, glimpse = weigh_glimpses(flaws, found, residuals, colouring, limits)
    certain = [flaw for flaw in flaws if flaw.is_certain]
    seen = min(1.0, residuals.judged_area / residuals.surface.area)
    strongest = max((flaw.significance for flaw in flaws), default=min(found.strongest, 0.95 * SIGNIFICANT))
    reason = ""
    if not certain:
        if too_coarse:
            demanded = limits.max_detectable_depth * 1e3
            reason = f"the scan is too noisy or sparse to show a scratch {demanded:g} mm deep"
        elif too_sparse:
            reason = f"its points lie {spacing * 1e3:.1f} mm apart, so a scratch can run between them"
        elif flaws:
            reason = f"a possible {flaws[0].defect.kind} does not stand clear of the noise"
        elif maybe_designed:
            reason = "a hollow or ridge may be designed or may be damage: only a reference can tell"
        elif glimpse:
            reason = glimpse
        elif is_unknown and residuals.judged.mean() < LEAST_SMOOTH:
            reason = part.reason
        elif seen < LEAST_SEEN:
            reason = "too little of it is in view"
    pose, suspects = residuals.surface.bounds.pose, [flaw for flaw in flaws if not flaw.is_certain]
    return replace(
        part,
        verdict="defective" if certain else "unsure" if reason else "clean",
        reason=reason,
        score=float(squash(np.float64(strongest))),
        seen=seen,
        is_sharp=not too_coarse,
        detectable_depth=math.inf if too_sparse and not too_coarse else detectable,
        defects=tuple(flaw.defect.moved(pose) for flaw in certain),
        suspects=tuple(flaw.defect.moved(pose) for flaw in suspects + maybe_designed),
        blemishes=tuple(blemish.defect.moved(pose) for blemish in found.blemishes),
        defect_map=defect_map_of(residuals, found.evidence, certain),
    )


def _is_unmistakable(flaw: Flaw, residuals: Residuals, correlation: Correlation) -> bool:
    """A poor sensor's edges and outliers are poor too, and one that smooths invents relief of its own."""
    if flaw.significance < 1.3 * SIGNIFICANT or residuals.judged[flaw.members].sum() < 12:
        return False
    noise = float(residuals.noise[flaw.members].mean())
    if not correlation.is_smoothed or noise < 0.1 * residuals.pitch:
        return True
    around = residuals.around(flaw.members, 4 * residuals.pitch)
    in_the_open = (residuals.judged & ~residuals.beside_edge)[around].mean() > 0.9
    is_measured = not isinstance(residuals.surface, FittedSurface)
    return bool(is_measured and in_the_open and flaw.defect.depth > ARTEFACT_DEPTH * noise)
