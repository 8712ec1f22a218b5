"""The simulated arm: jerk-limited straight moves, tracked by the joints' motors."""

import math

import numpy as np
from ruckig import ControlInterface, InputParameter, Ruckig, Trajectory

from dentpick.cell.arrays import Array
from dentpick.cell.devices import ArmState, Guard
from dentpick.cell.transforms import angle_between
from dentpick.sim.bullet import pybullet
from dentpick.sim.robot import ARM_JOINTS
from dentpick.sim.world import STEP, STEPS_PER_TICK, World

TORQUES = [400.0, 400.0, 200.0, 60.0, 60.0, 40.0]
POSITION_GAINS = [0.3] * 6
TURN_RADIUS = 0.15  # a turn of the tool is timed like an arc of this radius
BRAKING = 4.0  # times the acceleration allowed in the move
LINE_SAMPLE = 0.002


class SimArm:
    def __init__(self, world: World) -> None:
        self._world = world
        self._commanded = world.joints()
        self._stopping = False
        drive_joints(self._world, self._commanded.tolist(), [0.0] * 6)

    def state(self) -> ArmState:
        return ArmState(self._world.joints(), self._world.tool_pose())

    def stop(self) -> None:
        self._stopping = True

    def move_joints(self, joints: Array, speed: float = 1.0, guard: Guard | None = None) -> bool:
        self._world.kinematics.require_within_limits(joints)
        return self._follow(np.array([self._commanded, joints]), math.inf, math.inf, speed, guard)

    def move_linear(self, T_world_tool: Array, speed: float = 1.0, guard: Guard | None = None) -> bool:
        kinematics, config = self._world.kinematics, self._world.cell.arm
        start = kinematics.forward(self._commanded)
        shift = float(np.linalg.norm(T_world_tool[:3, 3] - start[:3, 3]))
        length = max(shift, TURN_RADIUS * angle_between(start, T_world_tool), 1e-6)
        shares = np.linspace(0, 1, math.ceil(length / LINE_SAMPLE) + 1)
        path = kinematics.required_line(self._commanded, T_world_tool, shares)
        return self._follow(path, config.tool_speed / length, config.tool_acceleration / length, speed, guard)

    def _follow(
        self, path: Array, rate: float, acceleration: float, speed: float, guard: Guard | None
    ) -> bool:
        """Run along evenly spaced joint samples. Timing one path parameter keeps the joints in phase."""
        config = self._world.cell.arm
        sweep = np.degrees(np.abs(np.diff(path, axis=0)).max(axis=0)) * (len(path) - 1) + 1e-3
        motion = InputParameter(1)
        motion.target_position = [1.0]
        motion.max_velocity = [min(rate, (config.speed_deg / sweep).min()) * speed]
        motion.max_acceleration = [min(acceleration, (config.acceleration_deg / sweep).min()) * speed**2]
        motion.max_jerk = [motion.max_acceleration[0] / config.jerk_time * speed]
        self._stopping = False
        interrupted_at = self._play(path, motion, guard)
        if interrupted_at is not None:
            motion.control_interface = ControlInterface.Velocity
            motion.current_position, motion.current_velocity, motion.current_acceleration = interrupted_at
            motion.max_acceleration = [BRAKING * motion.max_acceleration[0]]
            motion.max_jerk = [BRAKING**2 * motion.max_jerk[0]]
            self._stopping = False
            self._play(path, motion, None)
        drive_joints(self._world, self._commanded.tolist(), [0.0] * 6)
        return interrupted_at is None

    def _play(
        self, path: Array, motion: InputParameter, guard: Guard | None
    ) -> tuple[list[float], ...] | None:
        """Step through one profile. If it is interrupted, return its state at that moment."""
        trajectory = Trajectory(1)
        Ruckig(1).calculate(motion, trajectory)
        states = [
            trajectory.at_time(step * STEP) for step in range(math.ceil(trajectory.duration / STEP) + 1)
        ]
        shares, knots = [state[0][0] for state in states], np.linspace(0, 1, len(path))
        joints = np.column_stack([np.interp(shares, knots, column) for column in path.T])
        velocities = np.diff(joints, axis=0) / STEP
        # A motor corrects towards where it should be now, and adds the step's own velocity.
        for step, (position, velocity) in enumerate(
            zip(joints.tolist(), velocities.tolist(), strict=False), 1
        ):
            drive_joints(self._world, position, velocity)
            self._world.step()
            if self._stopping or (guard and step % STEPS_PER_TICK == 0 and guard()):
                self._commanded = joints[step]
                return tuple(states[step])
        self._commanded = joints[-1]
        return None


def drive_joints(world: World, positions: list[float], velocities: list[float]) -> None:
    world.bullet.setJointMotorControlArray(
        world.robot, ARM_JOINTS, pybullet.POSITION_CONTROL, positions, velocities, TORQUES, POSITION_GAINS
    )


def spin_joints(world: World, velocities: list[float]) -> None:
    world.bullet.setJointMotorControlArray(
        world.robot, ARM_JOINTS, pybullet.VELOCITY_CONTROL, targetVelocities=velocities, forces=TORQUES
    )
