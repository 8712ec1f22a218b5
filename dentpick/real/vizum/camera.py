"""The Vizum camera as the pick loop sees it."""

import logging
import threading
import time
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, Self

from dentpick.cell.arrays import Array
from dentpick.cell.drivers.cameras import VizumConfig
from dentpick.cell.errors import DeviceError, InputError
from dentpick.cell.scan import Scan
from dentpick.real.vizum import abi, codes
from dentpick.real.vizum.device import Device, open_device
from dentpick.real.vizum.points import to_scan
from dentpick.real.vizum.sdk import Sdk, load_sdk

log = logging.getLogger(__name__)
WAKE_UP = 0.05  # seconds between chances for a signal handler to run


class VizumCamera:
    """Scans are in the camera's frame."""

    def __init__(self, config: VizumConfig) -> None:
        self._config = config
        self._worker: _Worker | None = None

    def __enter__(self) -> Self:
        config = self._config
        if config.library is None:
            raise InputError("camera.vizum.library is not set: give the path of libVzNLDetect.so")
        if config.address is None and config.device_id is None:
            raise InputError("camera.vizum.address is not set: give it, or camera.vizum.device_id")
        worker = _Worker(load_sdk(config.library, config.companions), config)
        log.info("opening the Vizum camera; a real one takes about 14 s")
        try:
            worker.start()
            if not _finishes(worker.opened, config.open_timeout):
                raise DeviceError(
                    f"Vizum camera: not open after {config.open_timeout:g} s: {codes.CABLE},"
                    " or raise camera.vizum.open_timeout"
                )
            device = worker.opened.result()
        except BaseException:
            worker.retire()
            raise
        log.info(
            "Vizum camera %s is open, RGB %s", device.name, "off" if device.point_type is abi.PLAIN else "on"
        )
        self._worker = worker
        return self

    def __exit__(self, *_: object) -> None:
        worker, self._worker = self._worker, None
        if worker is None:
            return
        worker.retire()
        if worker.overdue is None or worker.overdue.done():
            worker.join(self._config.sweep_timeout)
        if worker.is_alive():
            log.warning("the Vizum SDK is still busy; the camera is released when it returns")

    def capture(self) -> Scan:
        worker, timeout = self._worker, self._config.sweep_timeout
        if worker is None:
            raise DeviceError("Vizum camera: not open: use it in a `with` block")
        if worker.overdue is not None:
            raise DeviceError("Vizum camera: unusable since a sweep timed out: close it and open it again")
        if not _finishes(sweep := worker.sweep(), timeout):
            worker.overdue = sweep
            worker.retire()
            raise DeviceError(
                f"Vizum camera: the sweep timed out after {timeout:g} s: {codes.CABLE}, and start again"
            )
        return to_scan(sweep.result(), self._config)


class _Worker(threading.Thread):
    """Makes all of a camera's SDK calls in turn, so nothing is freed under one that is still running.

    It is a daemon and no executor, because Python waits at exit for an executor's threads.
    """

    def __init__(self, sdk: Sdk, config: VizumConfig) -> None:
        super().__init__(name="vizum", daemon=True)
        self._sdk, self._config = sdk, config
        self._requests: SimpleQueue[Future[Array] | None] = SimpleQueue()
        self.opened: Future[Device] = Future()
        self.overdue: Future[Array] | None = None

    def sweep(self) -> Future[Array]:
        """Each has a future of its own, so a late result cannot answer a later request."""
        self._requests.put(sweep := Future[Array]())
        return sweep

    def retire(self) -> None:
        self._requests.put(None)

    def run(self) -> None:
        try:
            with open_device(self._sdk, self._config) as device:
                self.opened.set_result(device)
                while sweep := self._requests.get():
                    try:
                        sweep.set_result(device.sweep())
                    except Exception as error:
                        sweep.set_exception(error)
        except Exception as error:
            self.opened.set_exception(error)


def _finishes(future: Future[Any], timeout: float) -> bool:
    deadline = time.monotonic() + timeout
    while not future.done() and time.monotonic() < deadline:
        wait([future], WAKE_UP)
    return future.done()
