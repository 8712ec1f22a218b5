"""`dentpick record` and `dentpick train`: demonstrations in Control-v0, and all training."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from dentpick.cell.errors import InputError, no_such
from dentpick.cli.networks import train_network
from dentpick.cli.options import (
    CellFile,
    Parts,
    RayAddress,
    Scenario,
    Seed,
    Sensor,
    WorkerCount,
    chosen_cell,
    provenance,
)

ObsMode = Annotated[str, typer.Option(help="state or rgbd.")]
RewardMode = Annotated[
    str | None, typer.Option(help="dense or sparse.", show_default="dense, or sparse with --her")
]
ImageSize = Annotated[int, typer.Option(help="Pixels a side, for rgbd.")]
WristCamera = Annotated[bool, typer.Option("--wrist-camera", help="Add its images to rgbd.")]
DefectMap = Annotated[bool, typer.Option("--defect-map", help="Add the stack's defect map to rgbd.")]
Her = Annotated[bool, typer.Option("--her", help="The goal-conditioned form, for hindsight replay.")]
Encoder = Annotated[str | None, typer.Option(help="A name on the Hugging Face hub, or a folder.")]
NOISE, CONTROL_STEPS = 0.4, 100_000
SHARED_OPTIONS = {"model", "out", "steps", "seed", "datasets", "threads", "cell"}
NETWORK_OPTIONS = {"without", "image_encoder", "text_encoder", "cache"}
OWN_OPTIONS = {
    "control": None,
    "geolang": NETWORK_OPTIONS,
    "triangulang": NETWORK_OPTIONS,
    "pointnet": {"cache"},
}


def record(
    out: Annotated[Path, typer.Option(help="A folder for the dataset.")],
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="Episodes.")] = 100,
    seed: Seed = 0,
    noise: Annotated[
        float, typer.Option(min=0, max=1, help=f"Pushes the tool off course. {NOISE} suits cloning.")
    ] = 0.0,
    scenario: Scenario = "twins",
    parts: Parts = None,
    obs_mode: ObsMode = "state",
    reward_mode: RewardMode = None,
    image_size: ImageSize = 84,
    wrist_camera: WristCamera = False,
    defect_map: DefectMap = False,
    her: Her = False,
    workers: WorkerCount = None,
    ray: RayAddress = None,
    sensor: Sensor = None,
    cell: CellFile = None,
) -> int:
    """Record the stack's picks in Control-v0 as a Minari dataset."""
    from dentpick.batches.workers import Workers
    from dentpick.envs.setting import Setting
    from dentpick.training import recording
    from dentpick.training.demonstrations import Lessons

    if not noise >= 0:
        raise InputError("--noise must be a number from 0 to 1")
    config, reward_mode = chosen_cell(cell, None, sensor), _reward_mode(reward_mode, her)
    setting = Setting(
        config, scenario, parts, obs_mode, reward_mode, image_size, wrist_camera, defect_map, her
    )
    facts = recording.record(
        Lessons(setting, seed, noise), count, out, Workers(workers, ray), provenance(config)
    )
    print(f"{facts['successes']} of {count} simulated episodes succeeded, in {facts['total_steps']} steps")
    opener = f'minari.load_dataset("{recording.DATASET_ID}")'
    print(f"With MINARI_DATASETS_PATH={shlex.quote(str(out.absolute()))}, {opener} opens them")
    return 0


def train(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="A folder for the model, its checkpoint and its learning curve.")],
    model: Annotated[str, typer.Argument(help="control, geolang, triangulang or pointnet.")] = "control",
    steps: Annotated[
        int | None,
        typer.Option(
            min=0, help="In all. For control, more add to a finished run.", show_default="the model's"
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="One seed always gives the same policy.")] = 0,
    algorithm: Annotated[
        str | None, typer.Option(help="ppo, sac or td3.", show_default="ppo, or sac with --her")
    ] = None,
    demonstrations: Annotated[
        int, typer.Option(min=0, max=1_000_000, help="Record this many, and clone them first.")
    ] = 0,
    datasets: Annotated[
        list[Path] | None,
        typer.Option("--dataset", help="One or more from `dentpick dataset`, or one from `record` to clone."),
    ] = None,
    without: Annotated[list[str] | None, typer.Option(help="Leave out dggm, adci or gasa.")] = None,
    image_encoder: Encoder = None,
    text_encoder: Encoder = None,
    cache: Annotated[
        Path | None, typer.Option(help="A folder that keeps the encoded dataset for other runs.")
    ] = None,
    cloning_steps: Annotated[int, typer.Option(min=1, max=1_000_000, help="Gradient steps.")] = 10_000,
    scenario: Scenario = "twins",
    parts: Parts = None,
    obs_mode: ObsMode = "state",
    reward_mode: RewardMode = None,
    image_size: ImageSize = 84,
    wrist_camera: WristCamera = False,
    defect_map: DefectMap = False,
    her: Her = False,
    checkpoint_every: Annotated[int, typer.Option(min=1, help="Steps.")] = 20_000,
    validation_episodes: Annotated[int, typer.Option(min=1, max=100_000, help="At each checkpoint.")] = 100,
    envs: Annotated[int, typer.Option(min=1, max=256, help="Stepped side by side.")] = 8,
    subprocesses: Annotated[bool, typer.Option("--subprocesses", help="One for each environment.")] = False,
    threads: Annotated[
        int | None,
        typer.Option(min=1, max=256, help="PyTorch's.", show_default="1 for control, else one a core"),
    ] = None,
    workers: WorkerCount = None,
    sensor: Sensor = None,
    cell: CellFile = None,
) -> int:
    """Train a Control-v0 policy, a language-guided network or a detector. The same command resumes."""
    if (model := model.lower()) not in OWN_OPTIONS:
        raise no_such("model", model, OWN_OPTIONS)
    _refuse_foreign_options(context, model)
    if model != "control":
        given = {
            "steps": steps,
            "seed": seed,
            "without": tuple(sorted({each.lower() for each in without or ()})),
        }
        encoders = {"image_encoder": image_encoder, "text_encoder": text_encoder}
        return train_network(
            model, datasets or [], out, cache, chosen_cell(cell, None), threads, **given, **encoders
        )

    from dentpick.batches.folder import claimed
    from dentpick.batches.workers import Workers
    from dentpick.envs.setting import Setting
    from dentpick.training import recording
    from dentpick.training.algorithms import Recipe
    from dentpick.training.demonstrations import Lessons
    from dentpick.training.practice import MODEL, practise

    if bool(demonstrations) + len(datasets or ()) > 1:
        raise InputError("give --demonstrations or --dataset, not both, and only one dataset")
    dataset = datasets[0] if datasets else None
    config, reward_mode = chosen_cell(cell, None, sensor), _reward_mode(reward_mode, her)
    setting = Setting(
        config, scenario, parts, obs_mode, reward_mode, image_size, wrist_camera, defect_map, her
    )
    algorithm, cloning_steps = (
        algorithm or ("sac" if her else "ppo"),
        cloning_steps * bool(demonstrations or dataset),
    )
    recipe = Recipe(
        setting, algorithm.lower(), seed, envs, checkpoint_every, validation_episodes, cloning_steps
    )
    settings = {"command": "train", **recipe.to_dict(), "demonstrations": demonstrations}
    settings |= {"dataset": dataset and recording.digest_of(dataset, setting)} | provenance(config)

    def episodes() -> Any:
        source = dataset or out / "demonstrations"
        if not dataset:
            lessons = Lessons(setting, seed, NOISE)
            recording.record(lessons, demonstrations, source, Workers(workers), provenance(config))
        return recording.successes_in(source, setting)

    with claimed(out, settings) as folder:
        best = practise(
            recipe,
            CONTROL_STEPS if steps is None else steps,
            folder,
            settings,
            episodes,
            subprocesses,
            threads or 1,
        )
    print(
        f"Saved {out / MODEL}, from step {best.steps}: "
        f"{best.success_rate:.0%} of {validation_episodes} simulated validation episodes succeed"
    )
    return 0


def _refuse_foreign_options(context: typer.Context, model: str) -> None:
    own = OWN_OPTIONS[model] or set(context.params) - NETWORK_OPTIONS
    for name in sorted(set(context.params) - SHARED_OPTIONS - own):
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
            raise InputError(f"--{name.replace('_', '-')} does not apply to {model}")


def _reward_mode(chosen: str | None, her: bool) -> str:
    return chosen or ("sparse" if her else "dense")
