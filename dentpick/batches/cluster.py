"""Running tasks on a Ray cluster. Results come back as values, so the nodes share no storage."""

import logging
import socket
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import dentpick
from dentpick.batches.workers import AHEAD, RETRIES, Task, in_order
from dentpick.cell.errors import DentpickError, InputError
from dentpick.cell.extras import needing

with needing("ray"):
    import ray

PATIENCE = 5.0  # seconds, for the head to answer
RECOUNT_EVERY = 5.0  # seconds; nodes come and go


def map_on_ray[Result](
    task: Task[Result], indices: range, address: str, most: int | None
) -> Iterator[Result]:
    """Each task takes one core, and is run again if its node or process is lost. `most` run at a time."""
    _require_answer(address)

    @lru_cache(maxsize=1)
    def cores(period: float) -> int:
        return max(1, int(ray.cluster_resources().get("CPU", 0)))

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        remote: Any = ray.remote(num_cpus=1, max_retries=RETRIES)(_run)
        shared = ray.put(task)
        yield from in_order(
            lambda index: remote.remote(shared, index, dentpick.__version__).future(),
            indices,
            lambda: most or AHEAD * cores(time.monotonic() // RECOUNT_EVERY),
        )
    except (ray.exceptions.RayError, ConnectionError) as error:
        if isinstance(cause := getattr(error, "cause", None), DentpickError):
            raise cause from error
        raise DentpickError(f"Ray at {address}: {str(error).strip().splitlines()[-1]}") from error
    finally:
        ray.shutdown()


def _run[Result](task: Task[Result], index: int, version: str) -> Result:
    if version != dentpick.__version__:
        raise DentpickError(f"{socket.gethostname()} has dentpick {dentpick.__version__}, not {version}")
    return task(index)


def _require_answer(address: str) -> None:
    """Ray itself would try for minutes."""
    if address == "auto":
        return
    try:
        place = urlsplit(f"//{address}")
        if not (place.hostname and place.port):
            raise ValueError
        socket.create_connection((place.hostname, place.port), PATIENCE).close()
    except ValueError as error:
        raise InputError(f'--ray takes HOST:PORT or auto, not "{address}"') from error
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {address}: {error.strerror or error}") from error
