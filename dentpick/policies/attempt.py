"""One try at one grasp, watched through the camera and the gripper's feedback."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from dentpick.cell.devices import Devices
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.task import Task
from dentpick.cell.transforms import Z, apply, invert
from dentpick.perception.tracking import track
from dentpick.policies.grasps import opening_for
from dentpick.policies.grip import GENTLE_SPEED, Grip
from dentpick.policies.routes import Route, RoutePlanner
from dentpick.policies.workspace import Workspace

Result = Literal["done", "moved", "force", "empty", "slip", "dropped"]
Phase = Literal["planned", "descending", "lifted", "delivered"]
Observer = Callable[[Phase, Route], None]

FALL = 0.035  # pads that lose a part this far above its top did not just slide off it
STILL = 0.002  # a part that seems to have moved less than this has not


class Attempt:
    """Starts at home and ends there, unless it ends holding the part or has dropped it."""

    def __init__(
        self, devices: Devices, workspace: Workspace, task: Task, observer: Observer | None = None
    ) -> None:
        self._devices, self._workspace, self._task = devices, workspace, task
        self._cell = workspace.cell
        self._notify: Observer = observer or (lambda phase, route: None)

    def run(self, route: Route, firm: bool = False) -> Result:
        """`firm` grips harder, though below the alarm, and carries gently."""
        arm, config = self._devices.arm, self._cell.gripper
        self._force = (config.force + config.force_alarm) / 2 if firm else config.force
        self._speed = GENTLE_SPEED if firm or "gentle" in self._task.constraints else 1.0
        self._opening = float(opening_for(route.grasp.width, config, route.grasp.jaw_room))
        self._notify("planned", route)
        self._devices.gripper.open(self._opening)
        for joints in route.approach:
            arm.move_joints(joints)
        followed = self._follow_part(route) if self._cell.recovery.enabled else route
        route = followed or route
        result = self._grip_and_lift(route) if followed else "moved"
        if result == "done":
            self._notify("lifted", route)
            return self._deliver(route)
        if result == "dropped":
            return result
        self._devices.gripper.open(self._opening)
        arm.move_linear(route.hover)
        for joints in route.retreat(kinematics_of(self._cell).home):
            arm.move_joints(joints)
        return result

    def _follow_part(self, route: Route) -> Route | None:
        """Look under the hovering gripper, and go after a part that has moved only a little."""
        workspace, solid = self._workspace, route.part.solid
        neighbours = [part.solid for part in workspace.parts if part.id != route.part.id]
        now = track(
            route.part,
            neighbours,
            self._devices.camera.capture(),
            workspace.inspection.table,
            workspace.T_world_scan,
        )
        if now is None:
            return None
        motion = now.pose @ invert(solid.pose)
        pads = apply(route.grasp.pose, np.array([[0.5, 0, 0], [-0.5, 0, 0]]) * route.grasp.width)
        deviation = np.linalg.norm(apply(motion, pads) - pads, axis=1).max()
        if deviation < STILL:
            return route
        if deviation > self._cell.recovery.max_deviation:
            return None
        planner = RoutePlanner(
            workspace, route.part.moved(motion), route.grasp.moved(motion), self._devices.arm.state().joints
        )
        followed = planner.plan(route.place)
        if followed is None:
            return None
        for joints in followed.approach:
            self._devices.arm.move_joints(joints)
        return replace(followed, approach=route.approach + followed.approach)

    def _grip_and_lift(self, route: Route) -> Result:
        arm, gripper = self._devices.arm, self._devices.gripper
        self._notify("descending", route)
        if not arm.move_linear(route.grasp.pose, guard=self._force_alarm):
            return "force"
        gripper.close(self._force)
        state = gripper.state()
        if self._force_alarm():
            return "force"
        if not state.contact or abs(state.width - route.grasp.width) > route.grasp.width_tolerance:
            return "empty"
        self._grip = grip = Grip(self._devices, self._opening)
        if arm.move_linear(route.lift, self._speed, grip.is_slipping) and not grip.is_slipping():
            return "done"
        if gripper.state().contact:  # set it down before letting go
            arm.move_linear(route.grasp.pose, GENTLE_SPEED, self._force_alarm)
        elif arm.state().T_world_tool[2, 3] > route.part.solid.extreme(Z) + FALL:
            return "dropped"
        return "slip"

    def _deliver(self, route: Route) -> Result:
        if route.delivery is None:
            return "done"
        if not self._grip.deliver(route.delivery, self._speed):
            return "dropped"
        self._notify("delivered", route)
        return "done"

    def _force_alarm(self) -> bool:
        state = self._devices.gripper.state()
        return state.force_source != "commanded" and (state.force or 0.0) > self._cell.gripper.force_alarm
