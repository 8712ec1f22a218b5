"""The paper's detector: five cues fused over three radii (equations 5 and 6, with table 5's values)."""

from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.voxels import centroids
from dentpick.perception.defects.baselines import VOXEL, defect_over, judged_whole, strongest_patch
from dentpick.perception.defects.cues import RADII, five_cues, strongest
from dentpick.perception.parts import Part

TEMPERATURE, THRESHOLD = 3.0, 0.45
FEWEST_VOXELS = 20


def judge_by_cues(part: Part, sensor: Array) -> Part:
    voxels, voxel_of = centroids(part.points, VOXEL)
    if len(voxels) < FEWEST_VOXELS:
        return replace(part, reason="too little of it is in view")
    cues = [five_cues(voxels, sensor, radius) for radius in RADII]
    response = np.mean(cues, axis=1).max(axis=0)
    score, defect = softmax_mean(response), None
    if score > THRESHOLD:
        patch = strongest_patch(voxels, response, THRESHOLD)
        defect = replace(
            defect_over(voxels[patch], sensor), cues=strongest([each[:, patch] for each in cues])
        )
    return judged_whole(part, score, defect, response[voxel_of])


def softmax_mean(response: Array) -> float:
    return float(np.average(response, weights=np.exp(TEMPERATURE * response)))
