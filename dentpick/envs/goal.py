"""`dentpick/ControlGoal-v0`: the same control, with a goal that hindsight replay can replace."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.transforms import Z
from dentpick.envs.arguments import Start
from dentpick.envs.control import ControlEnv, Observation
from dentpick.envs.state import BOUND
from dentpick.evaluation.episode import SCENES_SEARCHED

RISE, TOLERANCE, NEARNESS_SCALE = 0.1, 0.03, 0.1


class GoalEnv(ControlEnv):
    """The goal is a point for the named part's centre: above where it stood, or in the place named.

    Reaching it does not end the episode, since a replaced goal could not end it either. No reward is
    negative, so ending it early through harm never pays.
    """

    def __init__(self, reward_mode: str = "sparse", **settings: Any) -> None:
        if settings.get("obs_mode", "state") != "state":
            raise InputError('a goal is ground truth, so the goal-conditioned form needs obs_mode "state"')
        super().__init__(reward_mode=reward_mode, **settings)
        goals = {
            f"{kind}_goal": spaces.Box(-BOUND, BOUND, (3,), np.float32) for kind in ("achieved", "desired")
        }
        self.observation_space = spaces.Dict({**self.observation_space.spaces, **goals})
        self._setting += " with goals"

    def compute_reward(self, achieved_goal: Array, desired_goal: Array, info: object) -> Array:
        """For one pair of goals or a batch."""
        distance = np.linalg.norm(np.subtract(achieved_goal, desired_goal), axis=-1)
        reward = 1 - np.tanh(distance / NEARNESS_SCALE) if self._is_dense else distance < TOLERANCE
        return np.asarray(reward, np.float32)

    def _begin(self, start: Start) -> None:
        """An instruction that names no part gives no goal, so another scene is drawn."""
        for skipped in range(SCENES_SEARCHED):
            super()._begin(replace(start, trial=start.trial + skipped))
            if self.rollout.named:
                break
        else:
            self._rollout = None
            raise InputError(f'"{start.instruction}" names no part in {SCENES_SEARCHED} scenes')
        rollout = self.rollout
        solid, place = rollout.solids[rollout.named[0]], rollout.task.place
        resting = solid.center[2] - rollout.height(rollout.named[0])
        goal = (*self.cell.places[place].center, resting) if place else solid.center + RISE * Z
        self._goal = np.array(goal, np.float32)

    def _observe(self) -> Observation:
        observation, center = super()._observe(), self.rollout.solids[self.rollout.named[0]].center
        observation["achieved_goal"] = np.clip(center, -BOUND, BOUND).astype(np.float32)
        observation["desired_goal"] = self._goal.copy()
        return observation

    def _judge(self, observation: Observation, harmed: bool, is_late: bool) -> tuple[float, bool, bool]:
        achieved = observation["achieved_goal"]
        is_there = bool(np.linalg.norm(achieved - self._goal) < TOLERANCE)
        return float(self.compute_reward(achieved, self._goal, None)), is_there and not harmed, harmed
