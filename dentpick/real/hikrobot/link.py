"""Calls into the shim. One thread makes them all, so that callers wait in Python, and only so long."""

import ctypes
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

from dentpick.cell.errors import DeviceError, InputError

SHIM_VERSION = 1
REBUILD = "build it with `dentpick build-shim SDK_FOLDER`"
Six = ctypes.c_double * 6
TRANSPORT_ERRORS = range(0x20000, 0x2000C)
MEANINGS = {
    0x82178005: "the teach pendant holds control; release it there",
    0x82068043: "it has seen that path id before; run again",
    0xFFFFFFFF: "the SDK gave no handle",
    0xFFFFFFFE: "the text is too long for the SDK",
}
NO_LINK = "the link failed; check the cable, and arm.hikrobot.address and port"


class Status(ctypes.Structure):
    """The latest sample of the status stream, in the controller's units, and the shim's tallies."""

    _fields_ = (
        ("joints", Six),
        ("flange", Six),
        ("joint_count", ctypes.c_int64),
        ("controller", ctypes.c_int64),
        ("samples", ctypes.c_int64),
        ("moving_samples", ctypes.c_int64),
        ("still_samples", ctypes.c_int64),
        ("faults", ctypes.c_int64),
        ("latched", ctypes.c_int64),
    )


class Link:
    """It takes no lock, so a signal handler may use it while the code that it interrupted does."""

    def __init__(self, shim: Path, timeout: float) -> None:
        try:
            self._shim = ctypes.CDLL(str(shim))
            version = self._shim.shim_version()
        except (OSError, AttributeError) as error:
            raise InputError(f"arm.hikrobot.shim cannot be loaded ({error}): {REBUILD}") from error
        if version != SHIM_VERSION:
            raise InputError(f"{shim} belongs to another version of dentpick: {REBUILD}")
        self._shim.shim_session.restype = ctypes.c_void_p
        self._session = ctypes.c_void_p(self._shim.shim_session())
        self._timeout = timeout
        self._overdue: Future[int] | None = None
        self._jobs: SimpleQueue[tuple[Callable[[], int], Future[int]] | None] = SimpleQueue()
        Thread(target=self._work, name="hikrobot", daemon=True).start()

    @property
    def is_stuck(self) -> bool:
        return self._overdue is not None and not self._overdue.done()

    def close(self) -> None:
        self._jobs.put(None)

    def status(self) -> Status:
        self._shim.shim_status(self._session, ctypes.byref(status := Status()))
        return status

    def latch_faults(self) -> None:
        self._shim.shim_watch(self._session)

    def call(
        self,
        name: str,
        *arguments: Any,
        unless: Callable[[], bool] = lambda: False,
        advice: str = "look at the pendant",
    ) -> None:
        """`unless` is asked at the last moment: whoever makes it true has their next call come later."""
        function, action = self._shim[f"shim_{name}"], name.replace("_", " ")
        function.restype = ctypes.c_int64
        answer: Future[int] = Future()
        self._jobs.put((lambda: 0 if unless() else function(self._session, *arguments), answer))
        try:
            code = answer.result(0 if self.is_stuck else self._timeout) & 0xFFFFFFFF  # drop any sign
        except TimeoutError:
            self._overdue = answer
            raise DeviceError(f'the arm did not answer "{action}": {NO_LINK}') from None
        if code:
            meaning = NO_LINK if code in TRANSPORT_ERRORS else MEANINGS.get(code, advice)
            raise DeviceError(f'the arm failed at "{action}" ({code:#x}): {meaning}')

    def _work(self) -> None:
        for job, answer in iter(self._jobs.get, None):
            answer.set_result(job())
