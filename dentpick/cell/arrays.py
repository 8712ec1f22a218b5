"""The array type, and the decorators for compiled loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with Numba, once per machine. No fast-math: NaN marks missing points."""
    return cast(Function, njit(cache=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """A kernel for use inside other kernels' inner loops."""
    return cast(Function, njit(cache=True, error_model="numpy", forceinline=True)(function))
