"""The three devices that the pick loop drives. Every call blocks until the device is at rest."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from dentpick.cell.arrays import Array
from dentpick.cell.scan import Scan

Guard = Callable[[], bool]
"""Polled during a move; the arm brakes once it returns True."""


@dataclass(frozen=True, eq=False)
class ArmState:
    joints: Array
    T_world_tool: Array


@dataclass(frozen=True)
class GripperState:
    width: float
    contact: bool  # both pads press on something
    force: float | None  # newtons, on the more loaded finger
    force_source: Literal["measured", "estimated", "commanded"]


class Camera(Protocol):
    def capture(self) -> Scan: ...


class Arm(Protocol):
    """Moves are straight and end at rest. `speed` is a share of full speed; False means cut short."""

    def move_joints(self, joints: Array, speed: float = 1.0, guard: Guard | None = None) -> bool: ...

    def move_linear(self, T_world_tool: Array, speed: float = 1.0, guard: Guard | None = None) -> bool: ...

    def stop(self) -> None: ...

    def state(self) -> ArmState: ...


class Gripper(Protocol):
    def open(self, width: float) -> None: ...

    def close(self, force: float) -> None: ...

    def state(self) -> GripperState: ...


@dataclass(frozen=True)
class Devices:
    camera: Camera
    arm: Arm
    gripper: Gripper
    extra_cameras: tuple[Camera, ...] = ()

    @property
    def cameras(self) -> tuple[Camera, ...]:
        return self.camera, *self.extra_cameras
