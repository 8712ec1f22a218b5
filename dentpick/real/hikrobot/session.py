"""Connecting and enabling, in the order known to work. Each step leaves its undoing on a stack."""

import ctypes
import logging
import os
import time
from collections.abc import Callable
from contextlib import ExitStack

from dentpick.cell.drivers.hikrobot import HikrobotConfig
from dentpick.cell.errors import DeviceError, InputError
from dentpick.real.hikrobot.link import Link, Status
from dentpick.real.hikrobot.stream import SERVO_OFF, Stream, describe

PASSWORD_VARIABLE = "DENTPICK_ARM_PASSWORD"
PASSWORD_BYTES = 63
CONTROLLER_READY = 1
FIRST_STATUS, CLEARING = 3.0, 0.3  # seconds, as allowed on a real arm
ALARM = "read the alarm on the pendant, and clear it there"


def check_password() -> None:
    if not 0 < len(os.fsencode(os.environ.get(PASSWORD_VARIABLE, ""))) <= PASSWORD_BYTES:
        raise InputError(
            f"set {PASSWORD_VARIABLE} to the controller's programmer password (1 to {PASSWORD_BYTES} bytes)"
        )


class Session:
    def __init__(self, config: HikrobotConfig, undo: ExitStack) -> None:
        """Connects, and starts the status stream."""
        if config.shim is None or config.address is None or config.port is None:
            missing = next(name for name in ("shim", "address", "port") if getattr(config, name) is None)
            raise InputError(f"arm.hikrobot.{missing} has no default: give it in the cell file")
        self._config, self._undo, self._warned = config, undo, False
        self.link = link = Link(config.shim, config.call_timeout)
        self.stream = Stream(link, config.status_timeout)
        undo.callback(link.close)
        link.call("create")
        self._later(link.call, "destroy")
        self._step("connect", "disconnect", config.address.encode(), config.port)
        self._step("subscribe", "unsubscribe")
        joints = Stream(link, max(FIRST_STATUS, config.status_timeout)).fresh().joint_count
        if joints < 6:
            raise DeviceError(f"the controller reports {joints} joints: dentpick drives six-axis arms")

    def enable(self, clear_alarms: bool) -> None:
        link = self.link
        if hindrance := describe(link.status().faults & ~SERVO_OFF):
            raise DeviceError(hindrance)
        self._until(lambda status: status.still_samples, "the arm is already moving: let it finish")
        link.call("remember_mode")
        self._step("request_control", "release_control")
        password = os.fsencode(os.environ.get(PASSWORD_VARIABLE, ""))
        link.call("log_in", ctypes.c_char_p(password), advice=f"check {PASSWORD_VARIABLE}")
        if clear_alarms:
            link.call("clear_alarms")
            time.sleep(CLEARING)
        link.call("follow_motion")
        self._motor_off()
        self._step("set_automatic", "restore_mode")
        self._until(self._is_automatic, "the controller did not change to automatic mode: check the pendant")
        self._later(self._motor_off)
        link.call("motor_on", advice=ALARM)
        self._until(
            lambda status: not status.faults and status.controller == CONTROLLER_READY,
            f"the arm did not power up: {ALARM}",
        )
        link.latch_faults()
        self._step("enter_motion_mode", "exit_motion_mode")
        self._later(self._come_to_rest)
        link.call("set_run_mode")

    def _step(self, name: str, inverse: str, *arguments: object) -> None:
        is_refused = False  # a call that was interrupted or is overdue may yet take effect
        try:
            self.link.call(name, *arguments)
        except DeviceError:
            is_refused = not self.link.is_stuck
            raise
        finally:
            if not is_refused:
                self._later(self.link.call, inverse)

    def _later(self, action: Callable[..., object], *arguments: object) -> None:
        """A step of the release. Its failure hides neither the other steps nor the reason for leaving."""

        def attempt() -> None:
            try:
                action(*arguments)
            except DeviceError as error:
                if not self._warned:
                    logging.getLogger(__name__).warning("while releasing the arm, %s", error)
                self._warned = True

        self._undo.callback(attempt)

    def _until(self, condition: Callable[[Status], object], complaint: str) -> None:
        self.stream.until(condition, self._config.call_timeout, complaint)

    def _is_automatic(self, _: Status) -> bool:
        self.link.call("is_automatic", ctypes.byref(answer := ctypes.c_int()))
        return bool(answer.value)

    def _motor_off(self) -> None:
        self.link.call("motor_off")
        self._until(lambda status: status.faults & SERVO_OFF, "the servos did not go off: check the pendant")

    def _come_to_rest(self) -> None:
        self.link.call("stop")
        self._until(lambda status: status.still_samples, "the arm did not stop: press the emergency stop")
