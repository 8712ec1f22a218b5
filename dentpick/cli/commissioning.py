"""`dentpick doctor` and `dentpick calibrate`: getting a real cell ready."""

import textwrap
import time
from pathlib import Path
from typing import Annotated

import typer

from dentpick.cell.config import load_cell
from dentpick.cell.errors import DentpickError, InputError
from dentpick.cli.options import Execute, RequiredCell


def doctor(cell: RequiredCell, execute: Execute = False) -> int:
    """Check a real cell's libraries, connections, units, joints and calibration, and say what to fix."""
    config, failed = load_cell(cell), False

    from dentpick.factory.doctor import examine_cell

    for finding in examine_cell(config, _confirm if execute else None):
        detail, _, more = finding.detail.partition("\n")
        print(
            f"{finding.status:8} {finding.name}: {detail}\n{textwrap.indent(more, ' ' * 9)}",
            end="",
            flush=True,
        )
        failed |= finding.status == "failed"
    return int(failed)


def calibrate(
    cell: RequiredCell,
    diameter: Annotated[
        float, typer.Option(help="Of the matt sphere that the gripper will hold, in metres.")
    ] = 0.04,
    camera: Annotated[int, typer.Option(min=0, help="0, or the number of one of the extra cameras.")] = 0,
    out: Annotated[Path | None, typer.Option(help="A new file.", show_default="beside the cell file")] = None,
    execute: Execute = False,
) -> int:
    """Measure where a camera is, from a sphere in the gripper. Without --execute, only list the poses."""
    config, out = load_cell(cell), out or cell.with_name(time.strftime("calibration-%Y%m%d-%H%M%S.json"))
    if camera >= len(config.cameras):
        raise InputError(f"no camera {camera}: the cell file has {len(config.extra_cameras)} extra cameras")
    if out.exists() or not out.parent.is_dir():
        raise InputError(f"{out} must be a new file in a folder that exists")

    from dentpick.factory.session import moving
    from dentpick.real import calibration

    poses = calibration.calibration_poses(config, diameter, camera)
    if not execute:
        for number, pose in enumerate(poses, 1):
            print(f"Pose {number}: the tool at {pose.T_world_tool[:3, 3].round(3).tolist()} m")
        print("Nothing moved: add --execute for that.")
        return 0
    with moving(config, calibrated=False) as session, session.interlock.watching():

        def confirm(question: str) -> bool:
            if (agreed := _confirm(question)) and question == calibration.CLOSE_PROMPT:
                session.hand_over_sphere(diameter)
            return agreed

        if not confirm("Turn every joint by about 2° and back, and go home?"):
            raise DentpickError("calibration was stopped: nothing moved")
        session.go_home()
        result = calibration.calibrate(session.devices, session.cell, diameter, confirm, camera)
    calibration.save_calibration(result, out)
    section = f"[[extra_cameras]] number {camera}" if camera else "[camera]"
    print(f'Calibrated, with {result.summary()}.\nUnder {section}, put calibration = "{out.resolve()}"')
    return 0


def _confirm(question: str) -> bool:
    """Only a typed yes is one."""
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
