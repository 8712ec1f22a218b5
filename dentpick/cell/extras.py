"""Libraries that only some commands need."""

from collections.abc import Iterator
from contextlib import contextmanager

from dentpick.cell.errors import InputError


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the imports of an extra's libraries: a missing one gives the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}: in dentpick's folder, run pip install '.[{extra}]'"
        ) from error
