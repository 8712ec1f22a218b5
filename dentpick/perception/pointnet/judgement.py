"""A part's verdict from the trained network."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import torch
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.shipped import weights_path
from dentpick.cell.weights import best_device, load_network
from dentpick.perception.defects.baselines import defect_over, judged_whole, strongest_patch
from dentpick.perception.parts import Part
from dentpick.perception.pointnet.grouping import cloud_of
from dentpick.perception.pointnet.network import PointNet

THRESHOLD, FEWEST_POINTS = 0.5, 100


def judge_by_pointnet(part: Part, sensor: Array, weights: Path | None) -> Part:
    """With no `weights`, those that come with dentpick."""
    if len(part.points) < FEWEST_POINTS:
        return replace(part, reason="too little of it is in view")
    cloud, chosen = cloud_of(part.points, sensor)
    path = weights or weights_path("pointnet")
    logits = _network(path, path.stat().st_mtime_ns)(
        *(torch.from_numpy(each)[None].to(best_device()) for each in cloud)
    )
    score, heat = (each[0].double().sigmoid().cpu().numpy() for each in logits)
    centers, defect = part.points[chosen[: len(heat)]], None
    # The verdict is the classifier's. So the map is scaled to show a defect if, and only if, that finds one.
    heat *= (1.0 if score > THRESHOLD else min(heat.max(), 0.98 * THRESHOLD)) / heat.max()
    heat = heat[KDTree(centers).query(part.points)[1]]
    if score > THRESHOLD:
        defect = defect_over(part.points[strongest_patch(part.points, heat, THRESHOLD)], sensor)
    return judged_whole(part, float(score), defect, heat)


@lru_cache(maxsize=2)
def _network(path: Path, _modified: int) -> PointNet:
    return load_network(path, "pointnet", PointNet)
