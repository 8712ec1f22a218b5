"""`dentpick trials`: many simulated picks, and their report."""

import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dentpick.cell.errors import InputError
from dentpick.cli.options import (
    CellFile,
    Detector,
    EverySide,
    NoRecovery,
    Parts,
    RayAddress,
    Scenario,
    Seed,
    Sensor,
    WorkerCount,
    chosen_cell,
    complain,
    provenance,
)

if TYPE_CHECKING:
    from dentpick.batches.journal import Item
    from dentpick.batches.workers import Task
    from dentpick.evaluation.runner import Run

TRIALS_PER_WORKER = 8  # fewer do not repay starting a process
LISTED = 20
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
    policy: Annotated[
        str | None,
        typer.Option(
            help="geolang, triangulang, a saved model that you trust, module:function, or random.",
            show_default="the stack",
        ),
    ] = None,
    policy_kind: Annotated[
        str | None,
        typer.Option(
            help="stack: (scan, task, cell) to a plan. "
            "pick, control or control-rgbd: (observation, info) to an action.",
            show_default="stack, or control for random",
        ),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(help="An earlier run's folder. Exit with 1 if this one is significantly worse."),
    ] = None,
    workers: WorkerCount = None,
    ray: RayAddress = None,
    sensor: Sensor = None,
    detector: Detector = None,
    no_recovery: NoRecovery = False,
    cell: CellFile = None,
) -> int:
    """Run seeded picks or jobs in the simulator and judge them from its truth."""
    from dentpick.batches.folder import claimed, json_file
    from dentpick.batches.journal import Journal
    from dentpick.batches.resuming import complete
    from dentpick.batches.workers import Workers
    from dentpick.evaluation.baseline import compare, read_baseline
    from dentpick.evaluation.report import render_report
    from dentpick.evaluation.runner import Run
    from dentpick.evaluation.summary import summarise, summarise_jobs

    config = chosen_cell(cell, detector, sensor, no_recovery, every_side)
    run = Run(config, scenario, seed, instruction, parts)
    summarised, least_each = (summarise_jobs, 1) if run.is_job else (summarise, TRIALS_PER_WORKER)
    settings: dict[str, Any] = {
        "seed": seed,
        "scenario": scenario,
        "instruction": instruction,
        "parts": parts,
    }
    task, described = _contestant(run, policy, policy_kind)
    settings |= {"policy": described} | provenance(config)
    if baseline and baseline.resolve() == out.resolve():
        raise InputError("a run cannot be its own baseline: choose another --out")
    before = read_baseline(baseline, settings) if baseline else None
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
    with claimed(out, {"command": "trials"} | settings) as folder:
        journal = Journal(folder, "trials.jsonl")
        complete(journal, task, count, Workers(workers, ray), "trials", least_each)
        records = list(journal)
        summary: dict[str, Any] = summarised(records) | settings
        summary["baseline"] = comparison = compare(before, records) if before else None
        report = render_report(summary, records, out, None if policy else replay)
        folder.write({"summary.json": json_file(summary), "report.html": report.encode()})
    for name in JOB_HEADLINES if run.is_job else PICK_HEADLINES:
        print(f"{name:17}", "-" if summary[name] is None else round(summary[name], 3))
    if comparison:
        _print_comparison(comparison)
    print(f"Saved {out / 'report.html'}")
    if losses := comparison and comparison["losses"]:
        complain(f"significantly worse than {baseline}: {'; '.join(losses)}")
    return int(bool(losses))


def _print_comparison(comparison: dict[str, Any]) -> None:
    print(f"\n{'a trial, of ' + str(comparison['trials']):25}   before    after  worse better      p")
    for name, row in comparison["measures"].items():
        p = "-" if row["p"] is None else f"{row['p']:.3f}"
        print(f"{name:25} {row['before']:8.4f} {row['after']:8.4f} {row['worse']:6} {row['better']:6} {p:>6}")
    if failed := comparison["newly_failed"]:
        print("newly failed:", *failed[:LISTED], *["..."] * (len(failed) > LISTED))


def _contestant(run: Run, policy: str | None, kind: str | None) -> tuple[Task[Item], dict[str, Any] | None]:
    """What carries out one trial, and what tells this policy's run from another's."""
    from dentpick.evaluation.runner import run_trial

    if policy is None:
        if kind:
            raise InputError("--policy-kind needs a --policy")
        return partial(run_trial, run), None
    if run.is_job:
        raise InputError(
            "--policy scores single picks, and this is a job: try --single-look with an --instruction"
        )
    from dentpick.training.agent_trials import run_agent_trial
    from dentpick.training.agents import Agent

    agent = Agent.named(policy, kind)
    task = {
        "stack": partial(run_trial, run, function=policy),
        "learned": partial(run_trial, run, model=policy),
    }.get(agent.kind, partial(run_agent_trial, run, agent))
    return task, {"name": agent.name, "kind": agent.kind, "sha256": agent.digest}
