"""`dentpick/Pick-v0`: one step is one whole grasp."""

import math
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import X, rigid, rotation
from dentpick.envs.arguments import AnyCell, Start, checked_action
from dentpick.envs.images import image_spaces, observed_depth
from dentpick.envs.sites import RealSite, SimulatedSite, Site
from dentpick.envs.task_code import TaskCode
from dentpick.perception.inspection import inspect
from dentpick.policies.grasps import Grasp
from dentpick.policies.routes import RoutePlanner
from dentpick.policies.workspace import Workspace
from dentpick.sim.camera import lens_of

Observation = dict[str, Array]
ACTION_CENTER, ACTION_REACH = np.array([0.0, 0.0, 0.06]), np.array([0.3, 0.3, 0.06])
STRAIGHT_DOWN = rotation(X, math.pi)


class PickEnv(gymnasium.Env[Observation, Array]):
    """The action is a grasp: position (3), rotation vector from straight down (3), width, and act or refuse.

    The reward is 1 for delivering a part that satisfies the instruction, or for refusing when none does;
    -1 for a wrong part, a collision or a drop; and otherwise 0.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 1}  # type: ignore[misc]

    def __init__(
        self,
        cell: AnyCell = None,
        scenario: str = "paper",
        render_mode: str | None = None,
        execute: bool = False,
        parts: int | None = None,
    ) -> None:
        """A cell file that names real devices is simulated, unless `execute` is set."""
        self.site: Site = RealSite(cell) if execute else SimulatedSite(cell, scenario, parts)
        self.cell, self.render_mode = self.site.cell, render_mode
        self.task_code = TaskCode(self.cell)
        images = image_spaces(self.cell.camera.height, self.cell.camera.width)
        self.observation_space: spaces.Space[Any] = spaces.Dict(images | {"task": self.task_code.space})
        self._scan: Scan
        self._workspace: Workspace | None = None
        self.action_space = spaces.Box(-1, 1, (8,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """The options are `instruction`, which replaces the one drawn, and `trial`."""
        super().reset(seed=seed)
        self._text, self._task = self.site.reset(Start.of(seed, options, self.np_random))
        self._encoded = self.task_code.encode(self._task)
        self._results: list[str] = []
        return self._look()

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        action = checked_action(action, 8)
        result = self._attempt(self._grasp_for(action)) if action[7] >= 0 else "refused"
        self._results.append(result)
        observation, info = self._look()
        success, harm = self.site.judge(result)
        terminated = harm or result in ("done", "dropped", "refused")
        truncated = not terminated and len(self._results) >= self.cell.recovery.attempts
        return (
            observation,
            float(success - harm),
            terminated,
            truncated,
            info | {"result": result, "is_success": success},
        )

    def action_for(self, grasp: Grasp | None) -> Array:
        """The action for a grasp in the scan's frame, as `dentpick.plan` gives it. None refuses."""
        if grasp is None:
            return np.array([0, 0, 0, 0, 0, 0, 0, -1], np.float32)
        pose = self._believed().T_world_scan @ grasp.pose
        turn = Rotation.from_matrix(pose[:3, :3] @ STRAIGHT_DOWN.T).as_rotvec() / math.pi
        width = 2 * grasp.width / self.cell.gripper.stroke - 1
        return np.array([*(pose[:3, 3] - ACTION_CENTER) / ACTION_REACH, *turn, width, 1], np.float32)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return self._images(self._scan)[1]

    def close(self) -> None:
        self.site.close()

    def _grasp_for(self, action: Array) -> Grasp:
        turn = Rotation.from_rotvec(action[3:6] * math.pi).as_matrix()
        pose = rigid(turn @ STRAIGHT_DOWN, ACTION_CENTER + action[:3] * ACTION_REACH)
        return Grasp(pose, (action[6] + 1) / 2 * self.cell.gripper.stroke)

    def _attempt(self, grasp: Grasp) -> str:
        """A grasp with no collision-free route is "blocked", and nothing moves."""
        self._scan = self.site.scan_for_pick(self._scan)
        workspace, task = self._believed(), self._task
        part = workspace.part_nearest(grasp.pose[:3, 3])
        if part is None:
            return "blocked"
        routes = map(RoutePlanner(workspace, part, grasp).plan, self.site.goals(task, part, workspace))
        route = next(filter(None, routes), None)
        return self.site.attempt(route, workspace, task, "slip" in self._results) if route else "blocked"

    def _believed(self) -> Workspace:
        if self._workspace is None or self._workspace.inspection.scan.points is not self._scan.points:
            self._workspace = Workspace.of(inspect(self._scan, self.cell), self.cell, self.site.stowed)
        return self._workspace

    def _look(self) -> tuple[Observation, dict[str, Any]]:
        self._scan = scan = self.site.capture()
        depth, rgb = self._images(scan)
        observation = {"depth": observed_depth(depth), "rgb": rgb, "task": self._encoded.copy()}
        return observation, {"scan": scan, "instruction": self._text}

    def _images(self, scan: Scan) -> tuple[Array, Array]:
        """An unordered cloud is drawn over the camera's field, with 0 where no point falls."""
        lens, shape = lens_of(self.cell.camera), (self.cell.camera.height, self.cell.camera.width)
        colors = np.zeros((len(scan.points), 3), np.uint8) if scan.colors is None else scan.colors
        if scan.grid == shape:
            return scan.points[:, 2].reshape(shape).astype(np.float32), colors.reshape(*shape, 3).copy()
        shares = (lens.project(scan.points) + 0.5) / (lens.width, lens.height)
        shown = ((shares >= 0) & (shares < 1)).all(axis=1)
        column, row = (shares[shown] * shape[::-1]).astype(int).T
        depth, rgb = np.zeros(shape, np.float32), np.zeros((*shape, 3), np.uint8)
        depth[row, column], rgb[row, column] = scan.points[shown, 2], colors[shown]
        return depth, rgb
