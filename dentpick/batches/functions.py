"""A user's own function, named as `module:function`."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from dentpick.cell.errors import InputError


def load_function(name: str) -> Callable[..., Any]:
    """The module is installed, or lies in the working folder."""
    module, _, attribute = name.partition(":")
    if not (attribute.isidentifier() and all(word.isidentifier() for word in module.split("."))):
        raise InputError(f'"{name}" is not of the form module:function')
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        function = getattr(import_module(module), attribute, None)
    except Exception as error:  # importing runs the user's code
        raise InputError(f"{module} cannot be imported: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise InputError(f'{module} has no function "{attribute}"')
    return function


def source_digest(name: str) -> str:
    """Of the function's module, so that an edited function does not resume the old one's run."""
    load_function(name)
    file = inspect.getfile(import_module(name.partition(":")[0]))
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()
