"""Bringing a run's journal up to its count, from wherever it stopped."""

import logging
from contextlib import closing

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from dentpick.batches.journal import Item, Journal
from dentpick.batches.workers import Task, Workers
from dentpick.cell.errors import InputError


def complete(
    journal: Journal, task: Task[Item], count: int, workers: Workers, noun: str, least_each: int = 1
) -> None:
    """`noun` is the items' plural. A larger count than before adds to a finished run."""
    if journal.count > count:
        raise InputError(f"the folder already holds {journal.count} {noun}: ask for as many, or more")
    if journal.count == count:
        return
    if journal.count:
        logging.getLogger(__name__).info("resuming after %d of %d %s", journal.count, count, noun)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    console = Console(stderr=True)
    with (
        Progress(*columns, console=console, disable=not console.is_terminal) as progress,
        closing(workers.map(task, range(journal.count, count), least_each)) as items,
    ):
        bar = progress.add_task(noun.capitalize(), total=count, completed=journal.count)
        for item in items:
            journal.add(item)
            progress.advance(bar)
            if not console.is_terminal and journal.count % max(100, count // 20) == 0:
                logging.getLogger(__name__).info("%d of %d %s", journal.count, count, noun)
