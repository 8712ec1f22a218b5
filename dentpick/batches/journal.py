"""The list of a run's finished items, from which it resumes."""

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from dentpick.batches.folder import Folder

Record = dict[str, Any]


class Item(NamedTuple):
    """What one task makes."""

    record: Record
    files: dict[str, bytes]  # by path in the folder; the one by which readers find the others goes last


class Journal:
    """One JSON line an item, added once its files are in place."""

    def __init__(self, folder: Folder, name: str) -> None:
        """Drops a torn last line, and all from the first item whose files have since been lost."""
        self._folder, self._path = folder, folder.path / name
        self.count = self._size = 0
        if not self._path.exists():
            return
        with self._path.open("r+b") as file:
            for line in file:
                if not self._is_whole(line):
                    break
                self.count, self._size = self.count + 1, self._size + len(line)
            file.truncate(self._size)

    def add(self, item: Item) -> None:
        self._folder.write(item.files)
        line = json.dumps(item.record | {"files": list(item.files)}).encode() + b"\n"
        try:
            with self._path.open("ab") as file:
                file.write(line)
        except OSError:
            os.truncate(self._path, self._size)
            raise
        self.count, self._size = self.count + 1, self._size + len(line)

    def __iter__(self) -> Iterator[Record]:
        with self._path.open("rb") as file:
            yield from map(json.loads, file)

    def _is_whole(self, line: bytes) -> bool:
        """A power cut can leave a line of zeros, or a file with a name and no contents."""
        try:
            paths = [self._folder.path / name for name in json.loads(line)["files"]]
            return line.endswith(b"\n") and all(path.stat().st_size for path in paths)
        except ValueError, FileNotFoundError:
            return False
