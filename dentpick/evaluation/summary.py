"""The measures of a run of trials."""

from collections import Counter
from typing import Any, get_args

from dentpick.batches.journal import Record
from dentpick.cell.task import Shape
from dentpick.evaluation.measures import f1, interval, mean


def summarise(records: list[Record]) -> dict[str, Any]:
    """A trial with no match counts only for `no_match_refused`, `wrong_part` and the defect measures."""
    picks = [record for record in records if record["has_match"]]
    lifts = [record for record in records if record["grasp_error"] is not None]
    parts = [part for record in records for part in record["parts"]]
    defective = [part for part in parts if part["defect"]]
    outcomes = {
        "success_rate": [record["success"] for record in picks],
        "grounding_top1": [record["grounded"] for record in picks if record["grounded"] is not None],
        "no_match_refused": [record["success"] for record in records if not record["has_match"]],
        "pad_on_defect_rate": [record["pad_on_defect"] for record in lifts],
        **{
            f"success_{shape}": [r["success"] for r in picks if r["shape"] == shape]
            for shape in dict.fromkeys([*get_args(Shape), *sorted({part["shape"] for part in parts})])
        },
    }
    return {
        **_shared_measures(records, outcomes),
        "grasp_error": mean(record["grasp_error"] for record in lifts),
        "placement_error": mean(r["placement_error"] for r in records if r["placement_error"] is not None),
        "pick_time": mean(record["simulated_time"] for record in picks if record["success"]),
        "longest_single_pick": max(
            (r["simulated_time"] for r in picks if r["attempts"] == ["done"] and not r["set_aside"]),
            default=None,
        ),
        "defects_redrawn_share": sum(r["defects_redrawn"] for r in records) / len(defective)
        if defective
        else None,
    }


def summarise_jobs(records: list[Record]) -> dict[str, Any]:
    """A sound part counts as rejected unless it is passed, whether it is `unsure` or left on the table."""
    parts = [part for record in records for part in record["parts"]]
    judged = [part for part in parts if part["passed"] is not None]
    dealt_with = sum(bool(part["ended"]) or part["passed"] is not None for part in parts)
    outcomes = {
        "success_rate": [record["success"] for record in records],
        "emptied_rate": [record["emptied"] and not record["collision"] for record in records],
        "escape_rate": [part["passed"] for part in judged if part["defect"]],
        "false_reject_rate": [not part["passed"] for part in judged if not part["defect"]],
        "grounding_top1": [],
    }
    passed = [part for part in judged if part["passed"]]
    return {
        **_shared_measures(records, outcomes),
        "least_seen": min((part["seen"] for part in passed), default=None),
        "cycle_time": sum(record["simulated_time"] for record in records) / dealt_with
        if dealt_with
        else None,
        "highest_release": max((part["release_height"] or 0.0 for part in passed), default=None),
        "grasp_error": mean(error for record in records for error in record["grasp_errors"]),
        "placement_error": mean(p["placement_error"] for p in parts if p["placement_error"] is not None),
    }


def _shared_measures(records: list[Record], outcomes: dict[str, list[bool]]) -> dict[str, Any]:
    """An agent gives no verdicts, so it has no measures of perception."""
    parts = [part for record in records for part in record["parts"] if part["verdict"]]
    outcomes = outcomes | {
        "defect_precision": [bool(part["defect"]) for part in parts if part["verdict"] == "defective"],
        "defect_recall": [part["verdict"] == "defective" for part in parts if part["defect"]],
        "shape_accuracy": [part["seen_as"] == part["shape"] for part in parts],
        "unsure_rate": [part["verdict"] == "unsure" for part in parts],
    }
    return {
        "count": len(records),
        **{name: mean(values) for name, values in outcomes.items()},
        "defect_f1": defect_f1(parts),
        "wrong_part": sum(record["wrong_part"] for record in records),
        "failures": dict(Counter(record["cause"] for record in records if record["cause"]).most_common()),
        "intervals": {name: interval(values) for name, values in outcomes.items() if values},
    }


def defect_f1(parts: list[Record]) -> float | None:
    return f1([part["verdict"] == "defective" for part in parts], [bool(part["defect"]) for part in parts])
