"""The physical world: table, fixtures, robot and parts. Everything here is ground truth."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.distance import BOX
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.shapes import fixture_solids
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, apply, invert
from dentpick.objects.workpiece import Workpiece
from dentpick.sim.bullet import Bullet, body_frame, pybullet
from dentpick.sim.robot import ARM_JOINTS, FINGERS, add_robot
from dentpick.sim.sphere import Operator, Sphere
from dentpick.sim.stage import TABLE, Prop, robot_props

STEP = 1 / 200
STEPS_PER_TICK, COASTING_STEPS = 4, 2  # watchers and guards run once a tick
SOLVER_ITERATIONS, GENTLE_GRIP, ITERATIONS_A_NEWTON = 40, 15.0, 5
TABLE_FRICTION = 0.5  # Bullet multiplies the two bodies' coefficients; a part's is 1
TOUCHING, STACKED = 0.001, 0.005
ROLLING_FRICTION = 0.0003
PAD_TWIST_RADIUS = 0.004  # a soft pad resists twist as if its friction acted this far out
ANCHOR_TURN = math.radians(6)


class World:
    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.kinematics = kinematics_of(cell)
        self.bullet = Bullet()
        self.reset([])

    def reset(self, workpieces: Sequence[Workpiece]) -> None:
        """Rebuild everything: removing bodies leaks their shapes, and leaves history in the solver."""
        bullet = self.bullet
        bullet.resetSimulation()
        bullet.setGravity(0, 0, -9.81)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=STEP,  # a reset keeps the last, which would scale the first motor commands' force
            numSubSteps=0,
            numSolverIterations=SOLVER_ITERATIONS,
            frictionERP=0.9,
            deterministicOverlappingPairs=1,
        )
        self.steps = self._steps_at_once = 0
        self.contacts: Sequence[tuple] = ()  # at the end of the last tick
        self._positions: list[float] = []
        self.watchers: list[Callable[[], None]] = []
        self._anchored_at = (0.0, 0.0, 0.0, 0.0)
        self.table = self._add_fixed(TABLE)
        self.fixtures = [self._add_fixed(solid) for solid in fixture_solids(self.cell)]
        self.robot = add_robot(bullet, self.cell)
        for finger in FINGERS:
            self.set_pad_friction(finger, self.cell.gripper.pad_friction)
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
        return self.steps * STEP

    def step(self) -> None:
        if self.steps and self.steps % STEPS_PER_TICK == 0:  # after the watchers, which must see the contacts
            self._renew_anchors()
        self._advance(1)

    def coast(self) -> None:
        """A whole tick in fewer, longer steps: good for all but a grip, which would creep."""
        self._advance(STEPS_PER_TICK)

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / STEP)):
            self.step()

    def joints(self) -> Array:
        return np.array(self._joint_positions()[: len(ARM_JOINTS)])

    def tool_pose(self) -> Array:
        return self.kinematics.forward(self.joints())

    def gripper_width(self) -> float:
        return sum(self._joint_positions()[len(ARM_JOINTS) :])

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
        """The solver builds a grip up bit by bit. Cut short, it presses too weakly, and cones creep."""
        iterations = SOLVER_ITERATIONS if force <= GENTLE_GRIP else round(ITERATIONS_A_NEWTON * force)
        self.bullet.setPhysicsEngineParameter(numSolverIterations=iterations)

    def set_pad_friction(self, finger: int, friction: float) -> None:
        self.bullet.changeDynamics(
            self.robot, finger, lateralFriction=friction, spinningFriction=friction * PAD_TWIST_RADIUS
        )

    def _advance(self, steps: int) -> None:
        if steps != self._steps_at_once:
            self._steps_at_once, substeps = steps, COASTING_STEPS if steps > 1 else 0
            self.bullet.setPhysicsEngineParameter(fixedTimeStep=steps * STEP, numSubSteps=substeps)
        self.bullet.stepSimulation()
        self.steps, self._positions = self.steps + steps, []
        if self.steps % STEPS_PER_TICK == 0:
            self.contacts = self.bullet.getContactPoints()
            for watcher in self.watchers:
                watcher()

    def _joint_positions(self) -> list[float]:
        """Asked for once a step at most, since each question costs a quarter of a step."""
        if not self._positions:
            self._positions = [
                each[0] for each in self.bullet.getJointStates(self.robot, ARM_JOINTS + FINGERS)
            ]
        return self._positions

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


def _can_roll(solid: Solid) -> bool:
    return bool(solid.form != BOX and solid.pose[2, 2] < 0.9)
