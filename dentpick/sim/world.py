"""The physical world: table, fixtures, robot and parts. Everything here is ground truth."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.distance import BOX
from dentpick.cell.kinematics import JOINT_AXES, kinematics_of
from dentpick.cell.shapes import finger_solids, fixture_solids, link_solids, palm_solid
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, invert
from dentpick.objects.workpiece import Workpiece
from dentpick.sim.bullet import Bullet, body_frame, position_and_quaternion, pybullet
from dentpick.sim.pace import FINE, Pace
from dentpick.sim.sphere import Operator, Sphere
from dentpick.sim.stage import TABLE, Prop, robot_props

TABLE_FRICTION = 0.5  # Bullet multiplies the two bodies' coefficients; a part's is 1
TOUCHING, STACKED = 0.001, 0.005
ROLLING_FRICTION = 0.0003
PAD_TWIST_RADIUS = 0.004  # a soft pad resists twist as if its friction acted this far out
ANCHOR_TURN = math.radians(6)
ARM_JOINTS, FINGERS = [0, 1, 2, 3, 4, 5], [6, 7]
FINGER_SIDES = (1, -1)
LINK_MASSES = [8.0, 6.0, 4.0, 2.5, 1.0, 1.2, 0.15, 0.15]


class World:
    def __init__(self, cell: Cell, pace: Pace = FINE) -> None:
        self.cell, self.pace = cell, pace
        self.kinematics = kinematics_of(cell)
        self.bullet = Bullet()
        self.reset([])

    def reset(self, workpieces: Sequence[Workpiece]) -> None:
        """Rebuild everything: removing bodies leaks their shapes, and leaves history in the solver."""
        bullet = self.bullet
        bullet.resetSimulation()
        bullet.setGravity(0, 0, -9.81)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=self.pace.step,
            numSolverIterations=self.pace.iterations,
            frictionERP=0.9,
            deterministicOverlappingPairs=1,
        )
        self.steps = 0
        self.watchers: list[Callable[[], None]] = []
        self._anchored_at = (0.0, 0.0, 0.0, 0.0)
        self.table = self._add_fixed(TABLE)
        self.fixtures = [self._add_fixed(solid) for solid in fixture_solids(self.cell)]
        self.robot = self._add_robot()
        self.workpieces = list(workpieces)
        self._T_body_solid: dict[int, Array] = {}
        self.parts = [self._add_part(workpiece.solid) for workpiece in workpieces]
        self.touching = {
            frozenset(pair)
            for pair in combinations(self.parts, 2)
            if bullet.getClosestPoints(*pair, TOUCHING)
        }
        self._anchor_stacks()

    def close(self) -> None:
        self.bullet.close()

    @property
    def time(self) -> float:
        return self.steps * self.pace.step

    def step(self) -> None:
        tick = self.pace.steps_per_tick
        if self.steps and self.steps % tick == 0:  # after the watchers, which must see the contacts
            self._renew_anchors()
        self.bullet.stepSimulation()
        self.steps += 1
        if self.steps % tick == 0:
            for watcher in self.watchers:
                watcher()

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / self.pace.step)):
            self.step()

    def joints(self) -> Array:
        return np.array([state[0] for state in self.bullet.getJointStates(self.robot, ARM_JOINTS)])

    def tool_pose(self) -> Array:
        return self.kinematics.forward(self.joints())

    def gripper_width(self) -> float:
        return float(sum(state[0] for state in self.bullet.getJointStates(self.robot, FINGERS)))

    def solid(self, index: int) -> Solid:
        """Where a part is now."""
        spawned = self.workpieces[index].solid
        if index not in self._T_body_solid:
            self._T_body_solid[index] = invert(body_frame(spawned))
        return spawned.at(self.bullet.pose(self.parts[index]) @ self._T_body_solid[index])

    def props(self) -> list[Prop]:
        """Everything that moves, ready to draw."""
        parts = [Prop(w.mesh, self.solid(i).pose, w.color, i + 1) for i, w in enumerate(self.workpieces)]
        return [*parts, *robot_props(self.cell, self.joints(), self.gripper_width())]

    def bump(self, index: int, shift: Array) -> None:
        """Displace a part, as a passing hand would."""
        position, quaternion = self.bullet.getBasePositionAndOrientation(self.parts[index])
        self.bullet.resetBasePositionAndOrientation(
            self.parts[index], (position + shift).tolist(), quaternion
        )

    def hand_over_sphere(self, diameter: float, offset: Sequence[float] = (0.0, 0.002, 0.003)) -> None:
        """Hold a sphere between the open fingers, `offset` from the tool centre point, until they grip it."""
        sphere = Sphere.at(apply(self.tool_pose(), np.array(offset)), diameter)
        operator = Operator(
            self.bullet, self.robot, ARM_JOINTS[-1], sphere, self.cell.simulation.part_density
        )
        self.workpieces.append(sphere)
        self.parts.append(operator.body)
        self.watchers.append(operator.watch)

    def set_friction(self, index: int, factor: float) -> None:
        self.bullet.changeDynamics(self.parts[index], -1, lateralFriction=factor)

    def solve_for_grip(self, force: float) -> None:
        self.bullet.setPhysicsEngineParameter(numSolverIterations=self.pace.iterations_for(force))

    def set_pad_friction(self, finger: int, friction: float) -> None:
        self.bullet.changeDynamics(
            self.robot, finger, lateralFriction=friction, spinningFriction=friction * PAD_TWIST_RADIUS
        )

    def _renew_anchors(self) -> None:
        """Friction anchors stop a held part from creeping, but their normals do not turn with the gripper.

        They go stale as the arm swings, and squeeze a cone out. Refiltering a link drops its contacts.
        """
        orientation = self.bullet.getLinkState(self.robot, ARM_JOINTS[-1])[1]
        if abs(sum(a * b for a, b in zip(orientation, self._anchored_at, strict=True))) < math.cos(
            ANCHOR_TURN / 2
        ):
            self._anchored_at = orientation
            for finger in FINGERS:
                self.bullet.setCollisionFilterGroupMask(self.robot, finger, 1, -1)

    def _anchor_stacks(self) -> None:
        """Without anchors a stack creeps until it falls. With them, a part that can roll never stops."""
        solids = {body: workpiece.solid for body, workpiece in zip(self.parts, self.workpieces, strict=True)}
        for pair in self.touching:
            if any(solids[body].extreme(-Z) < -STACKED for body in pair):
                for body in pair:
                    self.bullet.changeDynamics(body, -1, frictionAnchor=int(not _can_roll(solids[body])))

    def _add_fixed(self, box: Solid) -> int:
        shape = self.bullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=box.dims[:3])
        body = int(self.bullet.createMultiBody(0, shape, -1, box.center.tolist(), useMaximalCoordinates=True))
        self.bullet.changeDynamics(body, -1, lateralFriction=TABLE_FRICTION)
        return body

    def _add_part(self, solid: Solid) -> int:
        body = self.bullet.free_body(solid, solid.volume * self.cell.simulation.part_density)
        self.bullet.changeDynamics(body, -1, lateralFriction=1.0, linearDamping=0, angularDamping=0)
        if _can_roll(solid):  # no other part need pay the solver for this
            self.bullet.changeDynamics(body, -1, rollingFriction=ROLLING_FRICTION)
        return body

    def _add_robot(self) -> int:
        bullet, kinematics, gripper = self.bullet, self.kinematics, self.cell.gripper
        base, *links = ([solid] for solid in link_solids(self.cell.arm))
        links[5].append(palm_solid(gripper).moved(kinematics.T_link6_tool))
        links += [finger_solids(gripper, side) for side in FINGER_SIDES]
        tool_position, tool_quaternion = position_and_quaternion(kinematics.T_link6_tool)
        base_position, base_quaternion = position_and_quaternion(kinematics.T_world_base)
        upright = [0, 0, 0, 1]
        self.robot = robot = int(
            bullet.createMultiBody(
                baseCollisionShapeIndex=bullet.compound(base),
                basePosition=base_position,
                baseOrientation=base_quaternion,
                linkMasses=LINK_MASSES,
                linkCollisionShapeIndices=[bullet.compound(solids) for solids in links],
                linkVisualShapeIndices=[-1] * 8,
                linkPositions=kinematics.joint_origins.tolist() + [tool_position] * 2,
                linkOrientations=[upright] * 6 + [tool_quaternion] * 2,
                linkInertialFramePositions=[[0, 0, 0]] * 8,
                linkInertialFrameOrientations=[upright] * 8,
                linkParentIndices=[0, 1, 2, 3, 4, 5, 6, 6],
                linkJointTypes=[pybullet.JOINT_REVOLUTE] * 6 + [pybullet.JOINT_PRISMATIC] * 2,
                linkJointAxis=JOINT_AXES.tolist() + [[side, 0, 0] for side in FINGER_SIDES],
            )
        )
        for joint, position in enumerate([*kinematics.home, gripper.stroke / 2, gripper.stroke / 2]):
            bullet.resetJointState(robot, joint, position)
        for finger in FINGERS:
            bullet.changeDynamics(robot, finger, frictionAnchor=1)
            self.set_pad_friction(finger, gripper.pad_friction)
        gear = bullet.createConstraint(
            robot, FINGERS[0], robot, FINGERS[1], pybullet.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0)
        )
        bullet.changeConstraint(gear, gearRatio=-1, erp=0.5, maxForce=500)
        return robot


def _can_roll(solid: Solid) -> bool:
    return bool(solid.form != BOX and solid.pose[2, 2] < 0.9)
