"""The guard around real devices. The first fault or signal stops the arm, and no command follows it."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.devices import Arm, ArmState, Camera, Devices, Gripper, GripperState, Guard
from dentpick.cell.errors import DeviceError, MotionError
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.scan import Scan
from dentpick.perception.table import inside
from dentpick.real.bump import camera_shift

SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
OLDEST_SCAN = 60.0  # seconds, when a pick starts
PATH_SAMPLES = 50


class Interlock:
    def __init__(self, cell: Cell) -> None:
        self.cell, self.cause = cell, ""
        self._arm: Arm | None = None
        self._scanned_at = -np.inf

    def around(self, devices: Devices, calibrated: bool = True) -> Devices:
        """With `calibrated`, every scan is checked for a camera that has moved."""
        self._arm = devices.arm
        first, *others = (
            _GuardedCamera(self, camera, index if calibrated else None)
            for index, camera in enumerate(devices.cameras)
        )
        return Devices(first, _GuardedArm(self, devices), _GuardedGripper(self, devices), tuple(others))

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Within this, a signal or any exception trips it. Signals reach only the main thread."""
        numbers = SIGNALS if threading.current_thread() is threading.main_thread() else ()
        before = {number: signal.signal(number, self._on_signal) for number in numbers}
        try:
            with self._tripping():
                yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def call[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        with self._tripping():
            self._refuse_if_tripped()
            result = function(*arguments)
            self._refuse_if_tripped()  # a library may have swallowed a signal's exception
            return result

    def has_tripped(self, gripper: Gripper) -> bool:
        """The guard of every move. It raises if the gripper has failed since it was last asked."""
        gripper.state()
        return bool(self.cause)

    def note_scan(self) -> None:
        self._scanned_at = time.monotonic()

    def spend_scan(self) -> None:
        """Each pick needs a scan of its own."""
        age, self._scanned_at = time.monotonic() - self._scanned_at, -np.inf
        if age > OLDEST_SCAN:
            raise DeviceError(f"a pick needs a scan of its own from the last {OLDEST_SCAN:.0f} s")

    @contextlib.contextmanager
    def _tripping(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.cause = self.cause or str(error) or type(error).__name__
            arm, self._arm = self._arm, None
            if arm:
                with contextlib.suppress(DeviceError):  # over a lost link no stop can be sent
                    arm.stop()
            raise

    def _refuse_if_tripped(self) -> None:
        if self.cause:
            raise DeviceError(self.cause)

    def _on_signal(self, number: int, _: object) -> None:
        if not self.cause:  # a second one must not cut short the stop
            self.cause = f"stopped by {'Ctrl-C' if number == signal.SIGINT else signal.Signals(number).name}"
            raise DeviceError(self.cause)


@dataclass(frozen=True)
class _GuardedCamera:
    interlock: Interlock
    camera: Camera
    index: int | None  # among the cell's cameras, if its calibration is to be checked

    def capture(self) -> Scan:
        return self.interlock.call(self._capture)

    def _capture(self) -> Scan:
        scan = self.camera.capture()
        if self.index is not None and (shift := camera_shift(scan, self.interlock.cell, self.index)):
            raise DeviceError(shift)
        self.interlock.note_scan()
        return scan


@dataclass(frozen=True)
class _GuardedArm:
    interlock: Interlock
    devices: Devices

    def move_joints(self, joints: Array, speed: float = 1.0, guard: Guard | None = None) -> bool:
        poses = kinematics_of(self.interlock.cell).forward(
            np.linspace(self.state().joints, joints, PATH_SAMPLES)
        )
        return self._move(self.devices.arm.move_joints, joints, poses, speed, guard)

    def move_linear(self, T_world_tool: Array, speed: float = 1.0, guard: Guard | None = None) -> bool:
        return self._move(self.devices.arm.move_linear, T_world_tool, T_world_tool[None], speed, guard)

    def stop(self) -> None:
        self.interlock.cause = self.interlock.cause or "the arm was told to stop"
        self.devices.arm.stop()

    def state(self) -> ArmState:
        return self.interlock.call(self.devices.arm.state)

    def _move(
        self, move: Callable[..., bool], target: Array, poses: Array, speed: float, guard: Guard | None
    ) -> bool:
        def checked() -> bool:
            if (limits := self.interlock.cell.workspace) and not inside(limits, poses[:, :3, 3]).all():
                raise MotionError("a move would take the tool out of the cell's workspace")
            return not must_stop() and move(target, speed, must_stop)

        def must_stop() -> bool:
            return self.interlock.has_tripped(self.devices.gripper) or bool(guard and guard())

        return self.interlock.call(checked)


@dataclass(frozen=True)
class _GuardedGripper:
    interlock: Interlock
    devices: Devices

    def open(self, width: float) -> None:
        self.interlock.call(self.devices.arm.state)  # raises after an emergency stop or a lost link
        self.interlock.call(self.devices.gripper.open, width)

    def close(self, force: float) -> None:
        self.interlock.call(self.devices.arm.state)
        self.interlock.call(self.devices.gripper.close, force)

    def state(self) -> GripperState:
        return self.interlock.call(self.devices.gripper.state)
