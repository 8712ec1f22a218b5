"""DH Robotics PGE, PGC and AG grippers. One register a request, as their maker's own driver does it."""

from dentpick.real.grippers.base import ModbusGripper, Motion, Status

INITIALISE, FORCE, TARGET, SPEED = 0x0100, 0x0101, 0x0103, 0x0104
READINESS, MOTION, POSITION = 0x0200, 0x0201, 0x0202
FULL_INITIALISATION, READY = 0xA5, 1
WEAKEST_PERCENT = 20
MOTIONS: tuple[Motion, ...] = "moving", "arrived", "holding", "dropped"


class DhGripper(ModbusGripper):
    table = "gripper.dh"

    @property
    def is_ready(self) -> bool:
        return self._link.read(READINESS) == [READY]

    def _status(self) -> Status:
        [motion] = self._link.read(MOTION)  # first, so that a position said to be at rest is the final one
        if motion >= len(MOTIONS):
            self._link.fail(f"the gripper reports the unknown state {motion}: check that it is a DH gripper")
        [count] = self._link.read(POSITION)
        return Status(MOTIONS[motion], count)

    def _send_move(self, count: int, force_share: float) -> None:
        self._link.write(FORCE, round(WEAKEST_PERCENT + force_share * (100 - WEAKEST_PERCENT)))
        self._link.write(SPEED, self._settings.speed_percent)
        self._link.write(TARGET, count)

    def _send_initialise(self) -> None:
        self._link.write(INITIALISE, FULL_INITIALISATION)
