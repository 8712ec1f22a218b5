"""Many trials, in this process or several."""

import io
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial

from PIL import Image
from threadpoolctl import threadpool_limits

from dentpick.cell.config import Cell
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.pictures import SIZE, Overview, first_look
from dentpick.evaluation.trial import Record, record_of, run_episode

TRIALS_PER_WORKER = 8  # fewer do not repay starting a process


@dataclass(frozen=True)
class Trial:
    record: Record
    picture: bytes | None  # a JPEG, for a failure


def run_trials(cell: Cell, scenario: str, seed: int, count: int, workers: int = 1) -> Iterator[Trial]:
    """Trials in order. Each depends only on the cell, the scenario, the seed and its own index."""
    run = partial(_run_trial, cell.model_dump_json(), scenario, seed)
    yield run(0)  # here, so that the kernels are compiled once and not by every worker
    workers = min(workers, count // TRIALS_PER_WORKER)
    if workers <= 1:
        yield from map(run, range(1, count))
        return
    # Forking a process that has used BLAS or OpenMP threads can hang.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(run, range(1, count))
    finally:
        pool.shutdown(cancel_futures=True)


@lru_cache(maxsize=1)
def _simulator(cell_json: str) -> Simulator:
    threadpool_limits(1)  # the matrices are tiny, and the workers already fill the cores
    return Simulator(Cell.model_validate_json(cell_json))


def _run_trial(cell_json: str, scenario: str, seed: int, index: int) -> Trial:
    episode = Episode(_simulator(cell_json), seed, index, scenario)
    outcome = run_episode(episode)
    record = {"seed": seed, "index": index, **record_of(episode, outcome)}
    if record["success"]:
        return Trial(record, None)
    sheet, file = Image.new("RGB", (2 * SIZE[0], SIZE[1])), io.BytesIO()
    sheet.paste(first_look(outcome, episode.instruction.text).resize(SIZE, Image.Resampling.LANCZOS))
    sheet.paste(Overview(episode.world).snapshot(), (SIZE[0], 0))
    sheet.save(file, "JPEG", quality=80)
    return Trial(record, file.getvalue())
