"""A dent at a part's foot reaches down to the table, so its floor is not among the points above the table."""

from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import Z, apply, invert, unit
from dentpick.perception.parts import Part
from dentpick.perception.table import LOWEST_RISE, Table
from dentpick.perception.view import rays_near

OVERHANG = 0.0003  # a fit may stand this far outside the true foot
LOW = 3 * LOWEST_RISE
FEWEST_POINTS = 3
LEVEL = 0.9  # the upward share of a top face's normal


def with_sunken_points(part: Part, table: Table) -> Part:
    """The part, with the points at table height that lie where its solid should be."""
    solid, scan, (x, y, _) = part.solid, table.scan, part.center
    floor, noise = table.height_at(x, y), table.noise_at(x, y)
    margin = OVERHANG + 3 * noise

    def is_inside(points: Array) -> Array:
        """Raised first, or the underside would be the nearest surface."""
        return solid.distance(points + 2 * margin * Z) < -margin

    # The search takes a pass over the scan, so only a hollow that comes down this far starts it.
    foot = part.points.compress(part.points[:, 2] < floor + LOW, axis=0)
    hollow = foot[is_inside(foot)]
    if not len(hollow):
        return part
    center = apply(invert(table.T_table_scan), hollow.mean(axis=0))
    near = rays_near(scan.points, scan.origin, center, float(np.linalg.norm(solid.size)) / 2)
    points = apply(table.T_table_scan, scan.points.take(near, axis=0))
    sunken = np.flatnonzero((points[:, 2] < floor + table.least_rise_at(x, y)) & is_inside(points))
    # The table also shows beneath an overhang, but not through the solid.
    eyes = np.tile(table.sensor, (len(sunken), 1))
    ranges = np.linalg.norm(points[sunken] - eyes, axis=1)
    rays = unit(points[sunken] - eyes)
    runs = np.minimum(solid.trace(eyes, rays, ranges.max(initial=0)), ranges)
    # What shows through the top is the table under a drilled hole.
    from_above = solid.distance_and_normal(eyes + runs[:, None] * rays)[1][:, 2] > LEVEL
    sunken = sunken[(runs < ranges - margin) & ~from_above]
    sunken = sunken[~np.isin(near[sunken], part.indices)]
    if len(sunken) < FEWEST_POINTS:
        return part
    return replace(
        part,
        indices=np.append(part.indices, near[sunken]),
        points=np.concatenate([part.points, points[sunken]]),
        defect_map=np.append(part.defect_map, np.zeros(len(sunken))),
    )
