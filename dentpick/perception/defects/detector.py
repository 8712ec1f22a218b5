"""Finding dents and scratches in one part's residuals."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.transforms import frame_with_z
from dentpick.perception.defects.correlation import Correlation
from dentpick.perception.defects.residuals import LOUDEST, Residuals
from dentpick.perception.defects.templates import HALF_LENGTH, fit_groove, fit_pit, probe
from dentpick.perception.robust import middle, share
from dentpick.perception.view import flood

SIGNIFICANT = 5.7  # in standard deviations; the best match on a sound part is typically 4.5
CERTAIN = 6.1  # between the two, noise is as likely a cause as damage
DOUBTFUL = 5.4
USUAL_POINTS = 8000
FALSE_MARK_RATE = 0.002  # how often a part with marks that have no depth is condemned
SHAPES_THROUGH_A_MARK = 300
MOST_WITNESSES = 200
FEWEST_WITNESSES = 3  # so that one or two false returns are no defect
PROMISING = (3.5, 5.4)
FRUITLESS_SEEDS = 4
MM = 1e-3
COARSEST = 5 * MM  # the pitch at which the stated scratch holds too few points at any depth


@dataclass(frozen=True, eq=False)
class Finding:
    significance: float
    members: Array  # indices into the residuals


@dataclass(frozen=True, eq=False)
class Detection:
    findings: list[Finding]  # doubtful ones too
    strongest: float  # the best match anywhere, significant or not
    evidence: Array  # each point's match with a small pit


def detect(
    residuals: Residuals, correlation: Correlation, marks: list[Array], least_depth: float
) -> Detection:
    """Fit templates at the most promising points in turn, until several give nothing; then test the marks."""
    buckets, pitch, unit = residuals.buckets, residuals.pitch, residuals.unit
    # In a quiet scan anything deep enough to matter is loud, so faint leads need no following.
    loudness = least_depth / residuals.usual_noise
    promising = min(max(1.6 * loudness, PROMISING[0]), PROMISING[1])
    pits, grooves, partners = probe(
        buckets, residuals.sigmas, residuals.usable, pitch, unit, 0.85 * promising
    )
    # Clipping levels all deep points, so their depth breaks the tie.
    promise, clipped = np.maximum(pits, grooves), np.flatnonzero(pits > LOUDEST)
    promise[clipped] += residuals.depths[clipped] / unit
    unclaimed, deep = residuals.usable.copy(), (residuals.sigmas > 3.5) & (pits > 5)
    findings: list[Finding] = []
    strongest, fruitless = min(0.8 * promise.max(), promising), 0
    while fruitless < FRUITLESS_SEEDS and promise[seed := int(promise.argmax())] > promising:
        finding = _fit_templates(residuals, correlation, unclaimed, seed, partners[seed])
        strongest, members = max(strongest, finding.significance), finding.members
        if finding.significance >= DOUBTFUL and residuals.depths[members].max() > least_depth / 3:
            reached = flood(buckets, members, 1.6 * pitch, deep & unclaimed)
            members = np.union1d(members, reached[(deep & unclaimed)[reached]])
            findings.append(Finding(finding.significance, members))
            unclaimed[residuals.around(members, 1.5 * unit)] = False
        else:
            fruitless += 1
        promise[residuals.around(np.append(seed, members), 1.5 * unit)] = 0
    explained = residuals.usable & ~unclaimed
    for mark in marks:
        if share(explained[mark]) > 0.8 and all(
            finding.significance > 2 * SIGNIFICANT for finding in findings
        ):
            continue
        finding = _test_mark(residuals, correlation, mark, len(marks))
        if finding.significance >= DOUBTFUL:
            findings.append(finding)
    return Detection(findings, strongest, pits)


def detectable_depth(residuals: Residuals, correlation: Correlation) -> float:
    """How deep a 2×20 mm V-shaped scratch must be to be found nine times in ten on the surface judged."""
    pitch = residuals.pitch
    if pitch > COARSEST:
        return math.inf
    # Lay the scratch obliquely on a grid of the scan's own pitch. In a fine scan a template spans only part.
    places, template = _laid_scratch(pitch, min(residuals.unit, MM), residuals.usual_facing)
    gain, needed = (
        correlation.match(places, template, template),
        CERTAIN + _handicap(residuals) + 1.28,
    )
    # Past the clipping level more depth adds nothing, and a scratch between the points is never found.
    if gain * LOUDEST <= needed:
        return math.inf
    return needed * residuals.usual_noise / gain / correlation.contrast_left(places, template)


@kernel
def _laid_scratch(pitch: float, unit: float, facing: float) -> tuple[Array, Array]:
    """The points on and beside it, in pitches, and its depth at each."""
    reach, step = math.ceil(11 * unit / pitch), pitch / math.sqrt(facing)
    places, template, count = np.empty(((2 * reach + 1) ** 2, 2)), np.empty((2 * reach + 1) ** 2), 0
    for row in range(-reach, reach + 1):
        for column in range(-reach, reach + 1):
            x, y = row + 0.25, column + 0.25
            along, across = abs(0.8 * x + 0.6 * y) * step, abs(0.8 * y - 0.6 * x) * step
            if along < 10 * unit and across < unit + 2 * pitch:
                places[count, 0], places[count, 1], template[count] = x, y, max(1 - across / unit, 0.0)
                count += 1
    return places[:count], template[:count]


def _test_mark(residuals: Residuals, correlation: Correlation, mark: Array, rivals: int) -> Finding:
    """Searching everywhere needs a high bar. A few places chosen blind to the depth need a lower one."""

    def promoted(finding: Finding, hypotheses: int) -> Finding:
        return Finding(
            finding.significance + SIGNIFICANT + NormalDist().inv_cdf(FALSE_MARK_RATE / hypotheses),
            finding.members,
        )

    own = promoted(Finding(_significance(residuals, correlation, mark, np.ones(len(mark))), mark), rivals)
    if not DOUBTFUL - 1.5 < own.significance < SIGNIFICANT + 2:
        return own
    # Often only a stretch of a scratch catches the light.
    offsets = residuals.rays.entries[mark] - middle(residuals.rays.entries[mark])
    ranked = mark[np.argsort((offsets**2).sum(axis=1))]
    whole = promoted(
        _fit_templates(residuals, correlation, residuals.usable, ranked[0], ranked[-1]),
        rivals * SHAPES_THROUGH_A_MARK,
    )
    return whole if whole.significance > min(own.significance, SIGNIFICANT) else own


def _fit_templates(
    residuals: Residuals, correlation: Correlation, unclaimed: Array, seed: int, partner: int
) -> Finding:
    entries, normals = residuals.rays.entries, residuals.rays.normals
    near = residuals.around(np.array([seed]), HALF_LENGTH * residuals.unit)
    chart = frame_with_z(normals[seed], entries[partner] - entries[seed]).T / residuals.unit
    near, u, v = _charted(near[unclaimed[near]], entries, normals, seed, chart)
    sigmas = residuals.sigmas[near]
    _, template = max((fit(u, v, sigmas) for fit in (fit_groove, fit_pit)), key=lambda fitted: fitted[0])
    members, template = near[template > 0], template[template > 0]
    return Finding(_significance(residuals, correlation, members, template) - _handicap(residuals), members)


@kernel
def _charted(
    near: Array, entries: Array, normals: Array, seed: int, chart: Array
) -> tuple[Array, Array, Array]:
    """Those on the seed's side of the part, and their places from it along the chart's first two rows."""
    kept, u, v, count = np.empty_like(near), np.zeros(len(near)), np.zeros(len(near)), 0
    for i in near:
        if (
            normals[i, 0] * normals[seed, 0]
            + normals[i, 1] * normals[seed, 1]
            + normals[i, 2] * normals[seed, 2]
            > 0.3
        ):
            for axis in range(3):
                u[count] += chart[0, axis] * (entries[i, axis] - entries[seed, axis])
                v[count] += chart[1, axis] * (entries[i, axis] - entries[seed, axis])
            kept[count], count = i, count + 1
    return kept[:count], u[:count], v[:count]


def _handicap(residuals: Residuals) -> float:
    """Noise has more chances to look like a defect on a surface of more points than usual."""
    chances = max(len(residuals.sigmas) / USUAL_POINTS, 1)
    return math.sqrt(SIGNIFICANT**2 + 3 * math.log(chances)) - SIGNIFICANT


def _significance(residuals: Residuals, correlation: Correlation, members: Array, template: Array) -> float:
    if len(members) < FEWEST_WITNESSES:
        return 0.0
    members, template = members[:MOST_WITNESSES], template[:MOST_WITNESSES]
    flanks = residuals.around(members, 1.6 * residuals.pitch)[len(members) :]
    flanks = flanks[residuals.usable[flanks]]
    loudest = max(3.0, np.sort(residuals.sigmas[members])[-FEWEST_WITNESSES])
    sigmas = np.append(
        np.minimum(residuals.sigmas[members], loudest), np.minimum(residuals.sigmas[flanks], 3)
    )
    positions = residuals.buckets.flat.take(np.concatenate([members, flanks]), axis=0) * (
        residuals.buckets.size / residuals.pitch
    )
    return correlation.match(positions, np.append(template, np.zeros(len(flanks))), sigmas)
