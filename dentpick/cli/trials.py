"""`dentpick trials`: many simulated picks, and their report."""

import json
import os
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from dentpick.cell.errors import InputError
from dentpick.cli.options import (
    CellFile,
    Detector,
    NoRecovery,
    Scenario,
    Seed,
    Sensor,
    chosen_cell,
    provenance,
    write_json,
)

RESULT_FILES = ("trials.jsonl", "summary.json", "report.html")


def trials(
    out: Annotated[Path, typer.Option(help="A folder for trials.jsonl, summary.json and report.html.")],
    count: Annotated[int, typer.Option(min=1, max=1_000_000)] = 100,
    seed: Seed = 0,
    scenario: Scenario = "paper",
    workers: Annotated[int | None, typer.Option(min=1, max=512, show_default="one a core")] = None,
    sensor: Sensor = None,
    detector: Detector = None,
    no_recovery: NoRecovery = False,
    cell: CellFile = None,
) -> int:
    """Run seeded picks in the simulator and judge them from its truth."""
    from rich.console import Console
    from rich.progress import track

    from dentpick.evaluation.episode import check_scenario
    from dentpick.evaluation.report import render_report
    from dentpick.evaluation.runner import run_trials
    from dentpick.evaluation.summary import summarise

    config = chosen_cell(cell, detector, sensor, no_recovery)
    check_scenario(scenario)
    settings = {"count": count, "seed": seed, "scenario": scenario, **provenance(config)}
    _claim(out, settings)
    records, failures = [], []
    results = run_trials(config, scenario, seed, count, workers or len(os.sched_getaffinity(0)))
    with (out / "trials.jsonl").open("w", encoding="utf-8") as log:
        for trial in track(results, "Trials", count, console=Console(stderr=True)):
            print(json.dumps(trial.record), file=log, flush=True)
            records.append(trial.record)
            if trial.picture:
                failures.append(trial)
    summary = summarise(records) | settings
    write_json(out / "summary.json", summary)
    options = [
        *(["--cell", str(cell)] if cell else []),
        *(["--sensor", sensor] if sensor else []),
        *(["--detector", detector] if detector else []),
        *["--no-recovery"] * no_recovery,
    ]
    replay = shlex.join(
        ["dentpick", "demo", *options, "--scenario", scenario, "--seed", str(seed), "--trial"]
    )
    (out / "report.html").write_text(render_report(summary, failures, replay), encoding="utf-8")
    for name in "success_rate", "grounding_top1", "defect_f1", "no_match_refused", "wrong_part":
        print(f"{name:17}", "-" if summary[name] is None else round(summary[name], 3))
    print(f"Saved {out / 'report.html'}")
    return 0


def _claim(out: Path, settings: dict[str, Any]) -> None:
    """Results may replace only those of the very same run."""
    marker = out / "run.json"
    same_run = marker.exists() and marker.read_text(encoding="utf-8") == json.dumps(settings)
    taken = [name for name in (*RESULT_FILES, marker.name) if (out / name).exists()]
    if taken and not same_run:
        raise InputError(f"{out} already holds another run's {taken[0]}: choose another folder")
    out.mkdir(parents=True, exist_ok=True)
    marker.write_text(json.dumps(settings), encoding="utf-8")
