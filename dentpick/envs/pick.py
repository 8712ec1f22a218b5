"""`dentpick/Pick-v0`: one step is one whole grasp."""

import math
from pathlib import Path
from typing import Any, ClassVar, get_args

import gymnasium
import numpy as np
from gymnasium import spaces
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.cell.task import Condition, Location, Shape
from dentpick.cell.transforms import X, rigid, rotation
from dentpick.envs.sites import RealSite, SimulatedSite, Site
from dentpick.perception.inspection import inspect
from dentpick.policies.grasps import Grasp
from dentpick.policies.routes import RoutePlanner
from dentpick.policies.workspace import Workspace
from dentpick.sim.camera import lens_of

Observation = dict[str, Array]
ACTION_CENTER, ACTION_REACH = np.array([0.0, 0.0, 0.06]), np.array([0.3, 0.3, 0.06])
STRAIGHT_DOWN = rotation(X, math.pi)
FARTHEST = 5.0


class PickEnv(gymnasium.Env[Observation, Array]):
    """The action is a grasp: position (3), rotation vector from straight down (3), width, and act or refuse.

    The reward is 1 for delivering a part that satisfies the instruction, or for refusing when none does;
    -1 for a wrong part, a collision or a drop; and otherwise 0.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 1}  # type: ignore[misc]

    def __init__(
        self,
        cell: Cell | str | Path | None = None,
        scenario: str = "paper",
        render_mode: str | None = None,
        execute: bool = False,
    ) -> None:
        """A cell file that names real devices is simulated, unless `execute` is set."""
        self._site: Site = RealSite(cell) if execute else SimulatedSite(cell, scenario)
        self.cell, self.render_mode = self._site.cell, render_mode
        self._fields = {
            "kind": ("any", *get_args(Shape), *self.cell.parts),
            "defect": get_args(Condition),
            "location": (None, *get_args(Location)),
            "place": (None, *self.cell.places),
        }
        image = self.cell.camera.height, self.cell.camera.width
        self.observation_space: spaces.Space[Any] = spaces.Dict(
            depth=spaces.Box(0, FARTHEST, image, np.float32),
            rgb=spaces.Box(0, 255, (*image, 3), np.uint8),
            task=spaces.MultiDiscrete([len(values) for values in self._fields.values()]),
        )
        self._scan: Scan
        self._workspace: Workspace | None = None
        self.action_space = spaces.Box(-1, 1, (8,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options={"instruction": text}` replaces the drawn instruction."""
        super().reset(seed=seed)
        scene_seed = int(self.np_random.integers(2**63)) if seed is None else seed
        self._text, self._task = self._site.reset(scene_seed, (options or {}).get("instruction"))
        if self._task.asks_for_verdicts or self._task.count != 1:
            raise InputError(f'an episode is one pick, but "{self._text}" is a job')
        self._results: list[str] = []
        return self._look()

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        action = np.asarray(action, float)
        if action.shape != (8,) or not np.isfinite(action).all():
            raise InputError("an action is 8 finite numbers between -1 and 1")
        result = self._attempt(self._grasp_for(np.clip(action, -1, 1))) if action[7] >= 0 else "refused"
        self._results.append(result)
        observation, info = self._look()
        success, harm = self._site.judge(result)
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
        self._site.close()

    def _grasp_for(self, action: Array) -> Grasp:
        turn = Rotation.from_rotvec(action[3:6] * math.pi).as_matrix()
        pose = rigid(turn @ STRAIGHT_DOWN, ACTION_CENTER + action[:3] * ACTION_REACH)
        return Grasp(pose, (action[6] + 1) / 2 * self.cell.gripper.stroke)

    def _attempt(self, grasp: Grasp) -> str:
        """A grasp with no collision-free route is "blocked", and nothing moves."""
        self._scan = self._site.scan_for_pick(self._scan)
        workspace, task = self._believed(), self._task
        part = workspace.part_nearest(grasp.pose[:3, 3])
        if part is None:
            return "blocked"
        routes = map(RoutePlanner(workspace, part, grasp).plan, self._site.goals(task, part, workspace))
        route = next(filter(None, routes), None)
        return self._site.attempt(route, workspace, task, "slip" in self._results) if route else "blocked"

    def _believed(self) -> Workspace:
        if self._workspace is None or self._workspace.inspection.scan.points is not self._scan.points:
            self._workspace = Workspace.of(inspect(self._scan, self.cell), self.cell, self._site.stowed)
        return self._workspace

    def _look(self) -> tuple[Observation, dict[str, Any]]:
        self._scan = scan = self._site.capture()
        depth, rgb = self._images(scan)
        observation = {
            "depth": np.where(depth < FARTHEST, depth, np.float32(0)),
            "rgb": rgb,
            "task": np.array(
                [values.index(getattr(self._task, name)) for name, values in self._fields.items()]
            ),
        }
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
