"""The emulated controller: who may command it, its modes and faults, and its queue of targets."""

import os
from collections.abc import Sequence
from concurrent.futures import Future
from threading import Event

from dentpick.emulators.hikrobot.mechanism import Mechanism, Target
from dentpick.emulators.rig import Rig

CONTROL_HELD, PATH_REPEATED = 0x82178005, 0x82068043  # seen on a real arm
NOT_ALLOWED, BAD_PASSWORD, NOT_READY, BAD_TARGET, QUEUE_FULL = range(0x8FFF0001, 0x8FFF0006)  # made up
QUEUE_LENGTH = 10
PENDANT = "pendant"
NO_TOOL = (0.0,) * 6
READS = "greet", "get_mode", "get_active_tool", "get_tool"


class Refused(Exception):
    """With the SDK's error code."""


class Controller:
    """Not thread-safe: the emulator holds its lock."""

    def __init__(self, rig: Rig, mechanism: Mechanism, password: str) -> None:
        self._rig, self._mechanism, self.password = rig, mechanism, password
        self.tools: dict[int, Sequence[float]] = {3: (12.0, -8.0, 95.0, 10.0, -20.0, 35.0)}
        self.active_tool = 3
        self.owner: object = None
        self.logged_in = self.automatic = self.servo = self.motion_mode = False
        self.emergency = self.gate_open = self.alarm = False
        self.start_delay = 1  # samples at rest between a start and the first motion
        self.started: list[Target] = []  # every target that was ever started
        self._queue: list[Target] = []
        self._waiting: list[Target] = []
        self._countdown = 0
        self._motion: Future[bool] | None = None
        self._halt = Event()

    @property
    def is_moving(self) -> bool:
        return (motion := self._motion) is not None and not motion.done()

    @property
    def is_busy(self) -> bool:
        return self.is_moving or bool(self._waiting)

    def obey(self, client: object, command: str, arguments: Sequence[float]) -> list[float]:
        """The error code, then any values."""
        try:
            if command == "request_control" and self.owner is None:
                self.owner, self.logged_in = client, False
            if command not in READS:
                _require(self.owner is client, NOT_ALLOWED if self.owner is None else CONTROL_HELD)
                _require(self.logged_in or command in ("request_control", "log_in", "release_control"))
            return [0, *(getattr(self, f"_{command}")(*arguments) or ())]
        except Refused as refusal:
            return [refusal.args[0]]

    def forget(self, client: object) -> None:
        """A client has gone. What it started runs on."""
        if self.owner is client:
            self._release_control()

    def halt(self) -> None:
        self._halt.set()
        self._waiting, self._queue = [], []

    def trip(self) -> None:
        self.halt()
        self.alarm, self.servo = True, False

    def sample(self) -> list[float]:
        """The next status. Taking it is the controller's clock, which sets a started move going."""
        if self._waiting and self._countdown <= 0:
            targets, self._waiting, self._halt = self._waiting, [], Event()
            halted = self._halt.is_set
            self._motion = self._rig.submit(
                lambda: all(not halted() and self._mechanism.reach(target, halted) for target in targets)
            )
        self._countdown -= 1
        if self._motion and self._motion.done():
            if self._motion.cancelled() or self._motion.exception():
                self.trip()
            self._motion = None
        flags = self.servo, self.is_moving, self.emergency, 2 if self.alarm else 1, self.gate_open
        return [*self._mechanism.report(), *flags]

    def _greet(self) -> None:
        pass

    _request_control = _greet

    def _release_control(self) -> None:
        self.owner = None

    def _get_mode(self) -> list[float]:
        return [self.automatic]

    def _get_active_tool(self) -> list[float]:
        return [self.active_tool]

    def _get_tool(self, tool: int) -> Sequence[float]:
        return self.tools.get(tool, NO_TOOL)

    def _log_in(self, *password: int) -> None:
        self.logged_in = bytes(password) == os.fsencode(self.password)
        _require(self.logged_in, BAD_PASSWORD)

    def _clear_alarms(self) -> None:
        self.alarm = self.emergency or self.gate_open

    def _set_mode(self, automatic: int) -> None:
        _require(not self.servo)
        self.automatic = bool(automatic)

    def _set_motor(self, on: int) -> None:
        _require(not (on and self.alarm), NOT_READY)
        self.servo = bool(on)
        if not on:
            self.halt()

    def _set_motion_mode(self, on: int) -> None:
        _require(not on or (self.servo and self.automatic), NOT_READY)
        self.motion_mode = bool(on)

    def _clear_targets(self) -> None:
        self._queue = []

    def _add_target(self, linear: int, path_id: int, percent: int, tool: int, *numbers: float) -> None:
        _require(self.motion_mode, NOT_READY)
        _require(1 <= percent <= 100 and 0 <= tool <= 9, BAD_TARGET)
        _require(len(self._queue) < QUEUE_LENGTH, QUEUE_FULL)
        self._queue.append(Target(bool(linear), path_id, percent, self._get_tool(tool), numbers))

    def _start(self) -> None:
        _require(self.servo and self.motion_mode and bool(self._queue) and not self.is_busy, NOT_READY)
        _require(not self.started or self.started[-1].path_id != self._queue[0].path_id, PATH_REPEATED)
        self.started += self._queue
        self._waiting, self._queue, self._countdown = self._queue, [], self.start_delay

    def _stop(self) -> None:
        self.halt()


def _require(condition: bool, code: int = NOT_ALLOWED) -> None:
    if not condition:
        raise Refused(code)
