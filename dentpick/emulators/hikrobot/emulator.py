"""The emulated controller's end of the link, and the faults that can be injected into it."""

import json
import secrets
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Event, RLock, Thread
from typing import Any, Literal, Self

from dentpick.emulators.hikrobot.controller import PENDANT, Controller
from dentpick.emulators.hikrobot.mechanism import Mechanism
from dentpick.emulators.hikrobot.sdk import stand_in_shim
from dentpick.emulators.rig import Command, Rig, Snapshot

LOOPBACK = "127.0.0.1"
PERIOD = 0.05
SHORTEST_PERIOD = 0.002  # any quicker, and publishing would starve the rest of the process
NOTED: dict[str, Command] = {"start": "move", "stop": "stop"}


class HikrobotEmulator:
    def __init__(
        self,
        rig: Rig,
        joint_signs: Sequence[int] = (1,) * 6,
        joint_zeros_deg: Sequence[float] = (0.0,) * 6,
        joint_unit: Literal["deg", "rad"] = "deg",
        flange_rpy_deg: Sequence[float] = (0.0, 0.0, 0.0),
        password: str | None = None,
    ) -> None:
        """The arguments are the controller's truth, which the driver's settings have to match."""
        self._rig, self.password = rig, password or secrets.token_hex(8)
        self._mechanism = Mechanism(rig, joint_signs, joint_zeros_deg, joint_unit, flange_rpy_deg)
        self.controller = Controller(rig, self._mechanism, self.password)
        self._lock, self._closing = RLock(), Event()
        self._clients: list[socket.socket] = []
        self._is_cut = False
        self._published, self._due = 0.0, 0.0  # by the wall's clock, and the simulator's

    def __enter__(self) -> Self:
        self._shim, serve = stand_in_shim(), self._serve
        self._mechanism.report()  # compiles the kinematics while no one is waiting

        class Handler(StreamRequestHandler):
            disable_nagle_algorithm = True

            def handle(self) -> None:
                serve(self.connection, iter(self.rfile))

        self._server = ThreadingTCPServer((LOOPBACK, 0), Handler)
        self._server.daemon_threads = True
        self._closing.clear()
        self._rig.on_tick.append(self._on_tick)
        Thread(target=self._server.serve_forever, args=(PERIOD,), daemon=True).start()
        self._publisher = Thread(target=self._keep_publishing, daemon=True)
        self._publisher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._publisher.join()
        self._rig.on_tick.remove(self._on_tick)
        self._server.shutdown()
        self._server.server_close()
        with self._lock:
            self.controller.halt()
            for client in self._clients:
                with suppress(OSError):
                    client.shutdown(socket.SHUT_RDWR)

    def settings(self) -> dict[str, Any]:
        return {"shim": str(self._shim), "address": LOOPBACK, "port": self._server.server_address[1]}

    def wait_until_idle(self) -> None:
        """Until whatever was started has run to its end."""
        while True:
            with self._lock:
                if not self.controller.is_busy:
                    return
            time.sleep(SHORTEST_PERIOD)

    def cut_link(self) -> None:
        """Nothing gets through either way, and no one is told."""
        self._is_cut = True

    def restore_link(self) -> None:
        self._is_cut = False

    def press_emergency_stop(self) -> None:
        with self._changing() as controller:
            controller.emergency = True
            controller.trip()

    def release_emergency_stop(self) -> None:
        """The alarm stays."""
        with self._changing() as controller:
            controller.emergency = False

    def open_gate(self) -> None:
        with self._changing() as controller:
            controller.gate_open = True
            controller.trip()

    def close_gate(self) -> None:
        """The alarm stays."""
        with self._changing() as controller:
            controller.gate_open = False

    def raise_alarm(self) -> None:
        with self._changing() as controller:
            controller.trip()

    def clear_alarm(self) -> None:
        """As an operator would on the pendant."""
        with self._changing() as controller:
            controller.alarm = controller.emergency or controller.gate_open

    def pendant_takes_control(self) -> None:
        """The arm stops with its servos on, so the status stream shows no fault."""
        with self._changing() as controller:
            controller.owner = PENDANT
            controller.halt()

    def pendant_releases_control(self) -> None:
        with self._changing() as controller:
            controller.forget(PENDANT)

    @contextmanager
    def _changing(self) -> Iterator[Controller]:
        with self._lock:
            yield self.controller
            self._publish()

    def _serve(self, client: socket.socket, lines: Iterator[bytes]) -> None:
        with self._lock:
            self._clients.append(client)
        try:
            with suppress(OSError):
                for command, *arguments in map(json.loads, lines):
                    if self._is_cut:
                        continue
                    if command in NOTED:
                        self._rig.note(NOTED[command])
                    with self._lock:
                        self._send(client, "R", self.controller.obey(client, command, arguments))
        finally:
            with self._lock:
                self._clients.remove(client)
                self.controller.forget(client)

    def _send(self, client: socket.socket, kind: str, numbers: Sequence[float]) -> None:
        line = " ".join([kind, *(repr(float(number)) for number in numbers)]) + "\n"
        if not self._is_cut:
            with suppress(OSError):  # it has gone, or is frozen and has let its buffer fill
                client.send(line.encode(), socket.MSG_DONTWAIT)

    def _publish(self) -> None:
        with self._lock:
            self._published = time.monotonic()
            if self._clients or self.controller.is_busy:
                sample = self.controller.sample()
                for client in self._clients:
                    self._send(client, "S", sample)

    def _on_tick(self, snapshot: Snapshot) -> None:
        if abs(snapshot.time - self._due) > PERIOD:  # a new scene, or time has passed at rest
            self._due = snapshot.time
        if snapshot.time >= self._due and self.controller.is_moving:
            self._due += PERIOD
            self._publish()

    def _keep_publishing(self) -> None:
        """At rest the physics stands still, and in motion it may fall behind."""
        emulator = self._rig.cell.emulator
        period = max(PERIOD / (emulator.speed_up if emulator else 1), SHORTEST_PERIOD)
        while not self._closing.wait(period):
            if not self.controller.is_moving or time.monotonic() - self._published > 2 * max(period, PERIOD):
                self._publish()
