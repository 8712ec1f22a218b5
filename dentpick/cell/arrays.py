"""The array type, and the decorator for compiled loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with Numba, once per machine. No fast-math: NaN marks missing points."""
    from numba import njit

    return cast(Function, njit(cache=True, error_model="numpy")(function))
