"""The two register maps, written from their descriptions and not from the drivers."""

import math
import struct
import time

from dentpick.emulators.grippers.fingers import Fingers
from dentpick.emulators.grippers.modbus import ILLEGAL_ADDRESS, ILLEGAL_VALUE, Refusal


class RegisterMap:
    usual_force_range: tuple[float, float]  # for a cell file that gives none

    def __init__(self, fingers: Fingers, force_range: tuple[float, float] | None) -> None:
        self.force_range = force_range or self.usual_force_range
        self.fault = 0
        self._fingers = fingers

    def _newtons(self, share: float) -> float:
        weakest, strongest = self.force_range
        return weakest + share * (strongest - weakest)


class DhRegisters(RegisterMap):
    usual_force_range = 15.0, 50.0  # the PGE-50's
    _force_percent = _speed_percent = 100

    def read(self, address: int, count: int) -> list[int]:
        self._refuse_if_faulty()
        fingers, report = self._fingers, self._fingers.report()
        motion = {"moving": 0, "arrived": 1, "holding": 2, "blocked": 2, "dropped": 3}[report.motion]
        values = {
            0x0101: self._force_percent,  # the setpoint, whatever the fingers press with
            0x0103: fingers.target,
            0x0104: self._speed_percent,
            0x0200: 2 if fingers.is_initialising else int(fingers.is_ready),
            0x0201: motion if fingers.is_ready else 0,
            0x0202: report.count,
        }
        if count != 1 or address not in values:
            raise Refusal(ILLEGAL_ADDRESS)
        return [values[address]]

    def write(self, address: int, values: list[int]) -> None:
        self._refuse_if_faulty()
        match address, values:
            case 0x0100, [0xA5]:
                self._fingers.initialise()
            case 0x0101, [percent] if 20 <= percent <= 100:
                self._force_percent = percent
            case 0x0104, [percent] if 1 <= percent <= 100:
                self._speed_percent = percent
            case 0x0103, [target] if target <= 1000:
                if self._fingers.is_ready:
                    self._fingers.move(target, self._newtons((self._force_percent - 20) / 80))
            case 0x0100 | 0x0101 | 0x0103 | 0x0104, _:
                raise Refusal(ILLEGAL_VALUE)
            case _:
                raise Refusal(ILLEGAL_ADDRESS)

    def _refuse_if_faulty(self) -> None:
        """No fault register is known for these grippers, so a fault is a Modbus exception."""
        if self.fault:
            raise Refusal(self.fault)


class RobotiqRegisters(RegisterMap):
    usual_force_range = 20.0, 235.0
    _last_traffic = -math.inf
    _force = 0

    def read(self, address: int, count: int) -> list[int]:
        if address != 0x07D0 or not 1 <= count <= 3:
            raise Refusal(ILLEGAL_ADDRESS)
        fingers, report = self._fingers, self._fingers.report()
        has_lapsed = self._hear()
        flags = 0x11 if fingers.is_initialising else 0
        if fingers.is_ready:
            found = {"moving": 0, "blocked": 1, "holding": 2, "arrived": 3, "dropped": 3}[report.motion]
            if report.motion == "dropped" and abs(report.count - fingers.closed_count) > 1:
                found = 0  # it has no word for a drop: the fingers just move on to their target
            flags = 0x39 | found << 6
        current = self._force // 4 if report.motion == "holding" else 0
        status = bytes([flags, 0, self.fault or 9 * has_lapsed, report.target, report.count, current])
        return list(struct.unpack(">3H", status)[:count])

    def write(self, address: int, values: list[int]) -> None:
        if address != 0x03E8 or len(values) != 3:
            raise Refusal(ILLEGAL_ADDRESS)
        self._hear()
        fingers = self._fingers
        flags, _, _, target, _, self._force = struct.pack(">3H", *values)
        if not flags & 0x01:
            fingers.reset()
            self.fault = 7 if flags & 0x08 else 0
        elif flags & 0x10:
            fingers.move(fingers.open_count, 0)
            self.fault = 15
        elif not (fingers.is_ready or fingers.is_initialising):
            self.fault = self.fault if self.fault >= 8 else 0
            fingers.initialise()
        elif flags & 0x08 and fingers.is_ready and self.fault < 10:
            fingers.move(target, self._newtons(self._force / 255))

    def _hear(self) -> bool:
        """Whether the line had been quiet for a second."""
        before, self._last_traffic = self._last_traffic, time.monotonic()
        return self._last_traffic - before > 1
