"""The study from start to report. Each step keeps a journal, so that a run can resume."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from dentpick.batches.folder import Folder, json_file
from dentpick.batches.journal import Item, Journal, Record
from dentpick.batches.resuming import complete
from dentpick.batches.workers import Task as Work
from dentpick.batches.workers import Workers
from dentpick.cell.errors import NotUnderstood
from dentpick.cell.extras import needing
from dentpick.cell.task import Task
from dentpick.evaluation.report import template
from dentpick.study import published
from dentpick.study.experiments import chosen_thresholds, give_command, inspect_scene, scenes_in_a_repeat
from dentpick.study.outcomes import Outcomes
from dentpick.study.protocol import Protocol
from dentpick.study.tables import tables

with needing("learn"):
    from dentpick.study.folds import FOLDS, run_fold

Parser = Callable[[str], Task]
FIELDS = "action", "shape", "defect", "location", "place"


def run_study(
    protocol: Protocol, folder: Folder, workers: Workers, model: Parser | None, settings: dict[str, Any]
) -> dict[str, Any]:
    """`model` is the language model that stands for the paper's, if there is one."""

    def step(noun: str, work: Work[Item], count: int, least_each: int) -> list[Record]:
        complete(journal := Journal(folder, f"{noun}.jsonl"), work, count, workers, noun, least_each)
        return list(journal)

    parsing = {
        "paper": read_right(protocol, model) if model else None,
        "default": read_right(protocol, protocol.simulator.parse),
    }
    scans = step(
        "scans", partial(inspect_scene, protocol), protocol.repeats * scenes_in_a_repeat(protocol), 20
    )
    parts = [row for scan in scans for row in scan["parts"]]
    thresholds = chosen_thresholds([row for row in parts if row["repeat"] == 0])
    folds = step("folds", partial(run_fold, protocol), FOLDS, 1 if protocol.epochs > 1 else FOLDS)
    trials = step(
        "trials", partial(give_command, protocol, thresholds), protocol.repeats * protocol.trials, 4
    )
    outcomes = Outcomes(protocol, thresholds, parts, folds, trials)
    summary = {"tables": tables(outcomes, parsing), "thresholds": thresholds} | settings
    report = template("dentpick.study").render(**summary, protocol=protocol, citation=published.CITATION)
    folder.write({"summary.json": json_file(summary), "report.html": report.encode()})
    return summary


def read_right(protocol: Protocol, parse: Parser) -> dict[str, int]:
    """How many of the commands, for each field and for the whole. A refusal is wrong in all."""
    counts = Counter(dict.fromkeys(published.PARSING, 0))
    for text, meant in map(protocol.command, range(protocol.commands)):
        try:
            task = parse(text)
        except NotUnderstood:
            continue
        right = [field for field in FIELDS if getattr(task, field) == getattr(meant, field)]
        counts.update([*right, *["whole"] * (len(right) == len(FIELDS))])
    return dict(counts)
