"""A part in the air: turned before the cameras, then delivered or put back."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.devices import Devices
from dentpick.cell.places import Place
from dentpick.cell.shapes import gripper_solids
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, angle_between, invert, rigid
from dentpick.perception.fusion.cameras import with_poses
from dentpick.perception.fusion.survey import Survey
from dentpick.perception.fusion.views import view_of
from dentpick.policies.clearing import bare_spots
from dentpick.policies.delivery import GENTLE_GAP, Delivery, delivery_to, setting_down
from dentpick.policies.grasps import opening_for
from dentpick.policies.grip import Grip
from dentpick.policies.jobs.endings import Ending
from dentpick.policies.jobs.packing import Stowage, free_spots
from dentpick.policies.jobs.showing import ViewPlanner
from dentpick.policies.loop import EXPLANATIONS
from dentpick.policies.motion import Motion
from dentpick.policies.routes import Route
from dentpick.policies.workspace import Workspace

MOST_VIEWS = 10  # in one grip
LARGEST_CREEP = 0.002
LARGEST_SAG = np.radians(12)  # a part that turns this far between the pads is turned no more


class Hold:
    """Starts with the part lifted along its route, and ends with the arm at home or the part lifted again."""

    def __init__(self, devices: Devices, workspace: Workspace, route: Route, speed: float) -> None:
        self._devices, self._workspace, self._route, self._speed = devices, workspace, route, speed
        grasp, self._cell = route.grasp, workspace.cell
        self._grip = Grip(devices, float(opening_for(grasp.width, self._cell.gripper, grasp.jaw_room)))
        self._motion = Motion(workspace, route.part, grasp)
        self._way_back = [devices.arm.state().joints]

    def show(self, survey: Survey, is_settled: Callable[[], bool]) -> None:
        """Add views to the survey until it settles the question, or this grip has no more to show."""
        workspace, route = self._workspace, self._route
        gripper = gripper_solids(self._cell.gripper, self._devices.gripper.state().width)
        planner = ViewPlanner(survey, gripper, workspace)
        T_tool_part = as_gripped = invert(route.grasp.pose) @ survey.part.solid.pose
        for _ in range(MOST_VIEWS):
            if is_settled() or angle_between(T_tool_part, as_gripped) > LARGEST_SAG:
                break
            here = self._way_back[0]
            views = planner.next_views(T_tool_part, here)
            view = next(
                (each for each in views if self._motion.swing_is_clear(here, each.joints, True)), None
            )
            if view is None:
                break
            planner.untried[view.aspect] = False
            self._carry([view.joints])
            self._way_back.insert(0, view.joints)
            T_tool_part = self._look(survey, T_tool_part, gripper)
        # Of its shift, only a creep towards the fingertips is believed: the rest may be the calibration's.
        creep = np.clip((T_tool_part - as_gripped)[2, 3], 0, LARGEST_CREEP)
        sag = rigid(as_gripped[:3, :3] @ T_tool_part[:3, :3].T, -creep * Z)
        self._motion = Motion(workspace, route.part, replace(route.grasp, pose=route.grasp.pose @ sag))

    def deliver(self, place: Place, is_gentle: bool, stowage: Stowage) -> Solid | None:
        """The part where it now rests; None if the place has no room for it, and nothing has moved."""
        solid = self._route.part.solid
        spots = free_spots(place, solid, self._workspace)
        if (delivery := delivery_to(place, spots, self._motion, self._way_back, is_gentle)) is None:
            return None
        stowage.add(resting := solid.moved(delivery.transfer(self._motion.grasp)))
        self._set_down(delivery)
        return resting

    def set_aside(self) -> Array | None:
        """On a bare spot of the table, if there is one. Gives how the part has moved in all."""
        for spot in bare_spots(self._route.part, self._workspace):
            if delivery := delivery_to(spot, [np.array(spot.center)], self._motion, self._way_back, True):
                self._set_down(delivery)
                return delivery.transfer(self._motion.grasp)
        return None

    def put_back(self) -> None:
        """Where and as it lay. If no straighter way is clear, the arm retraces its own."""
        route, raised = self._route, rigid(position=GENTLE_GAP * Z)
        sag = invert(route.grasp.pose) @ self._motion.grasp.pose
        release, over, above = raised @ route.grasp.pose @ sag, route.lift @ sag, route.hover @ sag
        delivery = setting_down(release, over, self._motion, self._way_back, is_gentle=True, above=above)
        homeward = route.retreat(self._motion.kinematics.home)
        self._set_down(
            delivery or Delivery(self._way_back[1:], raised @ route.grasp.pose, route.hover, homeward, True)
        )

    def keep(self) -> None:
        """Hold it upright above where it lay."""
        self._carry(self._way_back[1:])

    def _look(self, survey: Survey, T_tool_part: Array, gripper: list[Solid]) -> Array:
        """Returns where in the gripper the part now is."""
        T_world_tool = self._devices.arm.state().T_world_tool
        screens = [solid.moved(T_world_tool) for solid in gripper]
        expected = survey.part.at(T_world_tool @ T_tool_part)
        first = replace(self._devices.camera.capture(), T_world_scan=self._workspace.T_world_scan)
        scans = with_poses([first, *(camera.capture() for camera in self._devices.extra_cameras)], self._cell)
        for scan in reversed(scans):  # the first camera has the last word on where the part is
            assert scan.T_world_scan is not None
            if view := view_of(expected, scan, scan.T_world_scan, screens, self._cell):
                survey.add(view)
                T_tool_part = invert(T_world_tool) @ view.pose
        return T_tool_part

    def _carry(self, targets: list[Array]) -> None:
        if not self._grip.carry(targets, self._speed):
            raise Ending("dropped", EXPLANATIONS["dropped"])

    def _set_down(self, delivery: Delivery) -> None:
        if not self._grip.deliver(delivery, self._speed):
            raise Ending("dropped", EXPLANATIONS["dropped"])
