"""Scoring a defect detector, ours or a user's, on labelled scans."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from dentpick.batches.folder import claimed, json_file
from dentpick.batches.functions import source_digest
from dentpick.batches.journal import Item, Journal, Record
from dentpick.batches.resuming import complete
from dentpick.batches.workers import Workers
from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.datasets.labelled import LabelledScan, labelled_files, read_labelled
from dentpick.evaluation.measures import auroc, f1, interval, mean
from dentpick.evaluation.user_policy import checked_function
from dentpick.perception.inspection import inspect

THRESHOLD = 0.5
SCANS_PER_WORKER = 20  # fewer do not repay starting a process
Verdicts = dict[int, tuple[float, str]]  # a score and a verdict, by the true part's number


@dataclass(frozen=True)
class Detector:
    cell: Cell
    function: str | None = None  # a user's `module:function`, in place of the cell's detector
    units: str | None = None

    def judge(self, labelled: LabelledScan) -> tuple[Array, Verdicts]:
        """A score for each point, and the verdicts. The labels only say which part a finding lies on."""
        if self.function:
            heat = self._call(self.function, labelled)
            scores = {number: float(heat[labelled.parts == number].max()) for number in _numbers(labelled)}
            return heat, {n: (s, "defective" if s >= THRESHOLD else "clean") for n, s in scores.items()}
        inspection, verdicts = inspect(labelled.scan, self.cell), Verdicts()
        worst_last = sorted(
            inspection.parts, key=lambda part: (bool(part.defects), part.verdict != "clean", part.score)
        )
        for part in worst_last:
            verdicts[int(np.bincount(labelled.parts[part.indices]).argmax())] = part.score, part.verdict
        return inspection.defect_map, verdicts

    def _call(self, name: str, labelled: LabelledScan) -> Array:
        heat, count = np.ravel(checked_function(name, ("scan",), hint="")(labelled.scan)), len(labelled.parts)
        if heat.shape != (count,) or heat.dtype.kind not in "bfiu":
            raise InputError(f"{name} must return one number for each of a scan's {count} points")
        return np.nan_to_num(heat.astype(float))


def score_folder(scans: Path, detector: Detector, out: Path, provenance: Record, workers: Workers) -> Record:
    files = labelled_files(scans)
    listing = [(str(path.relative_to(scans)), path.stat().st_size) for path in files]
    settings = {
        "detector": detector.function or detector.cell.inspection.detector,
        "detector_source": detector.function and source_digest(detector.function),
        "set_of_scans": hashlib.sha256(repr(listing).encode()).hexdigest(),
        "units": detector.units,
    } | provenance
    with claimed(out, {"command": "score"} | settings) as folder:
        journal = Journal(folder, "scans.jsonl")
        task = partial(_score_scan, detector, scans, tuple(name for name, _ in listing))
        complete(journal, task, len(files), workers, "scans", SCANS_PER_WORKER)
        summary = _summarise(list(journal)) | settings
        folder.write({"summary.json": json_file(summary)})
    return summary


def _numbers(labelled: LabelledScan) -> list[int]:
    return [int(number) for number in np.flatnonzero(np.bincount(labelled.parts)) if number]


def _score_scan(detector: Detector, folder: Path, names: tuple[str, ...], index: int) -> Item:
    labelled = read_labelled(folder / names[index], detector.units)
    try:
        heat, verdicts = detector.judge(labelled)
    except InputError as error:
        raise InputError(f"{folder / names[index]}: {error}") from error
    parts = [
        {"defective": number in labelled.defective}
        | dict(zip(("score", "verdict"), verdicts.get(number, (THRESHOLD, "unsure")), strict=True))
        for number in _numbers(labelled)
    ]
    record: Record = {"scan": names[index], "parts": parts, "point_auroc": None, "point_f1": None}
    if labelled.damage is not None:
        judged = (labelled.parts > 0) & np.isfinite(labelled.scan.points[:, 2])
        heat, damage = heat[judged], labelled.damage[judged]
        if damage.any():
            record |= {"point_auroc": auroc(heat, damage), "point_f1": f1(heat >= THRESHOLD, damage)}
    return Item(record, {})


def _summarise(records: list[Record]) -> Record:
    parts = [part for record in records for part in record["parts"]]
    truth, scores, verdicts = (
        np.array([part[name] for part in parts]) for name in ("defective", "score", "verdict")
    )
    flagged = verdicts == "defective"
    outcomes = {
        "precision": truth[flagged].tolist(),
        "recall": flagged[truth].tolist(),
        "escape_rate": (verdicts[truth] == "clean").tolist(),
        "unsure_rate": (verdicts == "unsure").tolist(),
    }
    return {
        "count": len(records),
        "parts": len(parts),
        "f1": f1(flagged, truth),
        "auroc": auroc(scores, truth),
        **{name: mean(values) for name, values in outcomes.items()},
        **{
            name: mean(r[name] for r in records if r[name] is not None)
            for name in ("point_auroc", "point_f1")
        },
        "intervals": {name: interval(values) for name, values in outcomes.items() if values},
    }
