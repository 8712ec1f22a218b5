"""An output folder that belongs to one run, and never shows a half-written file."""

import fcntl
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dentpick.cell.errors import InputError

MARKER, DRAFTS = "run.json", ".drafts"
CLUTTER = {"lost+found", ".DS_Store", DRAFTS}  # does not make a folder someone else's

Content = bytes | Iterable[bytes]


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, files: Mapping[str, Content]) -> None:
        """All are written out before any takes its name, in order: so a full disk leaves none of them."""
        drafts = {self.path / DRAFTS / str(number): name for number, name in enumerate(files)}
        for draft, name in drafts.items():
            with draft.open("wb") as file:
                content = files[name]
                file.writelines([content] if isinstance(content, bytes) else content)
        for name in files:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        for draft, name in drafts.items():
            draft.replace(self.path / name)


@contextmanager
def claimed(path: Path, settings: Mapping[str, Any]) -> Iterator[Folder]:
    """The folder must be new, empty, or that of a run with the same settings which is not running now.

    If the run fails before it has written anything, the claim is withdrawn.
    """
    marker, was_there = path / MARKER, path.exists()
    if not marker.exists() and was_there and (other := _first_entry(path)):
        raise InputError(f"{path} already holds other data ({other}): choose another folder")
    path.mkdir(parents=True, exist_ok=True)
    with marker.open("a+", encoding="utf-8", errors="replace") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"another process is writing to {path}") from error
        file.seek(0)
        stored, text = file.read(), json.dumps(settings)
        is_new = not stored and not _first_entry(path, but=MARKER)
        if not is_new and stored != text:
            raise InputError(f"{path} already holds {_other_run(stored, text)}: choose another folder")
        try:
            if is_new:
                print(text, end="", file=file, flush=True)
            (path / DRAFTS).mkdir(exist_ok=True)
            yield Folder(path)
        finally:
            shutil.rmtree(path / DRAFTS, ignore_errors=True)
            if not _first_entry(path, but=MARKER):
                marker.unlink()
                if not was_there:
                    path.rmdir()


def json_file(content: Mapping[str, Any]) -> bytes:
    return json.dumps(content, indent=2).encode() + b"\n"


def _first_entry(path: Path, but: str = "") -> str | None:
    return next((entry.name for entry in path.iterdir() if entry.name not in CLUTTER | {but}), None)


def _other_run(stored: str, wanted: str) -> str:
    try:
        old, new = dict(json.loads(stored)), json.loads(wanted)
        return f"a run with another {next(name for name in new if old.get(name) != new[name])}"
    except ValueError, TypeError, StopIteration:
        return "other data"
