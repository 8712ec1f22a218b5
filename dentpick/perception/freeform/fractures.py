"""Cracks and broken patches on a lone surface: long rough zones that, unlike an edge, wander."""

from dataclasses import dataclass, replace
from typing import Final

import numpy as np
import scipy

from dentpick.cell.arrays import Array
from dentpick.cell.config import InspectionConfig
from dentpick.perception.freeform.courses import length_of, raggedness, wander
from dentpick.perception.freeform.roughness import POINTS_A_WINDOW, WINDOW, Windows
from dentpick.perception.parts import Defect, Part
from dentpick.perception.robust import some
from dentpick.perception.separation.clusters import components

FEWEST_POINTS, MOST_POINTS = 2000, 150_000
ROUGH, ROUGH_IF_MOTTLED, PLAINLY_ROUGH, MOTTLED = 1.5, 1.25, 2.0, 3.0
MOST_ROUGH = 0.4  # of the surface; beyond this, roughness is its finish
SHORTEST, SHORTEST_CRACK, WIDEST_CRACK, FRINGE = 8, 20, 3, 2  # in window radii
COHERENT = 0.15  # a patch of louder noise stays below this
EVEN = 0.07  # the share by which relief changes along a zone
WANDERING, PLAINLY_WANDERING = 0.06, 0.08  # in window radii


@dataclass(frozen=True, eq=False)
class Fracture:
    defect: Defect
    outline: Array  # which windows it covers
    is_crack: bool  # long, narrow, sunken and plainly wandering


def with_fractures(part: Part, sensor: Array, colors: Array | None, limits: InspectionConfig) -> Part:
    """A crack rejects the part. Other fractures count once it is rejected, and until then leave it unsure."""
    sample = some(np.arange(len(part.points)), MOST_POINTS)
    sample = sample[np.sort(np.unique(part.points[sample], axis=0, return_index=True)[1])]
    if len(sample) < FEWEST_POINTS:
        return part
    windows = Windows.of(part.points[sample], None if colors is None else colors[part.indices[sample]])
    known = _within(windows.centers, part.points[part.defect_map >= 0.5], FRINGE * windows.radius)
    tried = [_fracture(windows, zone, sensor) for zone in _zones(windows) if known[zone].mean() < 0.7]
    found = [each for each in tried if each and each.defect.depth >= limits.reject_scratch_depth]
    if not found:
        return part
    if not part.defects and not any(each.is_crack for each in found):
        reason = "a rough stretch may be designed or may be broken: only a reference can tell"
        return replace(part, verdict="unsure", reason=part.reason or reason)
    tree, broken = scipy.spatial.KDTree(windows.centers), np.any([each.outline for each in found], axis=0)
    heat = (broken * (1 - 0.5 / np.maximum(windows.roughness, 1)))[tree.query(part.points)[1]]
    apart = [defect for defect in part.defects if not broken[tree.query(defect.center)[1]]]
    return replace(
        part,
        verdict="defective",
        reason="",
        score=max(part.score, float(heat.max())),
        defects=(*(each.defect for each in found), *apart),
        defect_map=np.maximum(part.defect_map, heat),
    )


def _zones(windows: Windows) -> list[Array]:
    """Colour lowers the bar that roughness must clear, but makes no zone alone."""
    bar = np.where(windows.mottling > MOTTLED, ROUGH_IF_MOTTLED, ROUGH)
    rough = np.flatnonzero(windows.roughness > bar)
    if not SHORTEST <= len(rough) < MOST_ROUGH * len(bar):
        return []
    pairs = scipy.spatial.KDTree(windows.centers[rough]).query_pairs(
        FRINGE * windows.radius, output_type="ndarray"
    )
    numbers = components(len(rough), *pairs.T) - 1
    seeded = np.bincount(numbers, windows.roughness[rough] > PLAINLY_ROUGH) >= SHORTEST
    return [
        zone
        for zone in (rough[numbers == number] for number in np.flatnonzero(seeded))
        if length_of(windows.centers[zone]) > SHORTEST * windows.radius
        and windows.coherence[zone].mean() > COHERENT
    ]


def _fracture(windows: Windows, zone: Array, sensor: Array) -> Fracture | None:
    """None if it is as regular as a designed edge."""
    centers, radius = windows.centers[zone], windows.radius
    points = windows.points[np.unique(windows.members[zone, : WINDOW // 2])]
    depths = _below(points, windows.centers[windows.roughness < ROUGH_IF_MOTTLED], sensor)
    height, depth = np.percentile(depths, [3, 97]) * (-1, 1)
    wanders = wander(points, depths if depth > height else -depths, radius)
    if wanders < WANDERING or raggedness(windows, zone) < EVEN:
        return None
    length = length_of(centers)
    width = len(zone) * POINTS_A_WINDOW / WINDOW * np.pi * radius**2 / length
    outline = (windows.mottling > MOTTLED) & _within(windows.centers, centers, FRINGE * radius)
    outline[zone] = True
    is_groove = bool(depth > 2 * height and width < WIDEST_CRACK * radius)
    center = centers[np.linalg.norm(centers - centers.mean(axis=0), axis=1).argmin()]
    kind: Final = "scratch" if is_groove else "other"
    defect = Defect(kind, center, max(depth, height), length, width, centers, raised=bool(height > depth))
    return Fracture(
        defect, outline, is_groove and length > SHORTEST_CRACK * radius and wanders > PLAINLY_WANDERING
    )


def _below(points: Array, sound: Array, sensor: Array) -> Array:
    """How far each point lies beneath a plane through the nearest sound surface."""
    around = sound[scipy.spatial.KDTree(sound).query(points, WINDOW)[1]]
    middles = around.mean(axis=1)
    offsets = around - middles[:, None]
    normals = np.linalg.eigh(offsets.swapaxes(1, 2) @ offsets)[1][..., 0]
    return np.asarray(np.vecdot(middles - points, normals) * np.sign(np.vecdot(sensor - points, normals)))


def _within(points: Array, others: Array, reach: float) -> Array:
    return np.asarray(scipy.spatial.KDTree(others).query(points, distance_upper_bound=reach)[0] < reach)
