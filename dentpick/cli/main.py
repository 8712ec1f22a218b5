"""The entry point. Commands import the heavy libraries only when they run."""

import errno
import gc
import logging
import sys

import typer

from dentpick import __version__
from dentpick.cell.errors import DentpickError, InputError
from dentpick.cli import (
    commissioning,
    datasets,
    demo,
    learning,
    networks,
    parse,
    reproduce,
    runs,
    scans,
    shim,
    trials,
    view,
)
from dentpick.cli.options import complain

BRIEF = {(), ("--help",), ("parse",), ("inspect",), ("plan",)}

app = typer.Typer(
    help=f"dentpick {__version__}: find dents and scratches in 3D scans, and pick the right part.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    *(demo.demo, trials.trials, scans.inspect, scans.plan, networks.locate, parse.parse, view.view),
    *(datasets.dataset, datasets.score, learning.record, learning.train, reproduce.reproduce),
    *(runs.run, runs.replay, commissioning.doctor, commissioning.calibrate, shim.build_shim),
):
    app.command()(command)


def run(arguments: list[str]) -> int:
    """The exit status: 0 done, 1 refused or failed for a stated reason, 2 bad input."""
    try:
        return int(app(arguments or ["--help"], prog_name="dentpick", standalone_mode=False) or 0)
    except DentpickError as error:
        complain(error)
        return 2 if isinstance(error, InputError) else 1
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            complain("the disk is full: make room, then give the same command again")
            return 1
        complain(f"{error.filename}: {error.strerror}" if error.filename else error)
        return 2
    except typer.TyperException as error:
        complain(error.format_message())
        return 2


def main() -> None:
    logging.basicConfig(format="dentpick: %(message)s")
    logging.getLogger("dentpick").setLevel(logging.INFO)
    if tuple(sys.argv[1:2]) not in BRIEF:
        sys.exit(run(sys.argv[1:]))
    gc.set_threshold(100_000)  # collecting while the libraries load is much of such a command
    status = run(sys.argv[1:])
    gc.freeze()  # and so is collecting them at the exit
    sys.exit(status)
