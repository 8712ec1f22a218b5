"""The Hikrobot arm. One short move is queued at a time, and any fault ends all moving for good."""

import ctypes
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from typing import Self

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.devices import ArmState, Guard
from dentpick.cell.errors import DeviceError, InputError, MotionError
from dentpick.cell.kinematics import kinematics_of
from dentpick.real.hikrobot.arrival import Arrival
from dentpick.real.hikrobot.conventions import Conventions, pose_from
from dentpick.real.hikrobot.diagnosis import Diagnosis
from dentpick.real.hikrobot.link import Six, Status
from dentpick.real.hikrobot.pieces import Piece, joint_pieces, linear_pieces
from dentpick.real.hikrobot.session import Session, check_password
from dentpick.real.hikrobot.stream import SERVO_OFF, describe

NEGLIGIBLE = 0.05  # of the arrival tolerance: such a move is not sent
PROBE = np.radians([2.0, 1.6, 1.8, 2.4, 2.2, 1.6])  # unequal, so that errors about one axis cannot cancel


class HikrobotArm:
    def __init__(self, cell: Cell, control: bool, clear_alarms: bool = False) -> None:
        """Without `control` it only reads. Alarms are cleared, once on entry, only if asked."""
        if cell.arm.hikrobot is None:
            raise InputError("the cell file has no [arm.hikrobot] section")
        self._arm, self._config = cell.arm, cell.arm.hikrobot
        self._control, self._clear_alarms = control, clear_alarms
        self._kinematics = kinematics_of(cell)
        self._conventions = Conventions(self._kinematics, self._config)
        self._path_ids = count(1 + secrets.randbelow(2**30), 2)  # the controller remembers earlier runs'
        self._is_open = self._is_enabled = self._is_probing = False
        self._stops = 0
        self._fault: str | None = None

    def __enter__(self) -> Self:
        if self._control:
            check_password()
        with ExitStack() as undo:
            session = Session(self._config, undo)
            self._link, self._stream, self._fault = session.link, session.stream, None
            if self._control:
                self._checked(self._link.status())
                session.enable(self._clear_alarms)
            self._undo, self._is_open, self._is_enabled = undo.pop_all(), True, self._control
        return self

    def __exit__(self, *_: object) -> None:
        self._is_open = self._is_enabled = False
        self._stops += 1
        self._undo.close()

    def state(self) -> ArmState:
        with self._faults_latched():
            joints = self._conventions.joints(self._checked(self._stream.fresh()).joints)
        return ArmState(joints, self._kinematics.forward(joints))

    def stop(self) -> None:
        """Returns once the controller has the command. A move in progress returns False, at rest."""
        self._stops += 1
        if self._is_enabled:
            try:
                self._link.call("stop")
            except DeviceError as error:
                self._fault = self._fault or str(error)
                raise

    def move_joints(self, joints: Array, speed: float = 1.0, guard: Guard | None = None) -> bool:
        return self._move(lambda start: joint_pieces(self._conventions, start, joints), speed, guard)

    def move_linear(self, T_world_tool: Array, speed: float = 1.0, guard: Guard | None = None) -> bool:
        def plan(start: Array) -> list[Piece]:
            return linear_pieces(self._conventions, start, T_world_tool, self._T_flange_active)

        return self._move(plan, speed, guard)

    def agreement(self) -> tuple[float, float, str]:
        """Our flange pose against the controller's: metres, radians, and advice if that is too far."""
        self._require_open()
        diagnosis = self._diagnose(self._stream.fresh())
        return *diagnosis.gap, diagnosis.advice()

    def hindrance(self) -> str | None:
        """An emergency stop or an open gate that would keep the arm from being enabled now."""
        self._require_open()
        return describe(self._stream.fresh().faults & ~SERVO_OFF)

    def verify_joints(self, guard: Guard | None = None) -> None:
        """Turn every joint about 2° and back. A wrong sign that one pose hides is a fault here."""
        self._require_control()
        with self._faults_latched():
            before = self._checked(self._stream.fresh())
            if self._diagnose(before).other_unit_fits:  # two degrees could turn out to be two radians
                raise DeviceError("the joints' unit does not show at zero: jog the arm away on the pendant")
            start, limits = self._conventions.joints(before.joints), self._kinematics
            probe = start + np.where(start > (limits.lower + limits.upper) / 2, -PROBE, PROBE)
            self._is_probing = True  # the whole move tells more than the first hint of a mismatch
            try:
                went = self._move(lambda _: [Piece(probe)], 1.0, guard)
                diagnosis = self._diagnose(before, self._stream.fresh())
                if not (went and self._move(lambda _: [Piece(start)], 1.0, guard)):
                    raise DeviceError("the check of the joints was stopped: run it again")
            finally:
                self._is_probing = False
            if not diagnosis.agrees:
                raise DeviceError(diagnosis.complaint())

    def _move(self, plan: Callable[[Array], list[Piece]], speed: float, guard: Guard | None) -> bool:
        stops = self._stops
        self._require_control()
        if not 0 < speed <= 1:
            raise MotionError(f"a speed is a share of full speed, above 0 and at most 1, not {speed}")
        percent = max(1, round(self._config.speed_percent * speed))

        def is_stopped() -> bool:
            return self._stops != stops

        with self._faults_latched():
            self._read_tool()
            status = self._at_rest(1)
        pieces = plan(self._conventions.joints(status.joints))
        with self._faults_latched():
            return all(self._run(piece, percent, guard or (lambda: False), is_stopped) for piece in pieces)

    def _run(self, piece: Piece, percent: int, guard: Guard, is_stopped: Guard) -> bool:
        link, conventions = self._link, self._conventions
        before = self._checked(link.status())
        distance = piece.remaining(before, conventions)
        if distance < NEGLIGIBLE:
            return not is_stopped()
        if guard() or is_stopped():
            return False
        link.call("clear_targets")
        is_linear, numbers = piece.T_base_target is not None, Six(*piece.numbers(conventions))
        link.call("add_target", is_linear, numbers, next(self._path_ids), percent, self._tool)
        link.call("start", unless=lambda: is_stopped() or bool(link.status().latched))
        arrival = Arrival(self._config, before, distance)
        for status in map(self._checked, self._stream.samples()):
            if is_stopped() or guard():
                break
            if arrival.is_over(status, piece.remaining(status, conventions)):
                return True
        self._require_open()
        link.call("stop")
        self._at_rest(self._config.settle_samples)
        return False

    def _read_tool(self) -> None:
        tool, numbers = ctypes.c_int(), Six()
        self._link.call("active_tool", ctypes.byref(tool), numbers)
        self._tool, self._T_flange_active = tool.value, pose_from(numbers)

    def _at_rest(self, samples: int) -> Status:
        enough = self._link.status().samples + samples + 1
        return self._stream.until(
            lambda status: self._checked(status).still_samples >= samples and status.samples >= enough,
            self._config.call_timeout + samples * self._config.status_timeout / 10,
            "the arm moves when it should be at rest: press the emergency stop",
        )

    def _diagnose(self, *samples: Status) -> Diagnosis:
        if not all(np.isfinite([status.joints, status.flange]).all() for status in samples):
            raise DeviceError("the controller reports a pose that is not a number: restart it")
        return Diagnosis(self._arm, self._conventions, samples)

    def _checked(self, status: Status) -> Status:
        if fault := self._fault or describe(status.latched):
            raise DeviceError(fault)
        if not self._is_probing and not (diagnosis := self._diagnose(status)).agrees:
            with suppress(DeviceError):  # before taking the time to explain
                self.stop()
            raise DeviceError(diagnosis.complaint())
        return status

    def _require_control(self) -> None:
        if not self._control:
            raise DeviceError("the arm was opened only to be read: moving it takes --execute")

    def _require_open(self) -> None:
        if not self._is_open:
            raise DeviceError("the arm is not connected: use it inside its `with` block")

    @contextmanager
    def _faults_latched(self) -> Iterator[None]:
        """Whatever is raised inside stops the arm, and a device's failure also refuses all that follows."""
        self._require_open()
        if self._fault:
            raise DeviceError(self._fault)
        try:
            yield
        except DeviceError as error:
            # An emergency stop also makes calls fail, and is the better explanation.
            cause = describe(self._link.status().latched) or str(error)
            is_first, self._fault = self._fault is None, self._fault or cause
            try:
                self.stop()
            except DeviceError as failure:
                if is_first:
                    self._fault = f"{cause}. No stop was confirmed, so the queued move may run on: {failure}"
            raise DeviceError(self._fault) from error
        except BaseException:
            with suppress(DeviceError):
                self.stop()
            raise
