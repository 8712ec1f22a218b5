"""`dentpick demo`: one simulated pick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dentpick.cli.options import (
    CellFile,
    Detector,
    NoRecovery,
    Scenario,
    Seed,
    Sensor,
    chosen_cell,
    complain,
    provenance,
    write_json,
)
from dentpick.policies.language import parse

if TYPE_CHECKING:
    from dentpick.evaluation.episode import Episode, Simulator

DEFAULT_INSTRUCTION = "put the defective cylinder on the left in the bin"
SCENES_SEARCHED = 100


def demo(
    instruction: Annotated[str | None, typer.Argument(show_default=DEFAULT_INSTRUCTION)] = None,
    out: Annotated[Path, typer.Option(help="A folder for the animation and the picture.")] = Path("out/demo"),
    seed: Seed = 0,
    trial: Annotated[int | None, typer.Option(min=0, help="Replay this trial of `dentpick trials`.")] = None,
    scenario: Scenario = "paper",
    sensor: Sensor = None,
    detector: Detector = None,
    no_recovery: NoRecovery = False,
    cell: CellFile = None,
) -> int:
    """Carry out one instruction in the simulator, and save an animation and a picture of it."""
    config = chosen_cell(cell, detector, sensor, no_recovery)
    if instruction is not None:
        parse(instruction, config)  # refuse before the slow imports
    out.mkdir(parents=True, exist_ok=True)

    from dentpick.evaluation.episode import Episode, Simulator
    from dentpick.evaluation.pictures import Overview, first_look
    from dentpick.evaluation.trial import record_of, run_episode

    simulator = Simulator(config)
    if trial is None:
        kind = "cylinder" if "cylinder" in config.spawned else config.spawned[0]
        text = instruction or DEFAULT_INSTRUCTION.replace("cylinder", kind)
        trial, episode = _scene_with_match(simulator, seed, scenario, text)
    else:
        episode = Episode(simulator, seed, trial, scenario, instruction)
    print(f'"{episode.instruction.text}"')
    overview = Overview(simulator.world)
    overview.film()
    outcome = run_episode(episode)
    record = record_of(episode, outcome)
    overview.save_animation(out / "pick.gif")
    first_look(outcome, episode.instruction.text).save(out / "scan.png")
    write_json(
        out / "trial.json",
        {"seed": seed, "index": trial, "scenario": scenario, **record, **provenance(config)},
    )

    workspace = outcome.plans[0].workspace
    for part in workspace.parts if workspace else []:
        print(f"  {part.describe()}")
    for tried in outcome.cleared:
        print(f"Setting a {tried.route.part.kind} aside: {tried.result}")
    for number, tried in enumerate(outcome.tries, 1):
        print(f"Attempt {number}, on part {tried.route.part.id}: {tried.result}")
    print(f"Saved {out / 'pick.gif'} and {out / 'scan.png'}")
    if outcome.status == "done" and record["success"]:
        print(
            f"The simulator confirms the right part, after {record['simulated_time']:.1f} simulated seconds."
        )
        return 0
    complain(record["message"] or record["cause"])
    return 1


def _scene_with_match(simulator: "Simulator", seed: int, scenario: str, text: str) -> tuple[int, "Episode"]:
    """The seed's first scene with the part asked for and another of its shape, so that there is a choice."""
    from dentpick.evaluation.episode import Episode

    fallback = 0
    for index in range(SCENES_SEARCHED):
        episode = Episode(simulator, seed, index, scenario, text)
        shapes = [workpiece.shape for workpiece in episode.scene.workpieces]
        for match in episode.instruction.satisfying:
            if len(shapes) >= 5 and shapes.count(shapes[match]) > 1:
                return index, episode
            fallback = index
    return fallback, Episode(simulator, seed, fallback, scenario, text)
