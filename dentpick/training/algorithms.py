"""stable-baselines3's algorithms, as they are set up for Control-v0."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dentpick.cell.errors import InputError, no_such
from dentpick.cell.extras import needing
from dentpick.envs.control import STEPS_TO_PLACE
from dentpick.envs.setting import Setting
from dentpick.training.extractors import ImageNetwork, PartAttention

with needing("learn"):
    from stable_baselines3 import PPO, SAC, TD3, HerReplayBuffer
    from stable_baselines3.common.base_class import BaseAlgorithm
    from stable_baselines3.common.noise import NormalActionNoise
    from stable_baselines3.common.vec_env import VecEnv
    from torch import nn

ALGORITHMS: dict[str, Any] = {"ppo": PPO, "sac": SAC, "td3": TD3}
DISCOUNT = 0.98
ROLLOUT_STEPS, BATCH = 2000, 250
REPLAYED_STEPS = {"state": 100_000, "rgbd": 10_000}


@dataclass(frozen=True)
class Recipe:
    setting: Setting
    algorithm: str = "ppo"
    seed: int = 0
    envs: int = 8
    round_steps: int = 10_000  # between checkpoints
    validation_episodes: int = 100
    cloning_steps: int = 0  # none without demonstrations

    def __post_init__(self) -> None:
        if self.algorithm not in ALGORITHMS:
            raise no_such("algorithm", self.algorithm, ALGORITHMS)
        if self.setting.goals and self.algorithm == "ppo":
            raise InputError("hindsight replay needs a replay buffer: choose the algorithm sac or td3")

    def to_dict(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name != "setting"
        } | self.setting.to_dict()


def new_model(recipe: Recipe, env: VecEnv) -> BaseAlgorithm:
    """A cloned policy explores and learns gently, or its first updates would undo the cloning."""
    setting, is_cloned = recipe.setting, recipe.cloning_steps > 0
    layers: dict[str, Any] = {
        "features_extractor_class": PartAttention if setting.obs_mode == "state" else ImageNetwork,
        "share_features_extractor": False,
        "net_arch": [256, 256],
        "activation_fn": nn.ReLU,
    }
    options: dict[str, Any] = {"learning_rate": 1e-5 if is_cloned else 3e-4}
    if recipe.algorithm == "ppo":
        layers |= {"log_std_init": -3.0 if is_cloned else -0.5, "ortho_init": False}
        each = max(2, min(ROLLOUT_STEPS, recipe.round_steps) // recipe.envs)
        options |= {
            "n_steps": each,
            "batch_size": min(BATCH, each * recipe.envs),
            "n_epochs": 5,
            "target_kl": 0.03,
        }
    else:
        options |= {
            "buffer_size": REPLAYED_STEPS[setting.obs_mode],
            "learning_starts": recipe.envs * STEPS_TO_PLACE,  # hindsight needs whole episodes
            "gradient_steps": max(1, recipe.envs // 2),
            "replay_buffer_class": HerReplayBuffer if setting.goals else None,
        }
    if recipe.algorithm == "td3":
        options["action_noise"] = NormalActionNoise(np.zeros(5), np.full(5, 0.05 if is_cloned else 0.2))
    return ALGORITHMS[recipe.algorithm](
        "MultiInputPolicy",
        env,
        gamma=DISCOUNT,
        policy_kwargs=layers,
        seed=recipe.seed,
        device="cpu",
        **options,
    )
