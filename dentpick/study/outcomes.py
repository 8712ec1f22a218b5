"""What the study's records say of each method, as one array for each repeat."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentpick.batches.journal import Record
from dentpick.cell.arrays import Array
from dentpick.study.experiments import figures_of
from dentpick.study.protocol import VALIDATION, Protocol

MILLIMETRES = "grasp_error", "placement_error"


@dataclass(frozen=True)
class Outcomes:
    protocol: Protocol
    thresholds: Mapping[str, float]
    parts: list[Record]  # one for each part in each repeat
    folds: list[Record]
    trials: list[Record]

    @cached_property
    def _pool(self) -> list[Record]:
        rows = (row for row in self.parts if row["part"] >= VALIDATION)
        return sorted(rows, key=lambda row: (row["repeat"], row["part"]))

    @property
    def defective(self) -> Array:
        """For each of the pool's parts."""
        return np.array([row["defective"] for row in self._pool[: self.protocol.pool]])

    @property
    def shapes(self) -> Array:
        return np.array([row["shape"] for row in self._pool[: self.protocol.pool]])

    def figures(self, measure: str) -> Array:
        """Minus infinity for a part that was not found."""
        return figures_of(self._pool, measure).reshape(self.protocol.repeats, -1)

    def flagged(self, detector: str) -> Array:
        """PointNet++ by folds has one repeat."""
        if detector == "pointnet":
            flagged = np.zeros((1, self.protocol.pool), bool)
            for parts, fold in zip(self.fold_parts, self.folds, strict=True):
                flagged[0, parts] = fold["flagged"]
            return flagged
        if detector in self._pool[0]["flagged"]:
            return np.reshape([row["flagged"][detector] for row in self._pool], (self.protocol.repeats, -1))
        measure = "paper" if detector == "retuned" else detector
        return self.figures(measure) > self.thresholds[measure]

    @property
    def fold_parts(self) -> list[Array]:
        return [np.array(fold["parts"], int) - VALIDATION for fold in self.folds]

    def of_trials(self, method: str, measure: str) -> Array:
        """NaN for a trial in which there was nothing to measure."""
        if measure in ("top1", "top3"):
            return (self.of_trials(method, "rank")[:, : self.protocol.commands] <= int(measure[-1])) * 1.0
        values = np.array([trial["methods"][method][measure] for trial in self.trials], float)
        values = values.reshape(self.protocol.repeats, -1)
        if measure == "pad_on_defect":
            values[np.isnan(self.of_trials(method, "grasp_error"))] = np.nan  # nothing was lifted
        if measure == "simulated_time":
            values[self.of_trials(method, "success") == 0] = np.nan
        return values * 1e3 if measure in MILLIMETRES else values

    def failures(self, method: str) -> dict[str, int]:
        causes = (trial["methods"][method]["cause"] for trial in self.trials)
        return dict(Counter(filter(None, causes)).most_common())
