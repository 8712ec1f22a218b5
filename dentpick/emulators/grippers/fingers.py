"""The simulated fingers, as a gripper's own controller knows them: by counts, and by whether they stall."""

import time
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Literal

from dentpick.cell.drivers.grippers import ModbusGripperConfig
from dentpick.emulators.rig import Rig, Snapshot

Motion = Literal["moving", "arrived", "blocked", "holding", "dropped"]  # blocked: while opening
NOTICED = 0.001  # a stall this far short of the target, or a jump this far after one


@dataclass(frozen=True)
class Report:
    motion: Motion
    count: int
    target: int


class Fingers:
    def __init__(self, rig: Rig, settings: ModbusGripperConfig, initialised: bool) -> None:
        self.open_count, self.closed_count = settings.open_count, settings.closed_count
        self.status_lag = 0.03  # seconds for which the status ignores a command
        self._rig, self._stroke = rig, rig.cell.gripper.stroke
        self._initialisation: Future[None] | None = None
        self._was_initialised = initialised
        self.forget()

    @property
    def is_initialising(self) -> bool:
        return self._initialisation is not None and not self._initialisation.done()

    @property
    def is_ready(self) -> bool:
        return self._was_initialised and not self.is_initialising

    def forget(self) -> None:
        """No command has been given, and so no object has been found."""
        self._episode, self.target = self._rig.episode, self.open_count
        self._work: Future[None] | None = None
        self._stall: tuple[Motion, float] | None = None  # with the width at which it was last felt
        self._stale: tuple[Report, float] | None = None  # with the time until which it is shown

    def reset(self) -> None:
        """The fingers stay where they are, around whatever they hold."""
        self.forget()
        self._was_initialised = False

    def initialise(self) -> None:
        self._rig.note("initialise")
        self._initialisation = self._start(self.open_count, None)
        self._was_initialised, self._stale = True, None

    def move(self, target: int, force: float) -> None:
        is_grip = self._width_at(target) == 0
        self._rig.note("close" if is_grip else "open")
        self._start(target, force if is_grip else None)

    def report(self) -> Report:
        if self._episode is not self._rig.episode:
            self.forget()
        if self._stale and time.monotonic() < self._stale[1]:
            return self._stale[0]
        motion: Motion = "moving"
        if self._work is None or self._work.done():
            motion = self._stall[0] if self._stall else "arrived"
        share = min(max(self._rig.snapshot.gripper.width / self._stroke, 0), 1)
        count = round(self.closed_count + share * (self.open_count - self.closed_count))
        return Report(motion, count, self.target)

    def feel(self, snapshot: Snapshot) -> None:
        """The fingers follow a part that slips. When they close on nothing, it has gone."""
        stall, state = self._stall, snapshot.gripper
        if stall and stall[0] == "holding":
            if state.contact:
                self._stall = "holding", state.width
            elif stall[1] - state.width > NOTICED:
                self._stall = "dropped", state.width

    def _start(self, target: int, force: float | None) -> Future[None]:
        width = self._width_at(target)

        def drive() -> None:
            gripper, self._stall = self._rig.episode.gripper, None
            if force is None:
                gripper.open(width)
            else:
                gripper.close(force)
            if abs((reached := gripper.state().width) - width) > NOTICED:
                self._stall = "holding" if reached > width else "blocked", reached

        self._stale = self.report(), time.monotonic() + self.status_lag
        self.target, self._work = target, self._rig.submit(drive)
        return self._work

    def _width_at(self, count: int) -> float:
        share = (count - self.closed_count) / (self.open_count - self.closed_count)
        return self._stroke * min(max(share, 0), 1)
