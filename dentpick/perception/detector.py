"""Finding dents and scratches in one part's residuals."""

import math
from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.transforms import frame_with_z
from dentpick.perception.correlation import sum_variance
from dentpick.perception.residuals import LOUDEST, Residuals
from dentpick.perception.robust import median
from dentpick.perception.templates import HALF_LENGTH, fit_groove, fit_pit, probe
from dentpick.perception.view import Buckets, neighbours

SIGNIFICANT = 5.3  # in standard deviations; the best match on a sound part is typically 4
DOUBTFUL = 5.0
FEWEST_WITNESSES = 3  # so that one or two false returns are no defect
PROMISING = 3.3
FRUITLESS_SEEDS = 4
MM = 1e-3


@dataclass(frozen=True, eq=False)
class Finding:
    significance: float
    members: Array  # indices into the residuals
    elongated: bool  # a groove explains it better than a pit


@dataclass(frozen=True, eq=False)
class Detection:
    findings: list[Finding]  # doubtful ones too
    strongest: float  # the best match anywhere, significant or not
    evidence: Array  # each point's match with a small pit


def detect(residuals: Residuals, correlation: Array) -> Detection:
    """Fit templates at the most promising points in turn, until several in a row give nothing."""
    pits, grooves, partners = probe(residuals.buckets, residuals.sigmas, residuals.usable, residuals.pitch)
    # Clipping levels all deep points, so their depth breaks the tie.
    promise = np.maximum(pits, grooves) + residuals.depths / MM * (pits > LOUDEST)
    unclaimed, findings, strongest, fruitless = residuals.usable.copy(), [], 0.0, 0
    while fruitless < FRUITLESS_SEEDS and promise[seed := int(promise.argmax())] > PROMISING:
        finding = _fit_templates(residuals, correlation, unclaimed, seed, partners[seed])
        strongest = max(strongest, finding.significance)
        surroundings = _spread(
            residuals.buckets, np.append(finding.members, seed), 2 * MM, np.zeros_like(unclaimed)
        )
        if finding.significance >= DOUBTFUL:
            deep = unclaimed & (residuals.sigmas > 3.5) & (pits > 5)
            members = _spread(residuals.buckets, finding.members, 1.6 * residuals.pitch, deep)
            members = np.union1d(finding.members, members[deep[members]])
            findings.append(Finding(finding.significance, members, finding.elongated))
            surroundings = np.append(
                seed, _spread(residuals.buckets, members, 2 * MM, np.zeros_like(unclaimed))
            )
            unclaimed[surroundings] = False
        else:
            fruitless += 1
        promise[surroundings] = 0
    return Detection(findings, strongest, pits)


def detectable_depth(residuals: Residuals, correlation: Array) -> float:
    """How deep a 2×20 mm V-shaped scratch must be to be found nine times in ten on the surface judged."""
    judged, pitch = residuals.judged, residuals.pitch
    facing = median(residuals.facing[judged])
    # Lay the scratch obliquely on a grid of the scan's own pitch.
    reach = math.ceil(11 * MM / pitch)
    grid = np.indices((2 * reach + 1,) * 2).reshape(2, -1).T - reach + 0.25
    along, across = (grid * pitch / math.sqrt(facing) @ np.array([[0.8, -0.6], [0.6, 0.8]])).T
    inside = (np.abs(along) < 10 * MM) & (np.abs(across) < MM)
    weights = 1 - np.abs(across[inside]) / MM
    gain = weights @ weights / math.sqrt(sum_variance(grid[inside], weights, correlation) + 1e-9)
    needed = SIGNIFICANT + 1.28
    # Past the clipping level more depth adds nothing, and a scratch between the points is never found.
    return needed * median(residuals.noise[judged]) / gain if gain * LOUDEST > needed else math.inf


def _fit_templates(
    residuals: Residuals, correlation: Array, unclaimed: Array, seed: int, partner: int
) -> Finding:
    entries, normal = residuals.entries, residuals.normals[seed]
    found = np.empty(len(entries) + 1, np.int64)
    near = found[: neighbours(residuals.buckets, seed, HALF_LENGTH * MM, found)]
    near = near[unclaimed[near] & (residuals.normals[near] @ normal > 0.3)]
    u, v = (
        frame_with_z(normal, entries[partner] - entries[seed]).T[:2] @ (entries[near] - entries[seed]).T / MM
    )
    sigmas = residuals.sigmas[near]

    def significance(weights: Array) -> float:
        inside = weights > 0
        if inside.sum() < FEWEST_WITNESSES:
            return 0.0
        witnessed = np.minimum(sigmas[inside], max(3.0, np.sort(sigmas[inside])[-FEWEST_WITNESSES]))
        flat = residuals.buckets.flat[near[inside]] * (residuals.buckets.size / residuals.pitch)
        return float(weights[inside] @ witnessed) / math.sqrt(
            sum_variance(flat, weights[inside], correlation) + 0.1
        )

    (groove_match, groove), (pit_match, pit) = fit_groove(u, v, sigmas), fit_pit(u, v, sigmas)
    elongated = groove_match > pit_match
    return Finding(
        max(significance(groove), significance(pit)), near[(groove if elongated else pit) > 0], elongated
    )


@kernel
def _spread(buckets: Buckets, start: Array, radius: float, passable: Array) -> Array:
    """The points within `radius` of the start, or of any passable point so reached."""
    reached, found = np.zeros(len(passable), np.bool_), np.empty(len(passable) + 1, np.int64)
    queue, end = np.empty(len(passable) + len(start), np.int64), len(start)
    for k in range(end):
        queue[k] = start[k]
    while end:
        end -= 1
        for k in range(neighbours(buckets, queue[end], radius, found)):
            if not reached[found[k]]:
                reached[found[k]] = True
                if passable[found[k]]:
                    queue[end] = found[k]
                    end += 1
    return np.flatnonzero(reached)
