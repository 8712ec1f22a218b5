"""How irregularly a long feature runs. What was designed keeps its section, and follows a line or an arc."""

import numpy as np
import scipy

from dentpick.cell.arrays import Array
from dentpick.perception.freeform.roughness import WINDOW, Windows
from dentpick.perception.robust import median, some

STRETCH = 5  # to either side, in window radii
PLACES = 200


def raggedness(windows: Windows, zone: Array) -> float:
    """The share by which the highest relief around one place differs from that a few windows along."""
    places = some(zone, PLACES)
    crests = np.log(windows.relief[windows.neighbours[windows.neighbours[places]]].mean(axis=2).max(axis=1))
    gaps = scipy.spatial.distance.cdist(windows.centers[places], windows.centers[places]) / windows.radius
    return median(np.abs(crests[:, None] - crests)[np.abs(gaps - STRETCH) < STRETCH / 2])


def wander(points: Array, depths: Array, radius: float) -> float:
    """How far the line of the deepest points strays from a parabola, as a rule, in window radii."""
    deepest = depths[scipy.spatial.KDTree(points).query(points, min(WINDOW, len(points)))[1]].max(axis=1)
    floor = points[depths > np.maximum(0.5 * deepest, 0.25 * np.percentile(depths, 97))]
    tree = scipy.spatial.KDTree(floor)
    line = np.array([floor[near].mean(axis=0) for near in tree.query_ball_point(floor, 1.5 * radius)])
    stretches = tree.query_ball_point(some(floor, PLACES), STRETCH * radius)
    return median(np.array([_off_parabola(line[near] / radius) for near in stretches]))


def length_of(points: Array) -> float:
    return float(np.ptp(_on_own_axes(points)[:, 2]))


def _off_parabola(line: Array) -> float:
    local = _on_own_axes(line)
    terms = np.vander(local[:, 2], 3)
    return median(np.abs(local[:, 1] - terms @ np.linalg.lstsq(terms, local[:, 1])[0]))


def _on_own_axes(points: Array) -> Array:
    offsets = points - points.mean(axis=0)
    return np.asarray(offsets @ np.linalg.eigh(offsets.T @ offsets)[1])
