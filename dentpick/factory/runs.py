"""One instruction carried out under the interlock, and recorded."""

from collections.abc import Callable, Iterable
from pathlib import Path

from dentpick.cell.config import Cell
from dentpick.factory.session import Order, Session, is_real
from dentpick.policies.advice import learned_adviser
from dentpick.policies.attempt import Phase
from dentpick.policies.jobs.job import JobOutcome
from dentpick.policies.jobs.packing import Stowage
from dentpick.policies.jobs.records import PartRecord, RecordFolder
from dentpick.policies.routes import Route
from dentpick.real.records.recorder import Recorder
from dentpick.real.records.taped import run_taped_job
from dentpick.real.stowage import StowageFile


def carry_out(
    session: Session,
    order: Order,
    folder: Path,
    stowage: Stowage,
    on_record: Callable[[PartRecord], None] = lambda record: None,
    policy: str | None = None,
) -> JobOutcome:
    """A fault raises, with the arm stopped, the grip kept and the record whole."""
    tape, parts = (
        Recorder(folder, session.devices, session.cell, stowage, order, policy),
        RecordFolder(folder),
    )

    def keep(record: PartRecord) -> None:
        parts(record)
        on_record(record)

    def observe(phase: Phase, _: Route) -> None:
        if phase == "planned":
            session.interlock.spend_scan()

    with tape.noting_faults(), session.interlock.watching():
        return run_taped_job(
            tape, session.cell, order[1], stowage, keep, observe, learned_adviser(policy, *order)
        )


def stowage_of(cell: Cell, cell_file: Path, emptied: Iterable[str] = ()) -> Stowage:
    """Only real bins keep their parts from one run to the next."""
    if not is_real(cell) or cell.emulator:
        return Stowage()
    stowage = StowageFile(cell_file)
    stowage.empty(emptied, cell)
    return stowage
