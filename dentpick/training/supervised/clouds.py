"""Training PointNet++: labelled scans as clouds of single parts, and its losses."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.transforms import Z, rotation
from dentpick.cell.weights import best_device
from dentpick.datasets.labelled import read_labelled
from dentpick.perception.inspection import inspect
from dentpick.perception.pointnet.grouping import Cloud, cloud_of
from dentpick.perception.pointnet.judgement import FEWEST_POINTS
from dentpick.perception.pointnet.network import PointNet
from dentpick.training.supervised.cache import cached, stamps
from dentpick.training.supervised.loop import Losses
from dentpick.training.supervised.trunk_losses import weighted_mean

DAMAGE_WEIGHT = 5.0  # a defect has a fiftieth of its part's points


class Clouds:
    def __init__(self, files: list[Path], cell: Cell, cache: Path) -> None:
        """The parts are cut out by the stack, as they will be when the network is used."""
        key = stamps(files), cell.model_dump_json()
        self._records = cached(cache, "scans", key, files, lambda few: _parts_in(few, cell), 16)
        self._by_class = [np.flatnonzero(self._records["is_defective"] == each) for each in (False, True)]
        if not all(map(len, self._by_class)):
            raise InputError("PointNet++ needs both sound and defective parts to train on")

    def draw(self, rng: np.random.Generator, count: int) -> list[Tensor]:
        """Equally many of each class, each turned about the line of sight, and half of them mirrored."""
        records = self._records[np.concatenate([rng.choice(each, count // 2) for each in self._by_class])]
        turns = rotation(Z, rng.uniform(0, 2 * np.pi, len(records))).astype(np.float32)
        turns[::2, 0] *= -1
        for name in "points", "normals":
            records[name] = records[name] @ turns
        return [torch.from_numpy(records[name].copy()).to(best_device()) for name in records.dtype.names]


def pointnet_losses(network: PointNet, batch: list[Tensor]) -> Losses:
    *cloud, is_defective, damage = batch
    verdicts, places = network(*cloud)
    wrong = binary_cross_entropy_with_logits(
        places, damage.nan_to_num(), reduction="none", pos_weight=places.new_tensor(DAMAGE_WEIGHT)
    )
    return {
        "verdict": binary_cross_entropy_with_logits(verdicts, is_defective.float()),
        "place": 5 * weighted_mean(wrong, damage.isfinite()),
    }


def _parts_in(files: Sequence[Path], cell: Cell) -> dict[str, Array]:
    rows = []
    for labelled in map(read_labelled, files):
        inspection = inspect(labelled.scan, cell.replace(inspection={"detector": "residual"}))
        for part in (part for part in inspection.parts if len(part.points) >= FEWEST_POINTS):
            cloud, chosen = cloud_of(part.points, inspection.scan.origin)
            is_defective = int(np.bincount(labelled.parts[part.indices]).argmax()) in labelled.defective
            damage = np.full(len(cloud.fine), np.nan if is_defective else 0.0, np.float32)
            if labelled.damage is not None:  # a centre is damaged if two of its nearest points are
                damage[:] = labelled.damage[part.indices[chosen]][cloud.fine[:, :8]].sum(axis=1) >= 2
            rows.append((*cloud, is_defective, damage))
    names = *Cloud._fields, "is_defective", "damage"
    return {name: np.array(values) for name, values in zip(names, zip(*rows, strict=True), strict=False)}
