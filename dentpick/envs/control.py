"""`dentpick/Control-v0`: the agent steers the tool and the fingers, 25 times a second."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.envs.arguments import AnyCell, Start, cell_from, checked_action, require_count, require_one_of
from dentpick.envs.images import Images
from dentpick.envs.rollout import Rollout
from dentpick.envs.shaping import PROGRESS_WORTH, progress
from dentpick.envs.state import PartTable, parts_space, tool_space, tool_state
from dentpick.envs.task_code import TaskCode
from dentpick.evaluation.episode import Simulator
from dentpick.evaluation.pictures import Overview

Observation = dict[str, Array]
Info = dict[str, Any]
STEPS_TO_LIFT, STEPS_TO_PLACE = 100, 250


@dataclass(frozen=True, eq=False)
class SavedState:
    """What led to a state. Bullet's own snapshots leave out its friction anchors, and so do not repeat."""

    setting: str
    start: Start
    actions: tuple[Array, ...]
    observation: Observation
    dice: tuple[Any, Any]  # the states of the generators of scenes and of image noise


class ControlEnv(gymnasium.Env[Observation, Array]):
    """The action is the tool's velocity in x, y and z, its rate of turn, and the width between the fingers.

    The sparse reward is 1 for success and -1 for a wrong part, a collision or a drop. The dense one adds
    each step's gain in progress, which is worth 20 from start to finish.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 25}  # type: ignore[misc]

    def __init__(
        self,
        cell: AnyCell = None,
        scenario: str = "twins",
        obs_mode: str = "state",
        reward_mode: str = "dense",
        image_size: int = 84,
        wrist_camera: bool = False,
        defect_map: bool = False,
        scan: bool = False,
        parts: int | None = None,
        max_steps: int | None = None,
        render_mode: str | None = None,
        execute: bool = False,
    ) -> None:
        """A cell file that names real devices is simulated. `scan` adds a full scan to `reset`'s info."""
        if execute:
            raise InputError(
                "Control-v0 cannot drive a real cell: nothing checks its motion for collisions beforehand. "
                "Use Pick-v0 with execute=True"
            )
        require_one_of("obs_mode", obs_mode, "state", "rgbd")
        require_one_of("reward_mode", reward_mode, "dense", "sparse")
        require_one_of("render_mode", render_mode, None, "rgb_array")
        require_count("image_size", image_size, 16, 1024)
        require_count("parts", 1 if parts is None else parts, 1, 100)
        require_count("max_steps", 1 if max_steps is None else max_steps, 1, 10**6)
        if obs_mode == "state" and (wrist_camera or defect_map):
            raise InputError('the wrist camera and the defect map are images: they need obs_mode "rgbd"')
        self._simulator = Simulator(cell_from(cell), scenario)
        self.cell, self.render_mode = self._simulator.cell, render_mode
        self.task_code = TaskCode(self.cell)
        self._is_dense, self._parts, self._max_steps = reward_mode == "dense", parts, max_steps
        self._gives_scan, self._needs_scan = scan, scan or defect_map
        self._images = Images(self.cell, image_size, wrist_camera, defect_map) if obs_mode == "rgbd" else None
        self._parts_space = parts_space(
            self.cell, max(parts or 0, self._simulator.scenario.most_parts(self.cell))
        )
        seen = self._images.spaces if self._images else {"parts": self._parts_space}
        self.observation_space: Any = spaces.Dict(
            {"tool": tool_space(), "task": self.task_code.space, **seen}
        )
        self.action_space = spaces.Box(-1, 1, (5,), np.float32)
        self._setting = repr((self.cell.model_dump_json(), scenario, parts, self.observation_space))
        self._rollout: Rollout | None = None

    @property
    def rollout(self) -> Rollout:
        """Ground truth."""
        if self._rollout is None:
            raise gymnasium.error.ResetNeeded("there is no episode yet: call reset")
        return self._rollout

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """The options are `instruction`, which replaces the one drawn, and `trial`."""
        super().reset(seed=seed)
        self._begin(Start.of(seed, options, self.np_random))
        return self._observe(), self._info(False) | ({"scan": self.rollout.scan} if self._gives_scan else {})

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, Info]:
        rollout = self.rollout
        rollout.step(checked_action(action, 5))
        harm = rollout.harm()
        limit = self._max_steps or (STEPS_TO_PLACE if rollout.task.place else STEPS_TO_LIFT)
        is_late = len(rollout.actions) >= limit
        observation = self._observe()
        reward, success, terminated = self._judge(observation, bool(harm), is_late)
        return observation, reward, terminated, is_late and not terminated, self._info(success, harm)

    def save_state(self) -> SavedState:
        """It can be pickled, and restored in any environment with the same cell, scenario and spaces."""
        dice = self.np_random.bit_generator.state, self._images and self._images.rng.bit_generator.state
        rollout = self.rollout
        return SavedState(self._setting, rollout.start, tuple(rollout.actions), deepcopy(self._seen), dice)

    def restore_state(self, state: SavedState) -> Observation:
        """Replays the physics up to that state, and returns what was observed there."""
        if not isinstance(state, SavedState) or state.setting != self._setting:
            raise InputError("that state was not saved with this cell, scenario and observation space")
        self._begin(state.start)
        for action in state.actions:
            self.rollout.step(action)
        self._progress, self._seen = progress(self.rollout), deepcopy(state.observation)
        self.np_random.bit_generator.state = state.dice[0]
        if self._images:
            self._images.rng.bit_generator.state = state.dice[1]
        return self._seen

    def render(self) -> Any:
        return np.array(self.overview.snapshot()) if self.render_mode else None

    def close(self) -> None:
        self._simulator.close()

    @cached_property
    def overview(self) -> Overview:
        return Overview(self._simulator.world)

    def _begin(self, start: Start) -> None:
        self._rollout = None  # a refused instruction must not leave half an episode
        rollout = Rollout(self._simulator, start, self._parts, self._needs_scan)
        self._task = self.task_code.encode(rollout.task)
        self._table, self._progress = PartTable(rollout, self._parts_space), progress(rollout)
        if self._images:
            self._images.reset(rollout)
        self._rollout = rollout

    def _observe(self) -> Observation:
        seen = self._images.now() if self._images else {"parts": self._table.now()}
        self._seen = {"tool": tool_state(self.rollout), "task": self._task.copy(), **seen}
        return self._seen

    def _judge(self, observation: Observation, harmed: bool, is_late: bool) -> tuple[float, bool, bool]:
        """The reward, whether the task is achieved, and whether that ends the episode."""
        rollout = self.rollout
        delivered = not harmed and rollout.is_delivered()
        success = delivered if rollout.named else is_late and not harmed and rollout.is_untouched()
        reward = float(success - harmed)
        if self._is_dense:
            before, self._progress = self._progress, progress(rollout)
            reward += PROGRESS_WORTH * (self._progress - before)
        return reward, success, delivered or harmed

    def _info(self, success: bool, harm: str | None = None) -> Info:
        text, step = self.rollout.episode.instruction.text, len(self.rollout.actions)
        return {"instruction": text, "step": step, "is_success": success, "harm": harm or ""}
