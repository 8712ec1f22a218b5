"""Loading VzNLSDK, and calling it with its error codes turned into exceptions."""

import ctypes
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dentpick.cell.errors import DeviceError, InputError
from dentpick.real.vizum import abi, codes


class Sdk:
    def __init__(self, path: Path, companions: Sequence[str]) -> None:
        library = load_library(path, companions)
        self._functions = {}
        for name, (result, *arguments) in abi.SIGNATURES.items():
            if not hasattr(library, f"VzNL_{name}"):
                raise InputError(
                    f"camera.vizum.library: {path} has no VzNL_{name}: give libVzNLDetect.so of SDK 3.6.20"
                )
            self._functions[name] = function = getattr(library, f"VzNL_{name}")
            function.restype, function.argtypes = result, arguments
        self._users, self._lock = 0, threading.Lock()

    @contextmanager
    def started(self) -> Iterator[None]:
        """Init and Destroy act on the whole process, so its cameras share one of each."""
        with self._lock:
            if not self._users:
                self.require("Init", abi.ConfigParam())
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self.call("Destroy")

    def call(self, name: str, *arguments: Any) -> Any:
        return self._functions[name](*arguments)

    def require(self, name: str, *arguments: Any) -> None:
        """Call a function that returns an error code."""
        if code := self.call(name, *arguments):
            raise self.failure(name, code)

    def ask(self, name: str, handle: int) -> bool:
        """Call a function that answers yes or no."""
        code = ctypes.c_int()
        answer = self.call(name, handle, code)
        if code.value and code.value not in codes.LACKING:
            raise self.failure(name, code.value)
        return bool(answer) and not code.value

    def failure(self, name: str, code: int) -> DeviceError:
        meaning, remedy = codes.MEANINGS.get(code) or (self._own_words(code), "ask Vizum about this code")
        return DeviceError(f"Vizum camera: {meaning} (code {code} from VzNL_{name}): {remedy}")

    def _own_words(self, code: int) -> str:
        text = ctypes.create_string_buffer(abi.ERROR_TEXT_BYTES)
        self.call("GetErrorInfo", code, text)
        return decoded(text.value) or "unknown error"


_loaded: dict[Path, Sdk] = {}


def load_sdk(path: Path, companions: Sequence[str]) -> Sdk:
    """One for each file, since the system loads a library only once."""
    return _loaded.get(path.resolve()) or _loaded.setdefault(path.resolve(), Sdk(path, companions))


def load_library(path: Path, companions: Sequence[str]) -> ctypes.CDLL:
    """Which companion needs which is not documented, so they are tried until no more of them load."""
    if not path.is_file():
        raise InputError(f"camera.vizum.library: no such file: {path}")
    waiting = [path.parent / name for name in companions if (path.parent / name).is_file()]
    while len(refusals := _load_each(waiting)) < len(waiting):
        waiting = list(refusals)
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        causes = "; ".join(map(str, [error, *refusals.values()]))
        raise InputError(
            f"camera.vizum.library does not load ({causes}): give the SDK's build for this machine,"
            " and name what it needs in camera.vizum.companions"
        ) from error


def _load_each(paths: list[Path]) -> dict[Path, OSError]:
    refusals = {}
    for path in paths:
        try:
            ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)
        except OSError as error:
            refusals[path] = error
    return refusals


def decoded(text: bytes) -> str:
    """On one line. The SDK's encoding is not documented, so bytes that are not UTF-8 stay visible."""
    return " ".join(text.decode(errors="backslashreplace").split())
