"""The guided calibration: the operator agrees to every move before it is made."""

from collections.abc import Callable

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.devices import ArmState, Devices
from dentpick.cell.errors import DentpickError, MotionError
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.measured import Calibration
from dentpick.policies.grip import GENTLE_SPEED, Grip
from dentpick.real.calibration.poses import JAW_ROOM, calibration_poses, poses_before
from dentpick.real.calibration.spheres import Ball, SphereFinder
from dentpick.real.calibration.verdict import judge, rough_pose
from dentpick.real.clouds import unusable

CLOSE_PROMPT = "Hold the sphere midway between the pads, with your fingers clear of them. Close the gripper?"
OPEN_PROMPT = "Hold the sphere, so that it cannot fall. Open the gripper?"
AT_HOME = np.radians(0.5)
ENOUGH = 20  # sightings, short of which the poses are aimed again
MOST_ROUNDS = 3


def calibrate(
    devices: Devices, cell: Cell, diameter: float, confirm: Callable[[str], bool], camera: int = 0
) -> Calibration:
    """Starts and ends at home. A no from `confirm` raises, and leaves the arm and the grip as they are."""
    poses = calibration_poses(cell, diameter, camera)
    session = _Session(devices, cell, diameter, confirm, camera)
    session.take_sphere()
    session.show(poses, "Pose")
    for _ in range(MOST_ROUNDS - 1):
        found = rough_pose(session.tools, session.balls) if len(session.balls) < ENOUGH else None
        if found is None:
            break
        before = len(session.balls)
        session.show(poses_before(found, cell, diameter, camera), "Too few were in view. Extra pose")
        if len(session.balls) == before:
            break
    session.return_sphere()
    return judge(session.tools, session.balls, diameter, session.visited)


class _Session:
    def __init__(
        self, devices: Devices, cell: Cell, diameter: float, confirm: Callable[[str], bool], camera: int
    ) -> None:
        self._devices, self._cell, self._diameter, self._confirm = devices, cell, diameter, confirm
        self._camera, self._home = (devices.camera, *devices.extra_cameras)[camera], kinematics_of(cell).home
        self.tools: list[Array] = []
        self.balls: list[Ball] = []
        self.visited = 0

    def take_sphere(self) -> None:
        gripper = self._devices.gripper
        if np.abs(self._devices.arm.state().joints - self._home).max() > AT_HOME:
            raise MotionError("the arm is not at home: jog it to arm.home_deg with the pendant")
        background = self._camera.capture()
        if problem := unusable(background):
            raise DentpickError(problem)
        self._finder = SphereFinder(background, self._diameter)
        state = gripper.state()
        if not state.contact and state.width < self._diameter + JAW_ROOM:
            gripper.open(self._cell.gripper.stroke)
        self._ask(CLOSE_PROMPT)
        gripper.close(self._cell.gripper.force)
        if not gripper.state().contact:
            raise DentpickError("the gripper closed on nothing: hold the sphere between the pads")
        self._grip = Grip(self._devices, self._cell.gripper.stroke)

    def show(self, poses: list[ArmState], label: str) -> None:
        for number, pose in enumerate(poses, 1):
            x, y, z = pose.T_world_tool[:3, 3]
            self._move(
                pose.joints, f"{label} {number} of {len(poses)}: move to ({x:.3f}, {y:.3f}, {z:.3f}) m?"
            )
            ball = self._finder.find(self._camera.capture())
            self.visited += 1
            if ball:  # by now the arm has settled
                self.tools.append(self._devices.arm.state().T_world_tool)
                self.balls.append(ball)
        if poses:
            self._move(self._home, "Move back home?")

    def return_sphere(self) -> None:
        self._ask(OPEN_PROMPT)
        self._devices.gripper.open(self._cell.gripper.stroke)

    def _move(self, joints: Array, question: str) -> None:
        self._ask(question)
        if self._grip.is_lost() or not self._grip.carry([joints], GENTLE_SPEED):
            cause = "the sphere fell" if self._grip.is_lost() else "a move was cut short"
            raise MotionError(f"{cause}: jog the arm home and calibrate again")

    def _ask(self, question: str) -> None:
        if not self._confirm(question):
            raise DentpickError("calibration was stopped: the arm and the grip are left as they are")
