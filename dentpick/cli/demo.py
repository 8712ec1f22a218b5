"""`dentpick demo`: one simulated pick or job."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dentpick.cli.language import LlmModel, LlmTimeout, LlmUrl, understand
from dentpick.cli.options import (
    SCENARIO_HELP,
    CellFile,
    Detector,
    EverySide,
    NoRecovery,
    Parts,
    Seed,
    Sensor,
    chosen_cell,
    complain,
    provenance,
    write_json,
)

if TYPE_CHECKING:
    from dentpick.evaluation.episode import Episode
    from dentpick.policies.loop import Outcome

DEFAULT_INSTRUCTION = "put the defective cylinder on the left in the bin"


def demo(
    instruction: Annotated[str | None, typer.Argument(show_default=DEFAULT_INSTRUCTION)] = None,
    out: Annotated[Path, typer.Option(help="A folder for the animation and the pictures.")] = Path(
        "out/demo"
    ),
    seed: Seed = 0,
    trial: Annotated[int | None, typer.Option(min=0, help="Replay this trial of `dentpick trials`.")] = None,
    scenario: Annotated[
        str | None, typer.Option(help=SCENARIO_HELP, show_default="paper, or hidden to sort or inspect")
    ] = None,
    parts: Parts = None,
    every_side: EverySide = None,
    sensor: Sensor = None,
    detector: Detector = None,
    no_recovery: NoRecovery = False,
    llm_url: LlmUrl = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = None,
    cell: CellFile = None,
) -> int:
    """Carry out one instruction in the simulator, and save an animation and pictures of it."""
    config = chosen_cell(cell, detector, sensor, no_recovery, every_side)
    task = None if instruction is None else understand(instruction, config, llm_url, llm_model, llm_timeout)
    scenario = scenario or ("hidden" if task and task.asks_for_verdicts else "paper")
    out.mkdir(parents=True, exist_ok=True)

    from dentpick.evaluation.episode import Episode, Simulator, scene_with_match
    from dentpick.evaluation.pictures import Overview, first_look
    from dentpick.evaluation.scenes import painted

    simulator = Simulator(painted(config, task) if task and trial is None else config, scenario)
    wording = (instruction, task) if instruction and task else simulator.scenario.job
    if trial is None:
        kind = "cylinder" if "cylinder" in config.spawned else config.spawned[0]
        trial = scene_with_match(
            simulator, seed, wording := wording or DEFAULT_INSTRUCTION.replace("cylinder", kind), parts
        )
    episode = Episode(simulator, seed, trial, wording, parts)
    print(f'"{episode.instruction.text}"')
    overview = Overview(simulator.world)
    overview.film()
    first_pick, record = _run_job(episode, out) if episode.is_job else _run_pick(episode)
    overview.save_animation(out / "pick.gif")
    if first_pick:
        first_look(first_pick, episode.instruction).save(out / "scan.png")
    write_json(
        out / "trial.json",
        {"seed": seed, "index": trial, "scenario": scenario, **record, **provenance(simulator.cell)},
    )
    print(f"Saved the animation, pictures and records in {out}")
    if record["status"] == "done" and record["success"]:
        print(f"The simulator confirms it, after {record['simulated_time']:.1f} simulated seconds.")
        return 0
    complain(record["message"] or record["cause"])
    return 1


def _run_pick(episode: Episode) -> tuple[Outcome, dict[str, Any]]:
    from dentpick.evaluation.trial import record_of, run_episode

    outcome = run_episode(episode)
    workspace = outcome.plans[0].workspace
    for part in workspace.parts if workspace else []:
        print(f"  {part.describe()}")
    for tried in outcome.cleared:
        print(f"Setting a {tried.route.part.kind} aside: {tried.result}")
    for number, tried in enumerate(outcome.tries, 1):
        print(f"Attempt {number}, on part {tried.route.part.id}: {tried.result}")
    return outcome, record_of(episode, outcome)


def _run_job(episode: Episode, out: Path) -> tuple[Outcome | None, dict[str, Any]]:
    from dentpick.evaluation.job_trial import run_job_episode
    from dentpick.policies.jobs.records import PartRecord, RecordFolder

    folder = RecordFolder(out, may_replace=(out / "trial.json").exists())  # an earlier demo's

    def keep(record: PartRecord) -> None:
        folder(record)
        print(f"  {record.describe()}", flush=True)

    outcome, record = run_job_episode(episode, keep)
    return next(iter(outcome.picks), None), record
