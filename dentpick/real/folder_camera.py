"""Any camera whose own software can save scans into a folder."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Self

from dentpick.cell.drivers.cameras import FolderConfig
from dentpick.cell.errors import DeviceError, InputError
from dentpick.cell.scan import Scan
from dentpick.perception.files import READERS, read_scan
from dentpick.real.folder_watch import FolderWatch, Version

POLL = 0.02  # seconds
TEMPORARY = {".tmp", ".temp", ".part", ".partial"}  # as in scan.tmp.ply
OPTION = re.compile(r"--(units|intrinsics|depth-scale)")


class FolderCamera:
    """Gives only scans whose files were begun after they were asked for. It changes nothing in the folder."""

    def __init__(self, config: FolderConfig) -> None:
        self._config = config
        self._watch: FolderWatch | None = None

    def __enter__(self) -> Self:
        folder = self._config.path
        if folder is None:
            raise InputError("camera.folder.path is not set: give the folder that the camera saves scans in")
        if not folder.is_dir():
            raise InputError(f"camera.folder.path: no such folder: {folder}")
        self._watch = FolderWatch(folder, self._config.settle)
        return self

    def __exit__(self, *_: object) -> None:
        self._watch = None

    def capture(self) -> Scan:
        if self._watch is None:
            raise DeviceError("folder camera: not open: use it in a `with` block")
        try:
            return _Capture(self._config, self._watch).run()
        except OSError as error:
            raise DeviceError(
                f"folder camera: {self._config.path}: {error.strerror}: check that it is there and readable"
            ) from error


class _Capture:
    def __init__(self, config: FolderConfig, watch: FolderWatch) -> None:
        self._config, self._watch = config, watch
        self._began, self._earliest_date = time.monotonic(), time.time() - config.clock_lag
        self._refusals: dict[Version, str] = {}

    def run(self) -> Scan:
        config, watch = self._config, self._watch
        watch.mark()
        while time.monotonic() < self._began + config.latency:
            time.sleep(POLL)
            watch.mark()
        if config.trigger:
            # Until an old file is known to be finished, overwriting it would look like finishing it.
            while busy := [file for file in self._scans(watch.old()) if not watch.is_finished(file)]:
                self._pause(f"{busy[0].path.name} keeps changing: stop whatever else writes it")
            time.sleep(POLL)  # files are dated by a coarse clock, which must pass the request first
            with _running(config.trigger) as has_succeeded:
                while not has_succeeded():
                    self._pause(f"{config.trigger[0]} did not end: check camera.folder.trigger")
        while (scan := self._newest_scan()) is None:
            self._pause(self._hindrance())
        return scan

    def _pause(self, hindrance: str) -> None:
        config = self._config
        if time.monotonic() > self._began + config.timeout:
            raise DeviceError(f"no new scan in {config.path} within {config.timeout:g} s: {hindrance}")
        time.sleep(POLL)
        self._watch.look()

    def _scans(self, files: list[Version]) -> list[Version]:
        """The newest first."""
        scans = [file for file in files if _is_scan(file.path, self._config.pattern)]
        return sorted(scans, key=lambda file: -file.date)

    def _newest_scan(self) -> Scan | None:
        options = self._config.model_dump(include={"units", "intrinsics", "depth_scale", "sensor_at"})
        for file in self._scans(self._watch.new()):
            if file in self._refusals or not self._watch.is_finished(file):
                continue
            if file.date < self._earliest_date:
                self._refusals[file] = (
                    f"{file.path.name} is dated before the request:"
                    " if the writer's clock lags, set camera.folder.clock_lag"
                )
                continue
            try:
                scan = read_scan(file.path, **options)
            except InputError as error:  # its writer may only have paused
                self._refusals[file] = OPTION.sub(_as_setting, str(error))
                continue
            self._watch.look()
            if file in self._watch.new():  # it did not change while it was read
                return scan
        return None

    def _hindrance(self) -> str:
        for file in self._scans(self._watch.new()):
            return self._refusals.get(file, f"{file.path.name} was still being written")
        return f"check that the camera saves files that match {self._config.pattern} there"


def _as_setting(option: re.Match[str]) -> str:
    return f"camera.folder.{option[1].replace('-', '_')}"


def _is_scan(path: Path, pattern: str) -> bool:
    hidden = path.name.startswith((".", "~"))
    temporary = not TEMPORARY.isdisjoint(suffix.lower() for suffix in path.suffixes)
    return path.suffix.lower() in READERS and fnmatch(path.name, pattern) and not (hidden or temporary)


@contextmanager
def _running(command: Sequence[str]) -> Iterator[Callable[[], bool]]:
    """Gives a test of whether the command has ended well. One that is left running is killed."""

    def has_succeeded() -> bool:
        if process.poll():
            output.seek(0)
            said = "".join(output.read().strip().splitlines()[-1:])[:200] or "no output"
            raise DeviceError(
                f"{command[0]} failed with status {process.returncode} ({said}): check camera.folder.trigger"
            )
        return process.returncode == 0

    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
        except OSError as error:
            raise DeviceError(
                f"{command[0]} does not start ({error.strerror}): check camera.folder.trigger"
            ) from error
        try:
            yield has_succeeded
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
