"""Waiting on the controller's status stream."""

import time
from collections.abc import Callable, Iterator

from dentpick.cell.errors import DeviceError
from dentpick.real.hikrobot.link import NO_LINK, Link, Status

POLL = 0.002
LONGEST_LAP = 0.25
EMERGENCY, GATE, SERVO_OFF = 1, 2, 4
FAULTS = {
    EMERGENCY: "the emergency stop was pressed: make the cell safe, then reset it on the pendant",
    GATE: "the safety gate was opened: close it, then reset the arm on the pendant",
    SERVO_OFF: "the arm's servos went off: read the alarm on the pendant",
}


def describe(faults: int) -> str | None:
    """The first of them, which is the likely cause of the rest."""
    return next((text for bit, text in FAULTS.items() if faults & bit), None)


class Patience:
    """A time-out that a pause of this process does not use up, since that is no fault of the arm."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.renew()

    def renew(self) -> None:
        self._left, self._asked = self._seconds, time.monotonic()

    def is_spent(self) -> bool:
        before, self._asked = self._asked, time.monotonic()
        self._left -= min(self._asked - before, LONGEST_LAP)
        return self._left < 0


class Stream:
    def __init__(self, link: Link, timeout: float) -> None:
        self._link, self._timeout = link, timeout

    def samples(self) -> Iterator[Status]:
        """The newest sample, each time that there is one."""
        seen, silence = self._link.status().samples, Patience(self._timeout)
        while True:
            status = self._link.status()
            if status.samples > seen:
                seen = status.samples
                yield status
                silence.renew()
            elif silence.is_spent():
                raise DeviceError(f"the arm's status stream fell silent: {NO_LINK}")
            else:
                time.sleep(POLL)

    def fresh(self) -> Status:
        """The second sample from now, since the first may already be on its way."""
        second = self._link.status().samples + 2
        return next(status for status in self.samples() if status.samples >= second)

    def until(self, condition: Callable[[Status], object], seconds: float, complaint: str) -> Status:
        patience = Patience(seconds)
        for status in self.samples():
            if condition(status):
                return status
            if patience.is_spent():
                break
        raise DeviceError(complaint)
