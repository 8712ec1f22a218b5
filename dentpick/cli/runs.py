"""`dentpick run` and `dentpick replay`: the loop on the cell that a file describes, and from its record."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dentpick.cell.config import Cell, load_cell
from dentpick.cli.language import LlmModel, LlmTimeout, LlmUrl, understand
from dentpick.cli.options import CellFile, Execute, LearnedPolicy, RequiredCell, complain

if TYPE_CHECKING:
    from dentpick.factory.session import Order
    from dentpick.policies.advice import Adviser


def run(
    instruction: Annotated[str, typer.Argument(help='For example "sort the parts".')],
    cell: RequiredCell,
    execute: Execute = False,
    emptied: Annotated[
        list[str] | None, typer.Option(help="A place that has been emptied since the last run, or all.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="An empty folder for the record.", show_default="out/runs/TIME")
    ] = None,
    policy: LearnedPolicy = None,
    llm_url: LlmUrl = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = None,
) -> int:
    """Carry out an instruction on the cell that the file describes. Without --execute, only plan and show."""
    config = load_cell(cell)
    order = instruction, understand(instruction, config, llm_url, llm_model, llm_timeout)

    from dentpick.factory.runs import carry_out, stowage_of
    from dentpick.factory.session import moving
    from dentpick.policies.advice import learned_adviser
    from dentpick.policies.jobs.agenda import places_for
    from dentpick.real.records.recorder import fresh_folder

    places_for(order[1], config)  # refuses a place that the cell lacks, before any device is opened
    adviser = learned_adviser(policy, *order)  # and so does this a model that cannot be used
    if not execute:
        return _show(config, order, adviser, fresh_folder(out))
    stowage, folder = stowage_of(config, cell, emptied or ()), fresh_folder(out)
    with moving(config, order) as session:
        print(f"Recording in {folder}", flush=True)
        outcome = carry_out(
            session, order, folder, stowage, lambda part: print(f"  {part.describe()}", flush=True), policy
        )
    if outcome.status != "done":
        complain(outcome.message)
    return int(outcome.status != "done")


def _show(cell: Cell, order: Order, adviser: Adviser | None, folder: Path) -> int:
    from dentpick.factory.session import looking
    from dentpick.perception.picture import ScanPicture
    from dentpick.policies.planning import plan_for
    from dentpick.real.records.layout import save_scan

    with looking(cell, order) as camera:
        scan = camera.capture()
    save_scan(scan, folder / "scan.npz")
    result = plan_for(scan, order[1], cell, adviser)
    print(order[1].describe())
    if result.workspace:
        picture = ScanPicture(result.workspace.inspection)
        for part in result.workspace.parts:
            print(f"  {part.describe()}")
        if result.target and result.grasp:
            print(f"Part {result.target.id} would be gripped first, {result.grasp.width * 1e3:.1f} mm wide.")
            picture.mark_grasp(result.grasp.pose, result.grasp.width)
        picture.image.save(folder / "scan.png")
    if result.message:
        complain(result.message)
    print(f"Nothing moved: add --execute for that. The scan is in {folder}")
    return int(result.status != "ok")


def replay(
    record: Annotated[Path, typer.Argument(help="A folder that `run --execute` wrote.")],
    cell: CellFile = None,
) -> int:
    """Make a recorded run's decisions again, with no devices. With --cell, under other settings."""
    from dentpick.factory.session import as_run
    from dentpick.real.records.replay import replay

    result = replay(record, as_run(load_cell(cell)) if cell else None)
    print(f"{result.decisions} decisions and {result.commands} device calls are the same.")
    if result.difference:
        complain(result.difference)
    else:
        print(f"The run ended with {result.ending}.")
    return int(bool(result.difference))
