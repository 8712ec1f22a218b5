"""The array type, and the decorators for compiled loops."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


class _CompilationNotice(event.Listener):
    """Explains the first run's long wait, once."""

    told = False

    def on_start(self, compilation: Any) -> None:
        if not self.told and compilation.data["dispatcher"].py_func.__module__.startswith("dentpick."):
            self.told = True
            logging.getLogger(__name__).info("compiling for this machine; later runs start at once")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())


def kernel(function: Function) -> Function:
    """Compile with Numba, once per machine. No fast-math: NaN marks missing points."""
    return cast(Function, njit(cache=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """A kernel for use inside other kernels' inner loops."""
    return cast(Function, njit(cache=True, error_model="numpy", forceinline=True)(function))
