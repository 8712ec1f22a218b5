"""Robotiq 2F grippers. The activate bit is never cleared and automatic release never set: both drop parts."""

import math
import struct
import threading
import time
from contextlib import ExitStack, suppress

from dentpick.cell.errors import DeviceError
from dentpick.real.grippers.base import ModbusGripper, Motion, Status

COMMAND, STATUS = 0x03E8, 0x07D0
ACTIVATE, GO, READY = 0x01, 0x08, 0x31
MOTIONS: tuple[Motion, ...] = "moving", "holding", "holding", "arrived"
KEEP_ALIVE_PERIOD, TRAFFIC_LAPSE = 0.2, 1.0
NOT_ACTIVATED, NO_TRAFFIC = (5, 7), 9
RESTART = "take out any part, switch it off and on, then run `dentpick doctor --execute`"
FAULTS = {
    5: f"activation is unfinished: {RESTART}",
    7: f"it is not activated: {RESTART}",
    8: "it is too hot: let it cool",
    9: "it hears no traffic, or its communication chip is not ready: check its cable and power",
    10: f"its supply voltage is too low: check the supply, {RESTART}",
    11: f"an automatic release is under way: {RESTART}",
    12: f"an internal fault: {RESTART}",
    13: f"activation failed: {RESTART}",
    14: f"overcurrent: {RESTART}",
    15: f"an automatic release has finished: {RESTART}",
}


class RobotiqGripper(ModbusGripper):
    table = "gripper.robotiq"

    @property
    def is_ready(self) -> bool:
        return self._read()[0] & READY == READY

    def _status(self) -> Status:
        flags, target, count = self._read()
        return Status(MOTIONS[flags >> 6], count, target)

    def _send_move(self, count: int, force_share: float) -> None:
        speed = round(255 * self._settings.speed_percent / 100)
        # Never 0, as a precaution: a drop shows only if the fingers go on pressing after they stop.
        self._command(ACTIVATE | GO, count, speed, max(1, round(255 * force_share)))

    def _send_initialise(self) -> None:
        self._command(ACTIVATE, 0, 0, 0)

    def _begin(self, stack: ExitStack) -> None:
        self._reading = threading.Lock()
        self._last_request = self._steady_since = -math.inf
        super()._begin(stack)
        done = threading.Event()
        thread = threading.Thread(target=self._keep_alive, args=[done], name="robotiq", daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(done.set)

    def _keep_alive(self, done: threading.Event) -> None:
        with suppress(DeviceError):  # the link keeps it for the next caller
            while not done.wait(KEEP_ALIVE_PERIOD):
                self._read()

    def _command(self, flags: int, count: int, speed: int, force: int) -> None:
        self._link.write_many(COMMAND, [flags << 8, count, speed << 8 | force])

    def _read(self) -> tuple[int, int, int]:
        """The flags, the position requested and the position reached."""
        with self._reading:
            asked = time.monotonic()
            registers = self._link.read(STATUS, 3)
            if (answered := time.monotonic()) - self._last_request > TRAFFIC_LAPSE:
                self._steady_since = answered
            self._last_request, steady_for = asked, asked - self._steady_since
        flags, _, fault, target, count, _ = struct.pack(">3H", *registers)
        # Every new connection finds fault 9. It counts once it has outlasted steady traffic.
        is_expected = (fault == NO_TRAFFIC and steady_for < TRAFFIC_LAPSE) or (
            fault in NOT_ACTIVATED and flags & READY != READY
        )
        if fault and not is_expected:
            self._link.fail(f"the gripper reports fault {fault}, {FAULTS.get(fault, f'unknown: {RESTART}')}")
        return flags, target, count
