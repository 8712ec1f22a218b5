"""Finding dents and scratches in one part's residuals."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import frame_with_z
from dentpick.perception.defects.correlation import Correlation
from dentpick.perception.defects.residuals import LOUDEST, Residuals
from dentpick.perception.defects.templates import HALF_LENGTH, fit_groove, fit_pit, probe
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
    promise = np.maximum(pits, grooves) + residuals.depths / unit * (pits > LOUDEST)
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
        if explained[mark].mean() > 0.8 and all(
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
    unit = min(residuals.unit, MM)
    reach = math.ceil(11 * unit / pitch)
    grid = np.indices((2 * reach + 1,) * 2).reshape(2, -1).T - reach + 0.25
    on_surface = grid * pitch / math.sqrt(residuals.usual_facing)
    along, across = np.abs(on_surface @ np.array([[0.8, -0.6], [0.6, 0.8]])).T
    near = (along < 10 * unit) & (across < unit + 2 * pitch)
    template = np.maximum(1 - across[near] / unit, 0)
    gain, needed = (
        correlation.match(grid[near], template, template),
        CERTAIN + _handicap(residuals) + 1.28,
    )
    # Past the clipping level more depth adds nothing, and a scratch between the points is never found.
    if gain * LOUDEST <= needed:
        return math.inf
    return needed * residuals.usual_noise / gain / correlation.contrast_left(grid[near], template)


def _test_mark(residuals: Residuals, correlation: Correlation, mark: Array, rivals: int) -> Finding:
    """Searching everywhere needs a high bar. A few places chosen blind to the depth need a lower one."""

    def promoted(finding: Finding, hypotheses: int) -> Finding:
        return Finding(
            finding.significance + SIGNIFICANT + ndtri(FALSE_MARK_RATE / hypotheses), finding.members
        )

    own = promoted(Finding(_significance(residuals, correlation, mark, np.ones(len(mark))), mark), rivals)
    if not DOUBTFUL - 1.5 < own.significance < SIGNIFICANT + 2:
        return own
    # Often only a stretch of a scratch catches the light.
    offsets = residuals.rays.entries[mark] - residuals.rays.entries[mark].mean(axis=0)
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
    near = near[unclaimed[near] & (normals.take(near, axis=0) @ normals[seed] > 0.3)]
    chart = frame_with_z(normals[seed], entries[partner] - entries[seed]).T[:2]
    u, v = chart @ (entries.take(near, axis=0) - entries[seed]).T / residuals.unit
    _, template = max(
        (fit(u, v, residuals.sigmas[near]) for fit in (fit_groove, fit_pit)), key=lambda fitted: fitted[0]
    )
    members, template = near[template > 0], template[template > 0]
    return Finding(_significance(residuals, correlation, members, template) - _handicap(residuals), members)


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
    positions = residuals.buckets.flat[np.append(members, flanks)] * (
        residuals.buckets.size / residuals.pitch
    )
    return correlation.match(positions, np.append(template, np.zeros(len(flanks))), sigmas)
