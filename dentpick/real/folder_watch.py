"""Telling the files written after a moment from those that were there, or being written, before it."""

import os
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

Identity = int | str  # the inode, which a renamed file keeps; the name where there are no inodes
COMPARED = 8  # how many of the newest files have their contents noted; older ones are long finished


@dataclass(eq=False)
class Version:
    """A file, for as long as its size and date stay the same."""

    path: Path
    size: int
    date: float
    first_seen: float
    still_for: float = 0.0
    checksum: int | None = None

    def note_contents(self) -> None:
        if self.checksum is None:
            self.checksum = _checksum(self.path, self.size)

    def continues(self, earlier: Version) -> bool:
        """Whether it begins with all that the earlier one held."""
        if earlier.checksum is None or self.size < earlier.size:
            return False
        return _checksum(self.path, earlier.size) in (earlier.checksum, None)  # in doubt, it does


class FolderWatch:
    def __init__(self, folder: Path, settle: float) -> None:
        self._folder, self._settle = folder, settle
        self._files: dict[Identity, Version] = {}
        self._old: dict[Identity, Version] = {}  # kept when gone: a listing can miss a file as it is renamed

    def mark(self) -> None:
        """Everything that is there now is old, whatever its name."""
        self._files = self._listing()
        self._old = dict(self._files)
        for file in sorted(self._files.values(), key=lambda file: file.date)[-COMPARED:]:
            file.note_contents()

    def look(self) -> None:
        """An old file becomes new only by being finished, and then written again from its start."""
        self._files = self._listing()
        for identity, file in self._files.items():
            earlier = self._old.get(identity, file)
            if earlier is file:
                continue
            if self.is_finished(earlier) and not file.continues(earlier):
                del self._old[identity]
            else:
                self._old[identity] = file
                file.note_contents()

    def old(self) -> list[Version]:
        return [file for identity, file in self._files.items() if identity in self._old]

    def new(self) -> list[Version]:
        return [file for identity, file in self._files.items() if identity not in self._old]

    def is_finished(self, file: Version) -> bool:
        return file.still_for >= self._settle

    def _listing(self) -> dict[Identity, Version]:
        files, now = {}, time.monotonic()
        with os.scandir(self._folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    if not entry.is_file():
                        continue
                    status = entry.stat()
                    identity = status.st_ino or entry.name
                    file = self._files.get(identity) or self._old.get(identity)
                    if file is None or (file.size, file.date) != (status.st_size, status.st_mtime):
                        file = Version(Path(entry), status.st_size, status.st_mtime, time.monotonic())
                    file.path, file.still_for = Path(entry), now - file.first_seen
                    files[identity] = file
        return files


def _checksum(path: Path, size: int) -> int | None:
    with suppress(OSError), path.open("rb") as file:
        return zlib.crc32(file.read(size))
    return None
