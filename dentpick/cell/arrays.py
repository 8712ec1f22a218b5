"""The array type, the decorators for compiled loops, and two such loops that many others use."""

import logging
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import NDArray

Array = NDArray[Any]
unsigned: Any = np.uint64  # an index of this type spares a kernel the test for a negative one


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


class _QuickCache(FunctionCache):
    """Numba's own sets up the whole compiler, SciPy too, to load a kernel: a third of a short command."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


def _compiled[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    dispatcher = njit(error_model="numpy", **options)(function)
    dispatcher._cache = _QuickCache(function)
    return cast(Function, dispatcher)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with Numba, once per machine. No fast-math: NaN marks missing points."""
    return _compiled(function)


def summing[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be taken in any order, so that they use vector instructions."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel for use inside other kernels' inner loops."""
    return _compiled(function, forceinline=True)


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
