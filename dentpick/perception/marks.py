"""Where a part's brightness departs from its shading. A mark is only a place to test the depth."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.perception.residuals import Residuals
from dentpick.perception.robust import spaced, spread
from dentpick.perception.view import flood

CONTRAST = 4.5  # standard deviations of the brightness
QUIETEST = 2.0  # grey levels
FEWEST_POINTS = 3
MOST_MARKS = 12  # on a surface busier than this, colour points to nothing
LINK = 0.003


def find_marks(residuals: Residuals, colors: Array) -> list[Array]:
    """Each mark's indices into the residuals."""
    brightness = colors[residuals.indices] @ np.full(3, 1 / 3)
    x, y, z = residuals.rays.normals.T
    # Any distant lighting of a matt surface is nearly quadratic in its normal.
    terms = np.array([np.ones_like(x), x, y, z, x * x, y * y, x * y, x * z, y * z])
    usable = np.flatnonzero(residuals.usable)
    sample = usable[spaced(len(usable), 1200)]
    for _ in range(2):
        basis = terms[:, sample]
        contrast = brightness - np.linalg.solve(basis @ basis.T + 1e-4 * np.eye(9), basis @ brightness[sample]) @ terms
        limit = CONTRAST * max(spread(contrast[sample]), QUIETEST)
        sample = sample[np.abs(contrast[sample]) < limit]
    marked = residuals.usable & (np.abs(contrast) > limit)
    marks = []
    for _ in range(8 * MOST_MARKS):
        if not marked.any():
            return marks if len(marks) <= MOST_MARKS else []
        reached = flood(residuals.buckets, np.array([marked.argmax()]), max(LINK, 2 * residuals.pitch), marked)
        members = reached[marked[reached]]
        marked[members] = False
        if len(members) >= FEWEST_POINTS:
            marks.append(members)
    return []
