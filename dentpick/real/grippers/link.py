"""A Modbus RTU line that sends nothing twice, and nothing at all after its first failure."""

import errno
import logging
import os
import threading
from collections.abc import Callable
from typing import Any, NoReturn

from dentpick.cell.drivers.grippers import ModbusGripperConfig
from dentpick.cell.errors import DeviceError
from dentpick.cell.extras import needing

EXCEPTIONS = {1: "illegal function", 2: "illegal address", 3: "illegal value", 4: "device failure", 6: "busy"}
EXCEPTION_BIT, EXCEPTION_BYTES, WRITE_REPLY_BYTES, READ_OVERHEAD_BYTES = 0x80, 5, 8, 5

# Its failures become our own messages, and would otherwise also be printed.
logging.getLogger("pymodbus").addHandler(logging.NullHandler())


class Link:
    """Safe to share between threads."""

    def __init__(self, port: str, settings: ModbusGripperConfig) -> None:
        with needing("real"):
            from pymodbus.client import ModbusSerialClient
            from serial import Serial
        self._port, self._unit, self._timeout = port, settings.unit, settings.timeout
        self._lock = threading.Lock()
        self._failure = ""
        self._client = ModbusSerialClient(
            port, baudrate=settings.baud, timeout=self._timeout, retries=0, trace_packet=self._check_crc
        )
        try:  # opened here, because pymodbus keeps the reason for a failure to itself
            self._client.socket = Serial(
                port, settings.baud, timeout=self._timeout, write_timeout=self._timeout, exclusive=True
            )
        except (OSError, ValueError) as error:
            code = getattr(error, "errno", None)
            if code in (errno.EWOULDBLOCK, errno.EBUSY):
                raise DeviceError(f"the gripper's port {port} is in use: close the other program") from error
            raise DeviceError(
                f"cannot open the gripper's port {port} ({os.strerror(code) if code else error}): "
                "check the cable, the port's name and your permission to use it"
            ) from error

    def read(self, address: int, count: int = 1) -> list[int]:
        size = READ_OVERHEAD_BYTES + 2 * count
        reply = self._ask(size, self._client.read_holding_registers, address, count=count)
        if len(reply.registers) != count:
            self.fail(f"the gripper sent {len(reply.registers)} registers for {count}: check its model")
        return list(reply.registers)

    def write(self, address: int, value: int) -> None:
        self._ask(WRITE_REPLY_BYTES, self._client.write_register, address, value=value)

    def write_many(self, address: int, values: list[int]) -> None:
        self._ask(WRITE_REPLY_BYTES, self._client.write_registers, address, values=values)

    def fail(self, message: str) -> NoReturn:
        """Raise this now, and again at every later request."""
        self._failure = self._failure or message
        raise DeviceError(message)

    def close(self) -> None:
        self._failure = "the gripper's driver has been closed: open it again"
        self._client.close()

    def _ask(self, reply_bytes: int, request: Callable[..., Any], address: int, **fields: Any) -> Any:
        from pymodbus.exceptions import ModbusException, ModbusIOException

        with self._lock:
            if self._failure:
                raise DeviceError(self._failure)
            self._reply_bytes = reply_bytes
            try:
                reply = request(address, device_id=self._unit, **fields)
            except ModbusIOException:
                self.fail(
                    f"the gripper (unit {self._unit} on {self._port}) did not answer within "
                    f"{self._timeout:g} s: check its power, its cable, and the unit and baud settings"
                )
            except ModbusException, OSError:
                self.fail(f"the gripper's port {self._port} has gone: check the cable")
            except BaseException:  # a late reply would pass for the answer to the next request
                self._failure = self._failure or "a request to the gripper was interrupted: start again"
                raise
            if reply.isError():
                code = reply.exception_code
                self.fail(
                    f"the gripper refused register 0x{address:04X} with Modbus exception {code} "
                    f"({EXCEPTIONS.get(code, 'unknown')}): check that the cell file names the right gripper"
                )
            return reply

    def _check_crc(self, sending: bool, received: bytes) -> bytes:
        """Left alone, pymodbus skips a corrupt reply and waits out the time-out as if for silence."""
        from pymodbus.framer import FramerRTU

        if not sending and len(received) >= EXCEPTION_BYTES:
            size = EXCEPTION_BYTES if received[1] & EXCEPTION_BIT else self._reply_bytes
            body, crc = received[: size - 2], received[size - 2 : size]
            if len(received) >= size and not FramerRTU.check_CRC(body, int.from_bytes(crc)):
                self.fail("the gripper's reply had a bad CRC: check its cable, shielding and termination")
        return received
