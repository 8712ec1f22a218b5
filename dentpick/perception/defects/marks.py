"""Where a part's brightness departs from its shading. A mark is only a place to test the depth."""

import numpy as np

from dentpick.cell.arrays import Array, inlined, kernel, summing
from dentpick.perception.algebra import least_squares
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.robust import some, spread
from dentpick.perception.view import flood, local_mean

CONTRAST, FAINT_CONTRAST = 3.7, 2.4  # standard deviations of the brightness
QUIETEST = 2.0  # grey levels
FEWEST_POINTS = 3
MOST_MARKS = 12
LINK, SHADING_CELL = 5.0, 2.0  # in template units
RIDGE = 1e-4


def brightness_at(colors: Array, indices: Array) -> Array:
    return _brightness(colors, indices.ravel()).reshape(indices.shape)


@kernel
def _brightness(colors: Array, indices: Array) -> Array:
    brightness = np.empty(len(indices))
    for k, i in enumerate(indices):
        brightness[k] = (float(colors[i, 0]) + float(colors[i, 1]) + float(colors[i, 2])) / 3
    return brightness


def find_marks(residuals: Residuals, brightness: Array) -> list[Array] | None:
    """Each mark's indices into the residuals; None if the surface is too busy for marks to mean anything."""
    normals = residuals.rays.normals
    usable = np.flatnonzero(residuals.usable)
    sample = some(usable, 600)
    for _ in range(2):
        lighting = _lighting(normals, brightness, sample)
        off = _unlit(normals.take(sample, axis=0), brightness[sample], lighting)
        grain = max(spread(off), QUIETEST)
        sample = sample[np.abs(off) < CONTRAST * grain]
    contrast = _unlit(normals, brightness, lighting)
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


@inlined
def _terms(normals: Array, i: int) -> tuple[float, ...]:
    """Any distant lighting of a matt surface is nearly quadratic in its normal."""
    x, y, z = normals[i, 0], normals[i, 1], normals[i, 2]
    return 1.0, x, y, z, x * x, y * y, x * y, x * z, y * z


@kernel
def _lighting(normals: Array, brightness: Array, sample: Array) -> Array:
    rows = np.empty((10, len(sample)))
    for column, i in enumerate(sample):
        for row, value in enumerate((*_terms(normals, i), brightness[i])):
            rows[row, column] = value
    return least_squares(rows, len(sample), RIDGE)


@summing
def _unlit(normals: Array, brightness: Array, lighting: Array) -> Array:
    left = np.empty(len(normals))
    for i in range(len(normals)):
        terms, lit = _terms(normals, i), 0.0
        for k in range(9):
            lit += lighting[k] * terms[k]
        left[i] = brightness[i] - lit
    return left
