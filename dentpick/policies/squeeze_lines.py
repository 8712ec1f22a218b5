"""The lines along which a box, cylinder or cone can be squeezed."""

import itertools
import math

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX, CONE, CYLINDER
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply

Squeezes = tuple[Array, Array]  # centres and closing directions
ROUND_HEADINGS = np.linspace(0, math.pi, 12, endpoint=False)
STEEPEST_CLOSING = 0.6
RAISED = 0.005
# Where along its axis a round part is squeezed, in lengths from its middle.
STANDING = {CYLINDER: (-0.15, 0.0, 0.15, 0.3), CONE: (-0.1, 0.0, 0.1, 0.2)}
LYING = {CYLINDER: (-0.24, -0.16, -0.08, 0.0, 0.08, 0.16, 0.24), CONE: (-0.36, -0.3, -0.22, -0.12, 0.0)}


def squeeze_lines(solid: Solid) -> Squeezes:
    """From the solid's symmetries."""
    if solid.form == BOX:
        shares = np.array(list(itertools.product((-0.3, -0.15, 0.0, 0.15, 0.3), repeat=2)))
        centers = np.concatenate([np.insert(shares, axis, 0, axis=1) for axis in range(3)]) * solid.size
        closings = np.repeat(np.eye(3), len(shares), axis=0)
    else:
        up = solid.pose[2, :2]
        lies = math.hypot(*up) > 0.3
        heights = np.array((LYING if lies else STANDING)[solid.form]) * solid.size[2]
        if solid.form == CYLINDER:
            heights *= math.copysign(1, solid.pose[2, 2])
        headings = ROUND_HEADINGS + (math.atan2(up[1], up[0]) if lies else 0)  # so that one is level
        around = np.column_stack([np.cos(headings), np.sin(headings), 0 * headings])
        centers, closings = np.repeat(heights, len(around))[:, None] * Z, np.tile(around, (len(heights), 1))
        if lies and solid.form == CONE:  # its axis runs so low that the fingertips may need the room
            centers = np.vstack([centers, centers + RAISED * solid.pose[2, :3]])
            closings = np.vstack([closings, closings])
        if solid.form == CYLINDER:  # end to end, if it lies
            centers, closings = np.vstack([centers, 0 * Z]), np.vstack([closings, Z])
    closings = closings @ solid.pose[:3, :3].T
    level = np.abs(closings[:, 2]) < STEEPEST_CLOSING
    return apply(solid.pose, centers[level]), closings[level]
