"""Judging from the status stream whether a piece is over."""

from dentpick.cell.drivers.hikrobot import HikrobotConfig
from dentpick.cell.errors import DeviceError
from dentpick.real.hikrobot.link import Status
from dentpick.real.hikrobot.stream import Patience


class Arrival:
    """Distances are in tolerances. A short piece starts within one, so being there proves nothing."""

    def __init__(self, config: HikrobotConfig, before: Status, distance: float) -> None:
        self._settle, self._distance = config.settle_samples, distance
        self._moving_samples = before.moving_samples
        self._acted_at: int | None = None
        self._stall, self._whole = Patience(config.stall_timeout), Patience(config.piece_timeout)

    def is_over(self, status: Status, distance: float) -> bool:
        has_moved, self._moving_samples = status.moving_samples > self._moving_samples, status.moving_samples
        if has_moved:
            self._stall.renew()
            self._acted_at = status.samples - status.still_samples
        elif self._acted_at is None and distance < self._distance / 2:  # all of it between two samples
            self._acted_at = status.samples
        is_stalled = self._stall.is_spent()
        if self._acted_at is not None and distance <= 1:
            if status.samples - self._acted_at >= self._settle:
                return True
        elif is_stalled and distance <= 1:  # too short for the controller to bother with
            return True
        elif is_stalled:
            what = "did not start its move" if self._acted_at is None else "stopped short of its target"
            raise DeviceError(f"the arm {what}: look for an alarm on the pendant")
        if self._whole.is_spent():
            raise DeviceError("the arm's move timed out: check the pendant, or raise piece_timeout")
        return False
