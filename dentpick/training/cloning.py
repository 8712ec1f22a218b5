"""Behaviour cloning: a policy's first lessons, before it practises by itself."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.signal import lfilter

from dentpick.cell.errors import InputError
from dentpick.cell.extras import needing

with needing("learn"):
    import torch
    from minari import EpisodeData
    from stable_baselines3.common.policies import ActorCriticPolicy
    from torch.nn import functional

BATCH, LEARNING_RATE = 256, 3e-3
FINE_ERROR = 0.02  # beyond this the loss is linear, so that of two good grasps one is taken, not their mean
WARM_UP = 0.1001  # of the steps; the schedule divides by zero if that comes to exactly one
GRIP_WEIGHT = 0.2
CRITIC_EVERY = 4


def clone(model: Any, episodes: Iterable[EpisodeData], steps: int) -> None:
    """PPO's critic also learns the episodes' returns, so that its first advantages mean something."""
    policy, episodes = model.policy, list(episodes)
    if not episodes:
        raise InputError("no demonstration succeeded, so there is nothing to learn from: record more")
    seen = {
        key: np.concatenate([e.observations[key][:-1] for e in episodes]) for key in episodes[0].observations
    }
    advised = torch.as_tensor(np.concatenate([e.infos["advised_action"][:-1] for e in episodes]))
    returns = np.concatenate([lfilter([1], [1, -model.gamma], e.rewards[::-1])[::-1] for e in episodes])
    del episodes  # with images, a second copy matters
    weights = torch.tensor([1, 1, 1, 1, GRIP_WEIGHT])
    optimiser = torch.optim.AdamW(policy.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps + 1, pct_start=WARM_UP)
    policy.set_training_mode(True)
    for step, rows in enumerate(
        np.random.default_rng(model.seed).integers(len(advised), size=(steps, BATCH))
    ):
        batch, _ = policy.obs_to_tensor({key: values[rows] for key, values in seen.items()})
        errors = functional.smooth_l1_loss(
            policy._predict(batch, deterministic=True), advised[rows], reduction="none", beta=FINE_ERROR
        )
        loss = (errors * weights).mean()
        if isinstance(policy, ActorCriticPolicy) and step % CRITIC_EVERY == 0:
            loss = loss + functional.mse_loss(
                policy.predict_values(batch)[:, 0], torch.tensor(returns[rows]).float()
            )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    if hasattr(policy, "actor_target"):
        policy.actor_target.load_state_dict(policy.actor.state_dict())
