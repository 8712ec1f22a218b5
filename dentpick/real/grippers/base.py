"""What the grippers share: widths and forces as counts, and waiting for the fingers."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from dentpick.cell.devices import GripperState
from dentpick.cell.drivers.grippers import ModbusGripperConfig
from dentpick.cell.errors import DeviceError, InputError
from dentpick.cell.hardware import GripperConfig
from dentpick.real.grippers.link import Link

Motion = Literal["moving", "arrived", "holding", "dropped"]

POLL_PERIOD = 0.01
ARRIVED_WITHIN = 0.015  # of the stroke


@dataclass(frozen=True)
class Status:
    motion: Motion
    count: int
    target: int | None = None  # the request that this status answers, where the gripper says so


class ModbusGripper(ABC):
    table: ClassVar[str]  # its section of the cell file

    def __init__(self, config: GripperConfig, settings: ModbusGripperConfig) -> None:
        self._config, self._settings = config, settings
        self._span = settings.open_count - settings.closed_count
        self._force: float | None = None
        self._connection: Link | None = None

    def __enter__(self) -> Self:
        """Only reads, so the fingers stay as they are."""
        if self._settings.port is None:
            raise InputError(f"{self.table}.port is not set: name the gripper's serial port")
        # Now, and not with the fingers around a part. A retry grips harder, up to the alarm.
        self._share_of(self._config.force, "gripper.force")
        self._share_of(self._config.force_alarm, "gripper.force_alarm")
        with ExitStack() as stack:
            self._connection, self._force = Link(self._settings.port, self._settings), None
            stack.callback(self._connection.close)
            self._begin(stack)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        """Sends nothing, so the grip is kept."""
        self._cleanup.close()

    @property
    @abstractmethod
    def is_ready(self) -> bool:
        """Whether the gripper has been initialised since it was switched on."""

    @property
    def count(self) -> int:
        """The raw position, for finding `open_count` and `closed_count`."""
        return self._status().count

    def initialise(self) -> None:
        """Moves the fingers to their ends, so have the operator confirm first that they are empty."""
        if self._status().motion == "holding":
            raise DeviceError("the gripper reports an object, and initialising would drop it: take it out")
        if self.is_ready:
            return
        self._send_initialise()
        if not any(self.is_ready for _ in self._polls()):
            self._link.fail("the gripper did not finish initialising: clear its fingers and check its power")

    def open(self, width: float) -> None:
        if not width >= 0:
            raise InputError(f"a gripper cannot open to a width of {width}")
        width = min(width, self._config.stroke)
        reached = self._width_at(self._move(width, self._config.force).count)
        if width - reached > 2 * ARRIVED_WITHIN * self._config.stroke:
            self._link.fail(
                f"the fingers stopped at {reached * 1e3:.1f} mm while opening to {width * 1e3:.1f} mm: "
                f"clear what blocks them, or check {self.table}.open_count"
            )

    def close(self, force: float) -> None:
        self._move(0.0, force)

    def state(self) -> GripperState:
        """The force is the one asked for, and None unless this connection made the grip."""
        status = self._status()
        width = self._width_at(status.count)
        contact = status.motion == "holding" and width > 0  # pads that press on each other hold nothing
        return GripperState(width, contact, self._force if contact else None, "commanded")

    @abstractmethod
    def _status(self) -> Status: ...

    @abstractmethod
    def _send_move(self, count: int, force_share: float) -> None: ...

    @abstractmethod
    def _send_initialise(self) -> None: ...

    def _begin(self, stack: ExitStack) -> None:
        self._status()

    @property
    def _link(self) -> Link:
        if self._connection is None:
            raise DeviceError("the gripper is not connected: use its driver in a `with` block")
        return self._connection

    def _move(self, width: float, force: float) -> Status:
        share = self._share_of(force, "a grip")
        if not self.is_ready:
            raise DeviceError(
                "the gripper is not initialised: take out any part, then run `dentpick doctor --execute`"
            )
        target = self._settings.closed_count + round(self._span * width / self._config.stroke)
        before = self._status()
        self._send_move(target, share)
        self._force = force
        return self._await_rest(target, before)

    def _await_rest(self, target: int, before: Status) -> Status:
        """For a while after a command, the status still tells how the one before it ended."""
        last, is_fresh = before, False
        for waited in self._polls():
            now = self._status()
            if now.target in (None, target):
                is_there = abs(now.count - target) <= math.ceil(ARRIVED_WITHIN * abs(self._span))
                # Closing again on a held part changes nothing, so there only time can tell.
                is_fresh |= now.motion != before.motion or waited > self._settings.status_lag
                is_fresh |= now.motion == "arrived" and is_there
                is_still = now.motion != "moving" and abs(now.count - last.count) <= 1
                if is_fresh and is_still and (is_there or now.motion == "holding"):
                    break
            last = now
        else:
            self._link.fail(
                f"the fingers were sent to count {target} and are at {last.count} ({last.motion}) after "
                f"{self._settings.move_timeout:g} s: check {self.table}.open_count and closed_count"
            )
        return now

    def _polls(self) -> Iterator[float]:
        """The seconds waited so far. The last poll begins after the time-out, however slow the others."""
        start, waited = time.monotonic(), 0.0
        while waited < self._settings.move_timeout:
            time.sleep(POLL_PERIOD)
            yield (waited := time.monotonic() - start)

    def _width_at(self, count: int) -> float:
        return self._config.stroke * min(max((count - self._settings.closed_count) / self._span, 0.0), 1.0)

    def _share_of(self, force: float, what: str) -> float:
        """Where it lies between the weakest grip and the strongest."""
        if self._settings.force_range is None:
            raise InputError(
                f"{self.table}.force_range is not set: give the weakest and strongest grip in newtons, "
                "from the gripper's data sheet"
            )
        weakest, strongest = self._settings.force_range
        if not weakest <= force <= strongest:
            raise InputError(
                f"{what} of {force:g} N is outside this gripper's range, "
                f"{weakest:g} to {strongest:g} N ({self.table}.force_range)"
            )
        return (force - weakest) / (strongest - weakest)
