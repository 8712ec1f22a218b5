"""A Gymnasium agent in the same trials as the built-in stack."""

from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np

from dentpick.batches.journal import Item, Record
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.envs.rollout import Rollout
from dentpick.evaluation.runner import Run, trial_item
from dentpick.evaluation.trial import harm_in, record_from_truth
from dentpick.training.agents import GOAL, PICK, Agent


def run_agent_trial(run: Run, agent: Agent, index: int) -> Item:
    env = _env(run.cell, run.scenario, run.parts, agent)
    act = agent.start(env, np.random.default_rng([run.seed, index]))
    observation, info = env.reset(seed=run.seed, options={"trial": index, "instruction": run.text})
    results, is_over = [], False
    while not is_over:
        observation, _, *ends, info = env.step(act(observation, info))
        results.append(info.get("result"))
        is_over = any(ends)
    if env.spec.id == PICK:
        episode = env.unwrapped.site.episode
        failure = "refused" if results[-1] == "refused" else "attempts ran out"
        extra: Record = {"attempts": [result for result in results if result != "refused"]}
    else:
        rollout = env.unwrapped.rollout
        if env.spec.id == GOAL and rollout.start.trial != index:
            raise InputError(f"no part matches in trial {index}, so there is no goal: try --scenario twins")
        episode, failure = rollout.episode, _shortfall(rollout)
        extra = {"steps": info["step"], "pad_on_defect": None}
    cause = None if info["is_success"] else harm_in(episode) or failure
    return trial_item(run, index, record_from_truth(episode, cause) | extra, episode)


def _shortfall(rollout: Rollout) -> str:
    return "not delivered" if rollout.servo.touched & set(rollout.named) else "not reached"


@lru_cache(maxsize=1)
def _env(cell: Cell, scenario: str, parts: int | None, agent: Agent) -> Any:
    name, options = agent.environment
    return gymnasium.make(
        name, disable_env_checker=True, cell=cell, scenario=scenario, parts=parts, **options
    )
