"""Running one task function over many indices, in this process, in others, or on Ray."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from threadpoolctl import threadpool_limits

from dentpick.cell.errors import DentpickError

type Task[Result] = Callable[[int], Result]  # picklable; its result depends on the index alone
AHEAD = 4  # tasks under way for each worker, which bounds the results that wait their turn in memory
RETRIES = 3


@dataclass(frozen=True)
class Workers:
    count: int | None = None  # by default one a core
    ray: str | None = None  # a cluster's address

    def map[Result](self, task: Task[Result], indices: range, least_each: int = 1) -> Generator[Result]:
        """Results in order. `least_each` tasks repay the start of one more process."""
        task = partial(_on_one_thread, task)
        if self.ray:
            from dentpick.batches.cluster import map_on_ray

            yield from map_on_ray(task, indices, self.ray, self.count)
            return
        yield from map(task, indices[:1])  # here, so that kernels are compiled once and not by every worker
        count = self.count or min(len(os.sched_getaffinity(0)), len(indices) // least_each)
        count = min(count, len(indices) - 1)
        yield from _map_on_processes(task, indices[1:], count) if count > 1 else map(task, indices[1:])


def in_order[Result](
    submit: Callable[[int], Future[Result]], indices: range, room: Callable[[], int]
) -> Iterator[Result]:
    """With no more than `room()` tasks under way."""
    pending: deque[Future[Result]] = deque()
    for index in indices:
        pending.append(submit(index))
        while pending and len(pending) >= room():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _map_on_processes[Result](task: Task[Result], indices: range, count: int) -> Iterator[Result]:
    deaths = 0
    while indices:
        # Forking a process that has used BLAS or OpenMP threads can hang.
        pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent)
        try:
            submit: Callable[..., Future[Result]] = pool.submit
            for result in in_order(partial(submit, task), indices, lambda: AHEAD * count):
                indices, deaths = indices[1:], 0
                yield result
        except BrokenProcessPool as error:
            if (deaths := deaths + 1) > RETRIES:
                raise DentpickError(f"a worker died {deaths} times near item {indices[0]}") from error
        finally:
            pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and would otherwise outlive one that is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _on_one_thread[Result](task: Task[Result], index: int) -> Result:
    _prepare_process()
    return task(index)


@cache
def _prepare_process() -> None:
    threadpool_limits(1)  # the matrices are tiny, and the workers already fill the cores
    os.environ["OMP_NUM_THREADS"] = "1"  # for PyTorch, which a task may load later
    # Once glibc has freed a block this large, it keeps freed images for reuse: page faults took an eighth.
    np.empty(30 << 20, np.uint8)
