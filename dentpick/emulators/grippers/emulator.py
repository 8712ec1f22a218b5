"""The gripper that the rig's cell names, at the far end of a pseudo-terminal."""

import os
import select
import threading
import tty
from collections import deque
from contextlib import ExitStack
from typing import Any, Self

from dentpick.cell.errors import InputError
from dentpick.emulators.grippers.fingers import Fingers
from dentpick.emulators.grippers.modbus import answer
from dentpick.emulators.grippers.registers import DhRegisters, RobotiqRegisters
from dentpick.emulators.rig import Rig

PATIENCE = {"timeout": 3.0, "move_timeout": 60.0}  # this gripper shares its processor with the physics
LONGEST_FRAME = 256


class GripperEmulator:
    def __init__(self, rig: Rig, initialised: bool = True) -> None:
        config = rig.cell.gripper
        if (settings := config.dh or config.robotiq) is None:
            raise InputError("an emulated gripper needs [gripper.dh] or [gripper.robotiq]")
        self._rig, self._settings = rig, settings
        self.fingers = Fingers(rig, settings, initialised)
        self._registers: DhRegisters | RobotiqRegisters = (DhRegisters if config.dh else RobotiqRegisters)(
            self.fingers, settings.force_range
        )
        self.bad_crcs = 0  # so many requests are obeyed, and their replies corrupted
        self.silent = False  # nothing is heard or answered, as with the cable pulled
        self.requests: deque[bytes] = deque(maxlen=10_000)  # the latest frames sent to it

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._line, terminal = os.openpty()
            stack.callback(os.close, self._line)
            stack.callback(os.close, terminal)  # held open, or the line would hang up between clients
            tty.setraw(terminal)
            self._port = os.ttyname(terminal)
            self._rig.on_tick.append(self.fingers.feel)
            stack.callback(self._rig.on_tick.remove, self.fingers.feel)
            done = threading.Event()
            server = threading.Thread(target=self._serve, args=[done], name="modbus", daemon=True)
            server.start()
            stack.callback(server.join)
            stack.callback(done.set)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def settings(self) -> dict[str, Any]:
        """For the driver's table. Apart from the port, what the cell file chose stands."""
        chosen = self._settings.model_dump(exclude_defaults=True)
        return PATIENCE | {"force_range": self._registers.force_range} | chosen | {"port": self._port}

    def fail(self, code: int) -> None:
        """A Robotiq shows the code in its fault byte, a DH as a Modbus exception. 0 ends the fault."""
        self._registers.fault = code

    def lose_power(self) -> None:
        """It comes back uninitialised, and unaware of any part between its fingers."""
        self.fingers.reset()
        self._registers.fault = 0

    def _serve(self, done: threading.Event) -> None:
        while not done.is_set():
            if not select.select([self._line], [], [], 0.05)[0]:
                continue
            request = os.read(self._line, LONGEST_FRAME)  # a terminal delivers each short write whole
            self.requests.append(request)
            reply = b"" if self.silent else answer(request, self._settings.unit, self._registers)
            if reply and self.bad_crcs:
                self.bad_crcs -= 1
                reply = reply[:-1] + bytes([reply[-1] ^ 0xFF])
            os.write(self._line, reply)
