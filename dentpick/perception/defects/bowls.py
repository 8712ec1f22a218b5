"""A round dent's depth from the shape of its walls, since few points land on its bottom and often none can.

The bowl is depth × (1 - (r / radius)^a)^b: a cone for a = 1, a dome for 2, a pan for more; b softens its lip.
"""

import math
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.transforms import frame_with_z
from dentpick.perception.algebra import gaps_between, solved
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.robust import median, middle, some

BOTTOM_POINTS, WALL_POINTS, LIP_POINTS = 50, 90, 20
OUT_OF_ROUND = 0.005  # in radii
# Centre, then the logarithms of radius, depth, a and b. The usual bowl counts where the points say little.
USUAL = np.array([0.0, 0.0, 0.0, -0.4, 0.7, 0.2])
VARIETY = np.array([0.12, 0.12, 0.12, 0.25, 0.9, 0.5])
NEARLY_A_CONE, NOT_A = 0.45, np.arange(6) != 4
MIDDLE = 0.25  # in radii
ADRIFT = 2.5  # times the usual gap between points
STEPS = 14


class Bowl(NamedTuple):
    depth: float
    shows_middle: bool
    misfit: float  # how far the points lie from it, in their expected error


def fit_bowl(residuals: Residuals, members: Array, seen_depth: float) -> Bowl | None:
    """None if too few points lie in it."""
    around = residuals.around(members, 2 * residuals.pitch)
    ranked = members[np.argsort(-residuals.depths[members])]
    bottom, walls, lip = ranked[:BOTTOM_POINTS], ranked[BOTTOM_POINTS:], around[len(members) :]
    near = np.concatenate([bottom, some(walls, WALL_POINTS), some(lip, LIP_POINTS)])
    feet, entries, depths, noise = _unwrapped(residuals, near, ranked[0])
    inside = depths > np.maximum(0.05 * seen_depth, 3 * noise)
    if inside.sum() < 6:
        return None
    mouth = entries[inside]  # the rays fill it evenly, wherever they land
    kept = ~inside
    kept[inside] = _keep_together(np.column_stack([feet, depths])[inside])
    (u, v), depths, noise, inside = (
        (feet[kept] - middle(mouth)).T,
        depths[kept],
        noise[kept],
        inside[kept],
    )
    radius = math.sqrt(2 * mouth.var(axis=0).sum()) + residuals.pitch / 4
    start = np.array([0, 0, 0, math.log(seen_depth / radius), 0.7, 0.2])
    scaled = u / radius, v / radius, depths / radius, noise / radius
    bowl, misfit = _fit(*scaled, start, USUAL, VARIETY)
    from_middle = np.hypot(u / radius - bowl[0], v / radius - bowl[1])[inside] / math.exp(bowl[2])
    shows_middle = bool((from_middle < MIDDLE).sum() >= 2)
    # No point lands on the very tip, so a free exponent makes it dance with the noise.
    if bowl[4] < NEARLY_A_CONE and shows_middle:
        cone, cone_misfit = _fit(*scaled, bowl, USUAL * NOT_A, np.where(NOT_A, VARIETY, 1e-3))
        if (cone_misfit**2 - misfit**2) * len(u) < 18 * misfit**2:  # three sigmas, as noise is shared
            bowl = cone
    return Bowl(math.exp(bowl[3]) * radius, shows_middle, misfit)


def _keep_together(points: Array) -> Array:
    """A pixel that straddles the near lip lands in mid-air, where it would pass for the floor."""
    gaps = np.partition(gaps_between(points), 2)[:, 2]
    return np.asarray(gaps <= ADRIFT * median(gaps))


def _unwrapped(residuals: Residuals, near: Array, deepest: int) -> tuple[Array, ...]:
    """Where on the sound face each point lies and its ray entered; how far beneath it lies; its noise."""
    rays = residuals.rays
    near = near[rays.normals[near] @ rays.normals[deepest] > 0.6]
    points, entries, normals = residuals.points[near], rays.entries[near], rays.normals[near]
    offsets, normal = entries - middle(entries), middle(normals)
    # A ray lands some way from where it entered, and on a curved face the normal turns meanwhile.
    turning = np.linalg.solve(offsets.T @ offsets + residuals.pitch**2 * np.eye(3), offsets.T @ normals)
    overhead = normals + (points - entries) @ turning
    depths = np.where(
        rays.hit[near], ((entries - points) * (normals + overhead)).sum(axis=1) / 2, rays.depths[near]
    )
    chart = frame_with_z(normal)[:, :2]
    return (points + depths[:, None] * overhead) @ chart, entries @ chart, depths, residuals.noise[near]


@kernel
def _fit(
    u: Array, v: Array, depths: Array, noise: Array, bowl: Array, usual: Array, variety: Array
) -> tuple[Array, float]:
    """Damped Gauss-Newton, with less say for points far off the bowl."""
    slopes, gram, pull, bowl, misfit = np.empty(6), np.empty((6, 6)), np.empty(6), bowl.copy(), 0.0
    for step in range(STEPS):
        radius, depth, a, b = math.exp(bowl[2]), math.exp(bowl[3]), math.exp(bowl[4]), math.exp(bowl[5])
        gram[:], misfit = 0.0, 0.0
        for j in range(6):
            gram[j, j], pull[j] = 1 / variety[j] ** 2, (usual[j] - bowl[j]) / variety[j] ** 2
        pull[3] += bowl[2] / variety[3] ** 2  # the usual depth goes with the radius
        slack = OUT_OF_ROUND + 0.15 * 0.55**step
        for i in range(len(u)):
            x, y = u[i] - bowl[0], v[i] - bowl[1]
            squared = x * x + y * y + 1e-4
            log_share = 0.5 * math.log(squared) - bowl[2]
            power, height, steepness = math.exp(a * min(log_share, 0.0)), 0.0, 0.0
            slopes[:] = 0.0
            if power < 0.999:
                log_left = math.log(1 - power)
                height = depth * math.exp(b * log_left)
                fall = height * a * b * power / max(1 - power, 0.05)  # against the logarithm of r
                slopes[0], slopes[1], slopes[2], slopes[3] = (
                    fall * x / squared,
                    fall * y / squared,
                    fall,
                    height,
                )
                slopes[4], slopes[5] = -fall * log_share, height * b * log_left
                steepness = fall * fall / squared
            variance = noise[i] ** 2 * (1 + 0.3 * steepness) + (slack * radius) ** 2 * (1 + steepness)
            error = depths[i] - height
            weight = 1 / (variance + error * error / 9)
            misfit += min(error * error / variance, 25.0) / len(u)
            for j in range(6):
                pull[j] += weight * error * slopes[j]
                for k in range(j, 6):
                    gram[j, k] += weight * slopes[j] * slopes[k]
        move = solved(gram, pull)
        largest = 1e-9
        for change in move:
            largest = max(largest, abs(change))
        for j in range(6):
            bowl[j] += move[j] * min(0.8, 0.4 / largest)
        bowl[4] = max(bowl[4], 0.0)  # nothing is sharper than a cone
    return bowl, math.sqrt(misfit)
