"""Steering the tool and the fingers afresh in every period, as a learned policy does."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.sim.arm import drive_joints, spin_joints
from dentpick.sim.gripper import OPENING_FORCE, TOUCH_FORCE, SimGripper
from dentpick.sim.robot import FINGER_SIDES, FINGERS
from dentpick.sim.steering import PERIOD, Steering
from dentpick.sim.world import STEP, STEPS_PER_TICK, World

SQUARELY = 0.5  # least cosine between a contact's normal and a pad's, for it to be on the pad's face
SHARES = np.linspace(0, 1, round(PERIOD / STEP) + 1)
# The weights of the last three targets in the joints' positions, before and after each step of a period.
# It is a quadratic B-spline, so the speed has no jumps, which would jerk a part out of the fingers.
BLEND = np.column_stack([(1 - SHARES) ** 2 / 2, 0.5 + SHARES * (1 - SHARES), SHARES**2 / 2])


class Servo:
    def __init__(self, world: World, gripper: SimGripper) -> None:
        self._world, self._gripper, self.steering = world, gripper, Steering(world.cell)
        self._knots = np.tile(self.steering.joints, (3, 1))
        self.force, self.is_pinching = 0.0, False  # what a gripper would report
        self.held: int | None = None  # ground truth: the part that both fingers press on
        self.touched: set[int] = set()  # ground truth: every part that a finger has pressed on
        self._weakened_for: int | None = None
        self._is_touching = False
        while world.steps % STEPS_PER_TICK:  # so that each period ends with a tick
            world.step()
        world.solve_for_grip(world.cell.gripper.force)
        world.watchers.insert(0, self._feel)  # before the referee, which asks whether the grip is engaged

    def step(self, velocity: Array, width: float) -> None:
        """One period. `velocity` is in metres and radians a second; the fingers make for `width`."""
        world = self._world
        self.steering.advance(velocity)
        self._knots[:2], self._knots[2] = self._knots[1:], self.steering.joints
        is_closing = width < world.gripper_width()
        self._gripper.drive(width, world.cell.gripper.force if is_closing else OPENING_FORCE)
        path = BLEND @ self._knots
        for first in range(0, len(path) - 1, STEPS_PER_TICK):
            self._follow(path[first : first + STEPS_PER_TICK + 1])
        if self.held not in (None, self._weakened_for):
            self._gripper.weaken_pads_on_defects()
        self._weakened_for = self.held

    def _follow(self, path: Array) -> None:
        """For one tick. Only while the robot touches something must the physics be fine."""
        world = self._world
        if not self._is_touching:
            spin_joints(world, ((path[-1] - world.joints()) / (STEPS_PER_TICK * STEP)).tolist())
            world.coast()
            return
        for positions, speeds in zip(path.tolist(), (np.diff(path, axis=0) / STEP).tolist(), strict=False):
            drive_joints(world, positions, speeds)
            world.step()

    def _feel(self) -> None:
        """The grip counts as engaged, and so may touch parts, while only the pads' faces touch anything."""
        world, was_touching = self._world, self._is_touching
        self._is_touching = world.robot in [body for contact in world.contacts for body in contact[1:3]]
        if not (self._is_touching or was_touching):
            return
        x, y, z = self.steering.pose[:3, 0].tolist()
        loads, pressed, on_faces = [0.0, 0.0], (set[int](), set[int]()), True
        for contact in world.bullet.getContactPoints(world.robot):
            if contact[3] in FINGERS and contact[9] > 0:
                finger, normal = FINGERS.index(contact[3]), contact[7]
                loads[finger] += contact[9]
                pressed[finger].update(i for i, body in enumerate(world.parts) if body == contact[2])
                outwards = FINGER_SIDES[finger] * (normal[0] * x + normal[1] * y + normal[2] * z)
                on_faces &= outwards > SQUARELY or contact[9] < TOUCH_FORCE
        self._gripper.engaged = on_faces
        self.force, self.is_pinching = max(loads), min(loads) > TOUCH_FORCE
        self.held = min(pressed[0] & pressed[1], default=None)
        self.touched |= pressed[0] | pressed[1]
