"""Training in rounds, each of which ends with a validation and a checkpoint."""

import logging
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from dentpick.batches.folder import Folder
from dentpick.cell.extras import needing
from dentpick.envs.setting import Setting
from dentpick.training.algorithms import ALGORITHMS, Recipe, new_model
from dentpick.training.checkpoints import checkpoint_file, load_checkpoint, model_file
from dentpick.training.cloning import clone
from dentpick.training.curve import Point, curve_files, validate
from dentpick.training.scenes import PracticeScenes

with needing("learn"):
    import torch
    from minari import EpisodeData
    from stable_baselines3 import HerReplayBuffer
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

CHECKPOINT, MODEL = "checkpoint.zip", "model.zip"
log = logging.getLogger(__name__)


def practise(
    recipe: Recipe,
    steps: int,
    folder: Folder,
    settings: dict[str, Any],
    demonstrations: Callable[[], Iterable[EpisodeData]],
    subprocesses: bool = False,
    threads: int = 1,
) -> Point:
    """Up to `steps` in all, from the folder's checkpoint if it has one. Returns the curve's best point."""
    threadpool_limits(threads)
    torch.set_num_threads(threads)
    makers: list[Any] = [partial(_practice_env, recipe.setting)] * recipe.envs
    with (
        recipe.setting.make() as judge,
        closing(SubprocVecEnv(makers, "spawn") if subprocesses else DummyVecEnv(makers)) as env,
    ):
        points: list[Point] = []

        def conclude_round() -> None:
            points.append(point := validate(model, judge, recipe.seed, recipe.validation_episodes))
            files = curve_files(points, _title(recipe))
            if _best(points) is point:
                files[MODEL] = model_file(model, settings | point._asdict())
            folder.write(files | {CHECKPOINT: checkpoint_file(model, points)})
            log.info(
                "%d steps: %.0f %% of the validation episodes succeed", point.steps, 100 * point.success_rate
            )

        if (folder.path / CHECKPOINT).exists():
            model, points = load_checkpoint(folder.path / CHECKPOINT, ALGORITHMS[recipe.algorithm], env)
            log.info("resuming after %d steps", model.num_timesteps)
        else:
            episodes = demonstrations() if recipe.cloning_steps else ()
            model = new_model(recipe, env)
            if recipe.cloning_steps:
                log.info("cloning the demonstrations")
                clone(model, episodes, recipe.cloning_steps)
            conclude_round()
        while model.num_timesteps < steps:
            _round(model, min(recipe.round_steps, steps - model.num_timesteps), recipe.seed)
            conclude_round()
    return _best(points)


def _round(model: Any, steps: int, seed: int) -> None:
    """It starts from fresh episodes and its own seed, so a resumed run goes as an unbroken one would."""
    model.set_env(model.env)
    model.set_logger(Logger(None, []))
    model.set_random_seed(int(np.random.default_rng([seed, model.num_timesteps]).integers(2**31)))
    model.learn(steps, reset_num_timesteps=False)
    if isinstance(buffer := getattr(model, "replay_buffer", None), HerReplayBuffer):
        with warnings.catch_warnings(action="ignore"):
            buffer.truncate_last_trajectory()


def _best(points: list[Point]) -> Point:
    return max(points, key=lambda point: (point.success_rate, point.steps))


def _title(recipe: Recipe) -> str:
    setting = recipe.setting
    start = "cloned from demonstrations" if recipe.cloning_steps else "from scratch"
    return ", ".join(
        [recipe.algorithm.upper() + " + HER" * setting.goals, setting.scenario, setting.obs_mode, start]
    )


def _practice_env(setting: Setting) -> PracticeScenes:
    return PracticeScenes(setting.make())
