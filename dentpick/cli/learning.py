"""`dentpick record` and `dentpick train`: demonstrations in Control-v0, and policies for it."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from dentpick.cell.errors import InputError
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
NOISE = 0.4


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
    out: Annotated[Path, typer.Option(help="A folder for the model, its checkpoint and its learning curve.")],
    steps: Annotated[
        int, typer.Option(min=0, help="Of practice, in all. More add to a finished run.")
    ] = 100_000,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="One seed always gives the same policy.")] = 0,
    algorithm: Annotated[
        str | None, typer.Option(help="ppo, sac or td3.", show_default="ppo, or sac with --her")
    ] = None,
    demonstrations: Annotated[
        int, typer.Option(min=0, max=1_000_000, help="Record this many, and clone them first.")
    ] = 0,
    dataset: Annotated[Path | None, typer.Option(help="Clone these, from `dentpick record`.")] = None,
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
    threads: Annotated[int, typer.Option(min=1, max=256, help="PyTorch's. More pay only for rgbd.")] = 1,
    workers: WorkerCount = None,
    sensor: Sensor = None,
    cell: CellFile = None,
) -> int:
    """Train a policy for Control-v0 with stable-baselines3. The same command resumes."""
    from dentpick.batches.folder import claimed
    from dentpick.batches.workers import Workers
    from dentpick.envs.setting import Setting
    from dentpick.training import recording
    from dentpick.training.algorithms import Recipe
    from dentpick.training.demonstrations import Lessons
    from dentpick.training.practice import MODEL, practise

    if demonstrations and dataset:
        raise InputError("give --demonstrations or --dataset, not both")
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
        best = practise(recipe, steps, folder, settings, episodes, subprocesses, threads)
    print(
        f"Saved {out / MODEL}, from step {best.steps}: "
        f"{best.success_rate:.0%} of {validation_episodes} simulated validation episodes succeed"
    )
    return 0


def _reward_mode(chosen: str | None, her: bool) -> str:
    return chosen or ("sparse" if her else "dense")
