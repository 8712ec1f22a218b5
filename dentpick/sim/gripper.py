"""The simulated parallel gripper. It holds by friction alone."""

from dentpick.cell.devices import GripperState
from dentpick.cell.transforms import Z
from dentpick.sim.bullet import pybullet
from dentpick.sim.grip_loss import lost_share
from dentpick.sim.robot import FINGER_SIDES, FINGERS
from dentpick.sim.world import STEP, World

TOUCH_FORCE = 0.5
STALL_STEPS = 10
OPENING_FORCE = 40.0


class SimGripper:
    def __init__(self, world: World) -> None:
        self._world = world
        self._config = world.cell.gripper
        self.engaged = False  # from the start of a close to the end of the next open
        self.patch_lost = 0.0  # ground truth: the worse pad's share on a defect, in the last grip
        self.release_heights: dict[
            int, float
        ] = {}  # ground truth: above the table, when each part was let go
        self.drive(self._config.stroke, OPENING_FORCE)

    def open(self, width: float) -> None:
        if self.engaged and (held := self.held_part()) is not None:
            self.release_heights[held] = -self._world.solid(held).extreme(-Z)
        self._move(min(width, self._config.stroke), OPENING_FORCE)
        self.engaged = False

    def close(self, force: float) -> None:
        self.engaged = True
        self._world.solve_for_grip(force)
        self._move(0.0, force)
        self.weaken_pads_on_defects()

    def state(self) -> GripperState:
        loads = dict.fromkeys(FINGERS, 0.0)
        for contact in self._world.bullet.getContactPoints(self._world.robot):
            if contact[3] in loads:
                loads[contact[3]] += contact[9]
        both = min(loads.values()) > TOUCH_FORCE
        return GripperState(self._world.gripper_width(), both, max(loads.values()), "measured")

    def held_part(self) -> int | None:
        """Ground truth: the index of the part that both fingers press on."""
        world = self._world
        contacts = [c for c in world.bullet.getContactPoints(world.robot) if c[9] > 0]
        first, second = ({c[2] for c in contacts if c[3] == finger} for finger in FINGERS)
        return next((i for i, body in enumerate(world.parts) if body in first & second), None)

    def _move(self, width: float, force: float) -> None:
        """Until the fingers arrive or stall."""
        self.drive(width, force)
        last, still = self._world.gripper_width(), 0
        for _ in range(round(2 * self._config.stroke / self._config.speed / STEP) + STALL_STEPS):
            self._world.step()
            now = self._world.gripper_width()
            still = still + 1 if abs(now - last) < 0.05 * self._config.speed * STEP else 0
            if still == STALL_STEPS or abs(now - width) < 1e-4:
                return
            last = now

    def drive(self, width: float, force: float) -> None:
        for finger in FINGERS:
            self._world.bullet.setJointMotorControl2(
                self._world.robot,
                finger,
                pybullet.POSITION_CONTROL,
                targetPosition=width / 2,
                force=force,
                positionGain=0.5,
                maxVelocity=self._config.speed / 2,
            )

    def weaken_pads_on_defects(self) -> None:
        world, index = self._world, self.held_part()
        shares = [0.0, 0.0]
        if index is not None:
            solid, defects, tool = world.solid(index), world.workpieces[index].defects, world.tool_pose()
            shares = [
                min(1.0, sum(lost_share(solid, defect, self._config, tool, side) for defect in defects))
                for side in FINGER_SIDES
            ]
        self.patch_lost = max(shares)
        for finger, share in zip(FINGERS, shares, strict=True):
            kept = 1 - world.cell.simulation.defect_grip_loss * share
            world.set_pad_friction(finger, self._config.pad_friction * kept)
