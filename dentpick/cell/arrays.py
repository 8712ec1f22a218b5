"""The array type, and the decorators for compiled loops."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core import event
from numpy.typing import NDArray

Array = NDArray[Any]
unsigned: Any = np.uint64  # an index of this type spares a kernel the test for a negative one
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


def summing(function: Function) -> Function:
    """A kernel whose sums may be taken in any order, so that they use vector instructions."""
    return cast(Function, njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})(function))


def inlined(function: Function) -> Function:
    """A kernel for use inside other kernels' inner loops."""
    return cast(Function, njit(cache=True, error_model="numpy", forceinline=True)(function))


@kernel
def extremes(points: Array) -> Array:
    """The least x, y and z, and the greatest. NumPy is twenty times slower at rows of three."""
    found = np.empty((2, 3))
    for axis in range(3):
        low, high = np.inf, -np.inf
        for i in range(len(points)):
            low, high = min(low, points[i, axis]), max(high, points[i, axis])
        found[0, axis], found[1, axis] = low, high
    return found


@kernel
def counting_sort(keys: Array, count: int) -> tuple[Array, Array]:
    """For keys from 0 to below `count`: where each one's run starts, and the stable order that sorts them."""
    starts, order = np.zeros(count + 2, np.int64), np.empty(len(keys), np.int64)
    for key in keys:
        starts[key + 2] += 1
    for key in range(count):
        starts[key + 2] += starts[key + 1]
    for i, key in enumerate(keys):
        order[starts[key + 1]] = i
        starts[key + 1] += 1
    return starts[:-1], order
