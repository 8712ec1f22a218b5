"""Where a finding's rays entered the surface, along and beside a gently bent course."""

import math
from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.transforms import frame_with_z
from dentpick.perception.algebra import least_squares, principal_axis
from dentpick.perception.defects.residuals import Residuals

WIDEST_SCRATCH = 0.0045
SLANTED = 0.25  # cosine of incidence below which entries are too uncertain to give a shape
STRAY = 2.0  # in median offsets from the course
GROOVE_SHARE = 0.7  # of all the depth found, for the rest to be strays
FEWEST_FOR_A_COURSE = 6
EIGHTHS = (np.arange(8)[:, None] - 3.5) / 8  # their middles, along a course
CENTIMETRE = 0.01  # a length that keeps a parabola's terms alike in size


@dataclass(frozen=True, eq=False)
class Outline:
    members: Array  # indices into the residuals
    weights: Array
    center: Array
    middle: Array  # of the course
    bend: Array  # the course's parabola
    off_course: Array  # each member's distance from it
    length: float  # as a strip
    width: float
    breadth: float  # as a disc, across its long axis
    facing: float

    @property
    def arc(self) -> float:
        slopes = 2 * self.length * EIGHTHS * self.bend[0] + self.bend[1]
        return self.length * float(np.sqrt(1 + (slopes**2).sum(axis=1)).mean())

    @property
    def diameter(self) -> float:
        """As a disc, along its long axis."""
        return 4 * self.length / math.sqrt(12)


def outline_of(residuals: Residuals, members: Array) -> Outline:
    """Less any glints and flying pixels off to one side, which would make a groove seem as wide as a dent."""
    whole = core = _fitted(residuals, members)
    if whole.facing < SLANTED or whole.width < 0.8 * WIDEST_SCRATCH or whole.length < 2 * WIDEST_SCRATCH:
        return whole
    for _ in range(3):
        order = np.argsort(core.off_course)
        usual = core.off_course[order[core.weights[order].cumsum().searchsorted(0.5)]]
        kept = core.off_course < max(STRAY * usual, WIDEST_SCRATCH / 2)
        if kept.all() or kept.sum() < FEWEST_FOR_A_COURSE:
            break
        if _volume(residuals, core.members[kept]) < GROOVE_SHARE * _volume(residuals, members):
            return whole
        core = _fitted(residuals, core.members[kept])
    return core if core.width < WIDEST_SCRATCH < core.length / 2 else whole


def _volume(residuals: Residuals, members: Array) -> float:
    return float(np.maximum(residuals.depths[members], 0).sum())


def _fitted(residuals: Residuals, members: Array) -> Outline:
    weights = np.minimum(np.maximum(residuals.sigmas[members], 1e-3), 4)
    weights /= weights.sum()
    points = residuals.rays.entries.take(members, axis=0)
    offsets = points - (center := weights @ points)
    axes = frame_with_z(principal_axis((offsets.T * weights) @ offsets))
    local = offsets @ axes
    bend, off_course = _parabola(local, weights)
    x, y, along = (weights @ local**2).tolist()
    # An evenly filled strip is √12 standard deviations long; a disc is 4 across.
    return Outline(
        members,
        weights,
        center,
        center + axes[:, :2] @ bend[2],
        bend,
        off_course,
        length=math.sqrt(12 * along),
        width=math.sqrt(13 * weights @ off_course**2),
        breadth=4 * math.sqrt(x + y),
        facing=max(float(weights @ residuals.rays.facing[members]), 0.04),
    )


@kernel
def _parabola(local: Array, weights: Array) -> tuple[Array, Array]:
    """Its coefficients for x and y, that of z² first, and each point's distance from it."""
    along = local[:, 2]
    rows, bend, off_course = np.empty((4, len(along))), np.empty((3, 2)), np.zeros(len(along))
    for way in range(2):
        for i, weight in enumerate(weights):
            t, root = along[i] / CENTIMETRE, math.sqrt(weight)
            rows[0, i], rows[1, i], rows[2, i], rows[3, i] = (
                root * t * t,
                root * t,
                root,
                root * local[i, way],
            )
        a, b, c = least_squares(rows, len(along), 1e-12)
        bend[0, way], bend[1, way], bend[2, way] = a / CENTIMETRE**2, b / CENTIMETRE, c
        for i, t in enumerate(along):
            off_course[i] = math.hypot(
                off_course[i], local[i, way] - (bend[0, way] * t + bend[1, way]) * t - c
            )
    return bend, off_course
