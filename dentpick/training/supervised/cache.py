"""Arrays that are costly to compute and too large to hold, kept on disk while training needs them."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError


def cached[Source](
    folder: Path,
    noun: str,
    key: object,
    sources: Sequence[Source],
    compute: Callable[[Sequence[Source]], dict[str, Array]],
    at_once: int,
) -> Array:
    """Records with the fields that `compute` stacks for a few sources. `key` is all that they depend on."""
    path = folder / f"{noun}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.bin"
    layout = path.with_suffix(".npy")  # no records, but their type; it is written last
    if not layout.exists():
        logging.getLogger(__name__).info("preparing %d %s", len(sources), noun)
        folder.mkdir(parents=True, exist_ok=True)
        records = np.empty(0)
        with path.open("wb") as file:
            for start in range(0, len(sources), at_once):
                if stacks := compute(sources[start : start + at_once]):
                    fields = np.dtype(
                        [(name, each.dtype, each.shape[1:]) for name, each in stacks.items()], True
                    )
                    records = np.rec.fromarrays(list(stacks.values()), fields)
                    file.write(records.tobytes())
        if not len(records):
            raise InputError(f"none of the {len(sources)} {noun} has anything to train on")
        np.save(layout, records[:0])
    return np.asarray(np.memmap(path, np.load(layout).dtype, "r"))


def stamps(paths: Sequence[Path]) -> list[tuple[str, int, int]]:
    """They change when the files do."""
    return [(str(path.resolve()), (stat := path.stat()).st_size, stat.st_mtime_ns) for path in paths]
