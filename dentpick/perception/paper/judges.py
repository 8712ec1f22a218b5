"""The paper's simple detectors. Each takes one measure of a whole part, and holds it against a threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import ConvexHull

from dentpick.cell.arrays import Array
from dentpick.cell.voxels import centroids
from dentpick.perception.defects.baselines import VOXEL, defect_over, judged_whole, strongest_patch
from dentpick.perception.defects.cues import NAMES, RADII, five_cues, raw_cues
from dentpick.perception.defects.multicue import softmax_mean
from dentpick.perception.parts import Part
from dentpick.perception.view import flatten, point_pitch

Measure = Callable[[Part, Array, Array], tuple[float, Array]]
"""From a part, its voxels and the sensor's position: one figure, and each voxel's response, from 0 to 1."""


def _greatest(cue: str, part: Part, voxels: Array, sensor: Array) -> tuple[float, Array]:
    """Some point passes a threshold exactly if this does."""
    values = raw_cues(voxels, sensor, RADII[1])[NAMES.index(cue)]
    return float(values.max()), values / values.max()


def _single_cue(part: Part, voxels: Array, sensor: Array) -> tuple[float, Array]:
    response = np.max([five_cues(voxels, sensor, radius)[0] for radius in RADII], axis=0)
    return softmax_mean(response), response


def _mean_fusion(part: Part, voxels: Array, sensor: Array) -> tuple[float, Array]:
    response = five_cues(voxels, sensor, RADII[1]).mean(axis=0)
    return float(response.mean()), response


def _box_irregularity(part: Part, voxels: Array, sensor: Array) -> tuple[float, Array]:
    """The share of its bounding box that its hull leaves empty."""
    box = np.ptp(voxels @ part.solid.pose[:3, :3], axis=0).prod()
    return float(1 - ConvexHull(voxels, qhull_options="QJ").volume / box), np.zeros(len(voxels))


def _mask_irregularity(part: Part, voxels: Array, sensor: Array) -> tuple[float, Array]:
    """The share of its hull in the picture that its pixels leave empty."""
    flat = flatten(part.points, sensor, part.center)
    filled = len(flat) * point_pitch(flat) ** 2 / ConvexHull(flat).volume
    return float(max(1 - filled, 0.0)), np.zeros(len(voxels))


MEASURES: dict[str, Measure] = {
    **{cue: partial(_greatest, cue) for cue in NAMES[:3]},
    "single_cue": _single_cue,
    "mean_fusion": _mean_fusion,
    "box": _box_irregularity,
    "mask": _mask_irregularity,
}


def measured(name: str, part: Part, sensor: Array) -> tuple[float, Array]:
    """The figure, and a response for each of the part's points."""
    voxels, voxel_of = centroids(part.points, VOXEL)
    figure, response = MEASURES[name](part, voxels, sensor)
    return figure, response[voxel_of]


@dataclass(frozen=True)
class Threshold:
    measure: str
    threshold: float

    def __call__(self, part: Part, sensor: Array) -> Part:
        """Its score is a half at the threshold."""
        figure, response = measured(self.measure, part, sensor)
        patch = part.points[strongest_patch(part.points, response, -1.0)]
        defect = defect_over(patch, sensor) if figure > self.threshold else None
        return judged_whole(part, figure / (figure + self.threshold + 1e-12), defect, response)
