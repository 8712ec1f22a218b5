"""Picks through the real drivers on emulated hardware, judged from simulator truth, and each replayed."""

import argparse
import tempfile
from itertools import count, islice
from pathlib import Path

from dentpick.cell.config import load_cell
from dentpick.cell.errors import DentpickError
from dentpick.factory.drivers import Drivers
from dentpick.factory.runs import carry_out
from dentpick.factory.session import started
from dentpick.policies.jobs.packing import Stowage
from dentpick.real.records.replay import replay

EXAMPLE = Path(__file__).parents[1] / "examples/emulated.toml"


def pick(cell, index):
    """Whether it succeeded and replayed alike; None for an instruction that no part matches."""
    with Drivers(cell) as drivers, tempfile.TemporaryDirectory() as folder:
        drivers.emulated.rig.reset(index)
        episode = drivers.emulated.rig.episode
        if not episode.instruction.satisfying:
            return None
        try:
            order = episode.instruction.text, episode.instruction.task
            message = carry_out(started(drivers), order, Path(folder), Stowage()).message
        except DentpickError as error:
            message = str(error)
        if not episode.succeeded():
            print(f'{index}: "{order[0]}":', episode.referee.collision, message, episode.wrong_parts())
        return episode.succeeded(), (Path(folder) / "run.json").exists() and not replay(folder).difference


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=20270132)
    arguments = parser.parse_args()
    cell = load_cell(EXAMPLE).replace(
        simulation={"scenario": "paper", "seed": arguments.seed}, inspection={"every_side": True}
    )
    results = list(islice(filter(None, (pick(cell, index) for index in count())), arguments.count))
    succeeded, replayed = map(sum, zip(*results, strict=True))
    print(f"{succeeded} of {len(results)} picks succeeded, and {replayed} replayed to the same decisions")
