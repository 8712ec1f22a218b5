"""The errors that dentpick raises on purpose."""

from collections.abc import Collection


class DentpickError(Exception):
    """Root of them all. The message is one line, written for the user."""


class InputError(DentpickError):
    """A file, setting or argument cannot be used."""


class NotUnderstood(DentpickError):
    """An instruction has words that the grammar cannot account for."""


class MotionError(DentpickError):
    """The arm was asked for a move that it cannot make."""


class DeviceError(DentpickError):
    """A real device failed, refused or fell silent. The message says what to do about it."""


def no_such(what: str, name: object, choices: Collection[str]) -> InputError:
    return InputError(f'no {what} "{name}": choose from {", ".join(choices)}')
