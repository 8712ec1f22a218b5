"""Comparing a run of trials with an earlier one, trial by trial."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest, wilcoxon

from dentpick.batches.journal import Record
from dentpick.cell.errors import InputError
from dentpick.evaluation.measures import holm

ALPHA = 0.05  # for all the measures together
SAME = "seed", "scenario", "instruction", "parts"  # settings without which two runs have no trials in common


class Measure(NamedTuple):
    cost: Callable[[Record], float | None]  # of one trial: more is worse
    least_rise: float | None = None  # of its mean, to matter. Counts have none


def _misjudged(record: Record) -> int | None:
    parts = [part for part in record["parts"] if part["verdict"]]
    return (
        sum(part["verdict"] != ("defective" if part["defect"] else "clean") for part in parts)
        if parts
        else None
    )


MEASURES = {
    "failures": Measure(lambda record: not record["success"]),
    "wrong parts": Measure(lambda record: record["wrong_part"]),
    "wrong or unsure verdicts": Measure(_misjudged),
    "pads on defects": Measure(lambda record: record.get("pad_on_defect")),
    "grasp error, m": Measure(lambda record: record.get("grasp_error"), 0.0005),
    "placement error, m": Measure(lambda record: record.get("placement_error"), 0.0005),
    "time, s": Measure(lambda record: record["simulated_time"] if record["success"] else None, 0.5),
}


def read_baseline(folder: Path, settings: dict[str, Any]) -> list[Record]:
    """Its trials, if a run with these settings can be compared with them."""
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        records = [
            json.loads(line) for line in (folder / "trials.jsonl").read_bytes().splitlines() if line.strip()
        ]
        theirs = {name: summary[name] for name in (*SAME, "format_version")}
        if [record["index"] for record in records] != list(range(max(len(records), 1))):
            raise ValueError("its trials are not numbered from 0 on")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} holds no finished run of `dentpick trials`: {error}") from error
    if theirs["format_version"] > settings["format_version"]:
        raise InputError(f"{folder} is in a later format: upgrade dentpick")
    for name in (name for name in SAME if theirs[name] != settings[name]):
        raise InputError(
            f"the baseline's --{name} is {theirs[name]}, and this run's {settings[name]}: give the same"
        )
    return records


def compare(before: Sequence[Record], after: Sequence[Record]) -> dict[str, Any]:
    """Over the trials that both have. Each p is one-sided, and adjusted by Holm's method."""
    pairs = list(zip(before, after, strict=False))
    rows = {name: row for name, measure in MEASURES.items() if (row := _row(measure, pairs))}
    tested = [row for row in rows.values() if row["p"] is not None]
    for row, p in zip(tested, holm([row["p"] for row in tested]), strict=True):
        row["p"] = p
    return {
        "trials": len(pairs),
        "other_scenes": sum(_scene(old) != _scene(new) for old, new in pairs),
        "newly_failed": [new["index"] for old, new in pairs if old["success"] and not new["success"]],
        "measures": rows,
        "losses": [name for name, row in rows.items() if row["p"] is not None and row["p"] < ALPHA],
    }


def _row(measure: Measure, pairs: list[tuple[Record, Record]]) -> Record | None:
    """Counts get McNemar's exact test, and sizes Wilcoxon's. Where nothing got worse there is no test."""
    costs = np.array([[measure.cost(old), measure.cost(new)] for old, new in pairs], float)
    costs = costs[np.isfinite(costs).all(axis=1)]
    if not len(costs):
        return None
    rises, p = costs[:, 1] - costs[:, 0], None
    worse, better = int((rises > 0).sum()), int((rises < 0).sum())
    if worse and measure.least_rise is None:
        p = float(binomtest(worse, worse + better, alternative="greater").pvalue)
    elif measure.least_rise is not None and rises.mean() > measure.least_rise:
        p = float(wilcoxon(rises[rises != 0], alternative="greater").pvalue)
    before, after = costs.mean(axis=0).round(6).tolist()
    return {"before": before, "after": after, "worse": worse, "better": better, "p": p}


def _scene(record: Record) -> list[Any]:
    return [record["instruction"], *((part["shape"], part["defect"]) for part in record["parts"])]
