"""Where a part's brightness departs from its shading. A mark is only a place to test the depth."""

import numpy as np
from scipy.linalg.lapack import dposv

from dentpick.cell.arrays import Array, kernel
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.robust import some, spread
from dentpick.perception.view import flood, local_mean

CONTRAST, FAINT_CONTRAST = 3.7, 2.4  # standard deviations of the brightness
QUIETEST = 2.0  # grey levels
FEWEST_POINTS = 3
MOST_MARKS = 12
LINK, SHADING_CELL = 5.0, 2.0  # in template units
RIDGE = 1e-4 * np.eye(9)


def brightness_of(colors: Array) -> Array:
    return np.asarray(colors.astype(float) @ np.full(3, 1 / 3))


def find_marks(residuals: Residuals, colors: Array) -> list[Array] | None:
    """Each mark's indices into the residuals; None if the surface is too busy for marks to mean anything.

    `colors` are in the residuals' order.
    """
    brightness, normals = brightness_of(colors), residuals.rays.normals
    usable = np.flatnonzero(residuals.usable)
    sample = some(usable, 600)
    for _ in range(2):
        basis, seen = _lighting_terms(normals.take(sample, axis=0)), brightness[sample]
        lighting = dposv(basis.T @ basis + RIDGE, seen @ basis)[1]
        off = seen - basis @ lighting
        grain = max(spread(off), QUIETEST)
        sample = sample[np.abs(off) < CONTRAST * grain]
    contrast = brightness - _lighting_terms(normals) @ lighting
    plain = residuals.usable & (np.abs(contrast) < CONTRAST * grain)
    contrast -= local_mean(
        residuals.buckets, residuals.faces, contrast, plain, SHADING_CELL * residuals.unit, 2
    )
    strength = np.abs(contrast) * residuals.usable / max(spread(contrast[sample]), QUIETEST)
    marked, tinged = strength > CONTRAST, strength > FAINT_CONTRAST
    marks: list[Array] = []
    if marked.sum() > 0.3 * len(usable):
        return None
    while marked.any():
        reached = flood(residuals.buckets, np.array([marked.argmax()]), LINK * residuals.unit, marked)
        core = reached[marked[reached]]
        marked[core] = False
        if len(core) >= FEWEST_POINTS:
            marks.append(
                np.union1d(core, (halo := residuals.around(core, 1.5 * residuals.pitch))[tinged[halo]])
            )
    return marks if len(marks) <= MOST_MARKS else None


@kernel
def _lighting_terms(normals: Array) -> Array:
    """Any distant lighting of a matt surface is nearly quadratic in its normal."""
    terms = np.empty((len(normals), 9))
    for i in range(len(normals)):
        x, y, z = normals[i, 0], normals[i, 1], normals[i, 2]
        for k, term in enumerate((1.0, x, y, z, x * x, y * y, x * y, x * z, y * z)):
            terms[i, k] = term
    return terms
