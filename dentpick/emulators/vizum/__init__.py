"""An emulated Vizum camera: a stand-in for its SDK's library, and the server that the library calls."""

import select
import shutil
import socket
import struct
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from socketserver import ThreadingTCPServer
from tempfile import TemporaryDirectory
from typing import Any, Self

from dentpick.emulators.libraries import build_folder
from dentpick.emulators.vizum.unit import ADDRESS, Unit
from dentpick.real.compiler import compile_library

SOURCE = Path(__file__).with_name("stand_in.cpp")
LIBRARY = "libVzNLDetect.so"


class VizumEmulator(Unit):
    """Each has its own copy of the library, which finds the server's port in a file beside itself."""

    def __enter__(self) -> Self:
        built = build_folder(SOURCE) / LIBRARY
        if not built.exists():
            compile_library(SOURCE, built, ["-ldl"])
        self._switched_off.clear()
        self._owner: socket.socket | None = None  # the connection that opened the camera
        self._owner_lock = threading.Lock()
        with ExitStack() as undo:
            folder = Path(undo.enter_context(TemporaryDirectory(prefix="dentpick-vizum-")))
            self._library = shutil.copy(built, folder / LIBRARY)
            undo.callback(self._forget_owner)
            server = undo.enter_context(ThreadingTCPServer((ADDRESS, 0), self._serve))  # type: ignore[arg-type]
            server.daemon_threads = True
            server.shutdown_request = server.close_request  # type: ignore[method-assign]  # spares `_owner`
            (folder / "port").write_text(str(server.server_address[1]))
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            undo.callback(server.shutdown)
            undo.callback(self._switched_off.set)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def settings(self) -> dict[str, Any]:
        """To overlay on [camera.vizum]."""
        return {"library": str(self._library), "address": ADDRESS, "device_id": self.device_id}

    def _serve(self, connection: socket.socket, *_: object) -> None:
        with suppress(ConnectionError), connection.makefile() as lines:
            if not (line := lines.readline()):
                return
            function, argument = line.removeprefix("VzNL_").split()
            with self._owner_lock:  # it sends nothing after opening, so it is readable only once closed
                if self._owner and select.select([self._owner], [], [], 0)[0]:
                    self._forget_owner()
            code, value, data = self.answer(function, int(argument))
            if function == "OpenDevice" and not code:
                with self._owner_lock:
                    self._owner = connection.dup()
            connection.sendall(struct.pack("3i", code, value, len(data)) + data)

    def _forget_owner(self) -> None:
        if self._owner:
            self._owner.close()
        if self.session:  # its process has died, and its buffers with it
            self.unreleased_buffers = 0
        self._owner = self.session = None
