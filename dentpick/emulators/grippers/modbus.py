"""The server's side of Modbus RTU. It shares no code with the drivers' library, so each checks the other."""

import struct
from typing import Protocol

READ, WRITE, WRITE_MANY = 0x03, 0x06, 0x10
ILLEGAL_FUNCTION, ILLEGAL_ADDRESS, ILLEGAL_VALUE = 1, 2, 3


class Refusal(Exception):
    """Answered with an exception reply. Its argument is the code."""


class Registers(Protocol):
    def read(self, address: int, count: int) -> list[int]: ...

    def write(self, address: int, values: list[int]) -> None: ...


def with_crc(body: bytes) -> bytes:
    crc = 0xFFFF
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return body + crc.to_bytes(2, "little")


def answer(frame: bytes, unit: int, registers: Registers) -> bytes:
    """Nothing, if the frame is corrupt or meant for another unit."""
    if len(frame) < 4 or frame[0] != unit or with_crc(frame[:-2]) != frame:
        return b""
    function = frame[1]
    try:
        return with_crc(frame[:2] + _obey(function, frame[2:-2], registers))
    except Refusal as refusal:
        return with_crc(bytes([unit, function | 0x80, *refusal.args]))
    except struct.error:
        return with_crc(bytes([unit, function | 0x80, ILLEGAL_VALUE]))


def _obey(function: int, fields: bytes, registers: Registers) -> bytes:
    if function not in (READ, WRITE, WRITE_MANY):
        raise Refusal(ILLEGAL_FUNCTION)
    address, number = struct.unpack_from(">2H", fields)
    if function == READ:
        values = registers.read(address, number)
        return struct.pack(f">B{number}H", 2 * number, *values)
    registers.write(address, [number] if function == WRITE else [*struct.unpack(f">{number}H", fields[5:])])
    return fields[:4]
