"""A part between the pads, watched through the gripper's feedback."""

from dentpick.cell.arrays import Array
from dentpick.cell.devices import Devices, GripperState
from dentpick.policies.delivery import Delivery

SLIP_WIDTH = 0.0015
GENTLE_SPEED = 0.5


class Grip:
    def __init__(self, devices: Devices, opening: float) -> None:
        """The fingers have just closed on the part. They will let go as wide as `opening`."""
        self._devices, self._opening = devices, opening
        self._width = devices.gripper.state().width

    def is_slipping(self) -> bool:
        state = self._devices.gripper.state()
        return abs(state.width - self._width) > SLIP_WIDTH or self._shows_loss(state)

    def is_lost(self) -> bool:
        return self._shows_loss(self._devices.gripper.state())

    def carry(self, targets: list[Array], speed: float = 1.0) -> bool:
        """Through the joint targets. False if the part fell, and the arm then stops."""
        arm = self._devices.arm
        return (
            all(not self.is_lost() and arm.move_joints(q, speed, self.is_lost) for q in targets)
            and not self.is_lost()
        )

    def deliver(self, delivery: Delivery, speed: float = 1.0) -> bool:
        """Set the part down and go home. False if it fell."""
        arm, descent = self._devices.arm, GENTLE_SPEED if delivery.is_gentle else speed
        if not (
            self.carry(delivery.carry, speed) and arm.move_linear(delivery.release, descent, self.is_lost)
        ):
            return False
        self._devices.gripper.open(self._opening)
        arm.move_linear(delivery.above)
        for joints in delivery.homeward:
            arm.move_joints(joints)
        return True

    def _shows_loss(self, state: GripperState) -> bool:
        """A measured force can flicker, but a gripper that only reports its state has waited to be sure."""
        return not state.contact and (
            state.force_source != "measured" or self._width - state.width > SLIP_WIDTH
        )
