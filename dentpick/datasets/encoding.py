"""Arrays as the bytes of PNG, PLY and JSON files."""

import json
import struct
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from isal import isal_zlib

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError

DEPTH_STEP = 0.0001
PLY_TYPES = {"<f4": "float", "|u1": "uchar"}
UP_FILTER = 2


def png(image: Array) -> bytes:
    """8-bit grey or RGB, or 16-bit grey. With ISA-L, a noisy frame takes a quarter of libpng's time."""
    height, width = image.shape[:2]
    planes = image.astype(image.dtype.newbyteorder(">"), copy=False)
    planes = planes if image.ndim == 3 else np.ascontiguousarray(planes)[..., None].view(np.uint8)
    rows = np.zeros((height, 1 + width * planes.shape[2]), np.uint8)
    for plane in range(planes.shape[2]):
        rows[:, 1 + plane :: planes.shape[2]] = planes[..., plane]
    if image.itemsize == 2:
        rows[1:] -= rows[:-1]
        rows[:, 0] = UP_FILTER
    header = struct.pack(">IIBBBBB", width, height, 8 * image.itemsize, 2 * (image.ndim == 3), 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + isal_zlib.compress(rows.data, 2), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk))
        for chunk in chunks
    )


def depth_png(depth: Array, step: float = DEPTH_STEP) -> bytes:
    """0 where there is no return."""
    steps = np.fmax(depth * np.float32(1 / step) + np.float32(0.5), np.float32(0))
    if steps.max() >= 2**16:
        raise InputError(
            f"the camera sees past {2**16 * step:.1f} m, the most that this format's depth holds"
        )
    return png(steps.astype(np.uint16))


def ply(properties: Mapping[str, Array], faces: Array | None = None) -> bytes:
    """Binary. Each property has one float or byte a vertex."""
    columns = [
        each.astype("<f4" if each.dtype.kind == "f" else "u1", copy=False) for each in properties.values()
    ]
    vertices = np.rec.fromarrays(
        columns, list(zip(properties, (each.dtype for each in columns), strict=True))
    )
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    lines += [f"property {PLY_TYPES[vertices.dtype[name].str]} {name}" for name in properties]
    body = vertices.tobytes()
    if faces is not None:
        lines += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
        body += np.rec.fromarrays([np.full(len(faces), 3), *faces.T], formats="u1,<i4,<i4,<i4").tobytes()
    return "\n".join([*lines, "end_header\n"]).encode() + body


def streamed(value: Any) -> Iterator[bytes]:
    """JSON in which an iterator stands for a list, so that no whole list is ever in memory."""
    if isinstance(value, Iterator):
        yield from _enclosed(b"[]", ([json.dumps(each).encode()] for each in value))
    elif isinstance(value, dict):
        yield from streamed_pairs(value.items())
    else:
        yield json.dumps(value).encode()


def streamed_pairs(pairs: Iterable[tuple[Any, Any]]) -> Iterator[bytes]:
    def member(key: Any, value: Any) -> Iterator[bytes]:
        yield json.dumps(str(key)).encode() + b": "
        yield from streamed(value) if isinstance(value, Iterator) else [json.dumps(value).encode()]

    return _enclosed(b"{}", (member(*pair) for pair in pairs))


def _enclosed(brackets: bytes, members: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    yield brackets[:1]
    for number, member in enumerate(members):
        yield b",\n" if number else b"\n"
        yield from member
    yield b"\n" + brackets[1:]
