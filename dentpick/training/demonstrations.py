"""The stack's episodes in Control-v0, one to a task."""

import io
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from dentpick.batches.journal import Item
from dentpick.envs.demonstrator import Demonstrator
from dentpick.envs.setting import Setting
from dentpick.training.scenes import DEMONSTRATED

GUST_STEPS = 3  # noise that changed at every step would be smoothed away by the arm's acceleration limit
NOISE_AT_REST = 0.08  # as a share of that at full speed, or the fingers would never meet the part
OBSERVED = "observations/"


@dataclass(frozen=True)
class Lessons:
    setting: Setting
    seed: int = 0
    noise: float = 0.0  # each episode draws its own level, up to this


def demonstrate(lessons: Lessons, index: int) -> Item:
    """`advised` is what the stack asked for, and `actions` what was done, noise included."""
    env, trial = _env(lessons.setting), DEMONSTRATED + index
    observation, info = env.reset(seed=lessons.seed, options={"trial": trial})
    stack = Demonstrator(info["scan"], info["instruction"], env.unwrapped.cell)
    rng = np.random.default_rng([lessons.seed, trial])
    level, observations, steps, is_over = rng.uniform(0, lessons.noise), [observation], [], False
    while not is_over:
        advised = stack.act(observation)
        if info["step"] % GUST_STEPS == 0:
            gust = level * np.append(rng.normal(size=4), 0)
        action = np.clip(advised + gust * (NOISE_AT_REST + np.abs(advised[:3]).max()), -1, 1).astype(
            np.float32
        )
        observation, reward, terminated, truncated, info = env.step(action)
        observations.append(observation)
        steps.append((advised, action, reward, terminated, truncated, info["is_success"]))
        is_over = terminated or truncated
    names = "advised", "actions", "rewards", "terminations", "truncations", "is_success"
    arrays: dict[str, Any] = dict(zip(names, zip(*steps, strict=True), strict=True))
    arrays |= {OBSERVED + key: [each[key] for each in observations] for key in observation}
    file = io.BytesIO()
    np.savez(file, **arrays)
    record = {"trial": trial, "instruction": info["instruction"], "success": info["is_success"]}
    return Item(record, {f"unfinished/{index:06}.npz": file.getvalue()})


@lru_cache(maxsize=1)
def _env(setting: Setting) -> Any:
    return setting.make(scan=True)
