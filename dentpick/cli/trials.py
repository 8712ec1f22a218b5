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
    EverySide,
    NoRecovery,
    Parts,
    Scenario,
    Seed,
    Sensor,
    chosen_cell,
    provenance,
    write_json,
)

RESULT_FILES = ("trials.jsonl", "summary.json", "report.html")
PICK_HEADLINES = "success_rate", "grounding_top1", "defect_f1", "no_match_refused", "wrong_part"
JOB_HEADLINES = "success_rate", "escape_rate", "false_reject_rate", "least_seen", "cycle_time", "wrong_part"


def trials(
    out: Annotated[Path, typer.Option(help="A folder for trials.jsonl, summary.json and report.html.")],
    count: Annotated[int, typer.Option(min=1, max=1_000_000)] = 100,
    seed: Seed = 0,
    scenario: Scenario = "paper",
    instruction: Annotated[
        str | None, typer.Option(help="For every trial.", show_default="the scenario's")
    ] = None,
    parts: Parts = None,
    every_side: EverySide = None,
    workers: Annotated[int | None, typer.Option(min=1, max=512, show_default="one a core")] = None,
    sensor: Sensor = None,
    detector: Detector = None,
    no_recovery: NoRecovery = False,
    cell: CellFile = None,
) -> int:
    """Run seeded picks or jobs in the simulator and judge them from its truth."""
    from rich.console import Console
    from rich.progress import track

    from dentpick.evaluation.report import render_report
    from dentpick.evaluation.runner import Run, run_trials
    from dentpick.evaluation.summary import summarise, summarise_jobs

    config = chosen_cell(cell, detector, sensor, no_recovery, every_side)
    run = Run(config, scenario, seed, instruction, parts)
    summarised = summarise_jobs if run.is_job else summarise
    settings = {
        "count": count,
        "seed": seed,
        "scenario": scenario,
        "instruction": instruction,
        "parts": parts,
    }
    settings |= provenance(config)
    _claim(out, settings)
    records, failures = [], []
    results = run_trials(run, count, workers or len(os.sched_getaffinity(0)))
    with (out / "trials.jsonl").open("w", encoding="utf-8") as log:
        for trial in track(results, "Trials", count, console=Console(stderr=True)):
            print(json.dumps(trial.record), file=log, flush=True)
            records.append(trial.record)
            if trial.picture:
                failures.append(trial)
    summary: dict[str, Any] = summarised(records) | settings
    write_json(out / "summary.json", summary)
    options = [
        *(["--cell", str(cell)] if cell else []),
        *(["--sensor", sensor] if sensor else []),
        *(["--detector", detector] if detector else []),
        *(["--parts", str(parts)] if parts else []),
        *([] if every_side is None else ["--every-side" if every_side else "--single-look"]),
        *([run.text] if run.text else []),
        *["--no-recovery"] * no_recovery,
    ]
    replay = shlex.join(
        ["dentpick", "demo", *options, "--scenario", scenario, "--seed", str(seed), "--trial"]
    )
    (out / "report.html").write_text(render_report(summary, failures, replay), encoding="utf-8")
    for name in JOB_HEADLINES if run.is_job else PICK_HEADLINES:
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
