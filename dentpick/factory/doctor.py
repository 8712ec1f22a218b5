"""Checking a real cell, device by device. One that fails does not keep the others from being checked."""

import math
from collections.abc import Callable, Iterator

from dentpick.cell.config import Cell
from dentpick.cell.errors import DentpickError
from dentpick.factory.drivers import Drivers
from dentpick.real.commissioning.camera import check_camera
from dentpick.real.commissioning.findings import Finding
from dentpick.real.commissioning.noise import measure_sensor
from dentpick.real.hikrobot.arm import HikrobotArm
from dentpick.real.interlock import Interlock
from dentpick.real.readiness import require_described, require_home

Confirm = Callable[[str], bool]
SCANS = 3
NEEDS_EXECUTE = "run `dentpick doctor --execute`"


def examine_cell(cell: Cell, confirm: Confirm | None) -> Iterator[Finding]:
    """Nothing moves without `confirm`, which is asked before each move."""
    yield from _checked("cell file", _cell_file(cell))
    interlock = Interlock(cell)
    with Drivers(cell) as drivers, interlock.watching():
        checks = {"gripper": _gripper(drivers, confirm), "arm": _arm(drivers, confirm)}
        cameras = [name for name in cell.drivers if name not in checks]
        checks = {name: _camera(drivers, index, name) for index, name in enumerate(cameras)} | checks
        for name, findings in checks.items():
            if cell.drivers[name] and not interlock.cause:
                yield from _checked(name, findings)


def _checked(device: str, findings: Iterator[Finding]) -> Iterator[Finding]:
    try:
        for finding in findings:
            yield Finding(f"{device}: {finding.name}", finding.status, finding.detail)
    except DentpickError as error:
        yield Finding(device, "failed", str(error))


def _cell_file(cell: Cell) -> Iterator[Finding]:
    require_described(cell, calibrated=False)
    yield Finding("settings", "ok", "it gives the arm's and the gripper's dimensions, and the workspace")


def _camera(drivers: Drivers, index: int, section: str) -> Iterator[Finding]:
    camera = drivers.camera(index)
    scans = [camera.capture() for _ in range(SCANS)]
    yield Finding("connection", "ok", f"a scan has {len(scans[0].points):,} points")
    yield from (findings := check_camera(scans, drivers.cell, index))
    if findings[0].status == "ok":
        preset = measure_sensor(scans).as_toml(f"{section.partition('.')[0]}.noise")
        yield Finding("preset", "ok", f"to simulate this camera, add to the cell file:\n{preset}")


def _gripper(drivers: Drivers, confirm: Confirm | None) -> Iterator[Finding]:
    gripper, stroke = drivers.gripper(), drivers.cell.gripper.stroke
    yield Finding("connection", "ok", "it answers")
    if (
        not gripper.is_ready
        and confirm
        and confirm("Initialising moves the fingers. Is the gripper empty and clear?")
    ):
        gripper.initialise()
    if not gripper.is_ready:
        yield Finding("state", "failed", f"it is not initialised: see that it is empty, and {NEEDS_EXECUTE}")
        return
    state = gripper.state()
    if state.contact:
        yield Finding("state", "failed", "it is holding something: take that out")
        return
    yield Finding("state", "ok", f"it reads {state.width * 1e3:.1f} mm; its force is {state.force_source}")
    if not (confirm and confirm("Open the gripper fully?")):
        yield Finding("scale", "warning", f"which end is open has not been checked: {NEEDS_EXECUTE}")
        return
    gripper.open(stroke)
    if confirm(f"Are the pads now {stroke * 1e3:.0f} mm apart?"):
        yield Finding("scale", "ok", "the stroke is as stated")
    else:
        yield Finding("scale", "failed", "correct gripper.stroke, open_count and closed_count")


def _arm(drivers: Drivers, confirm: Confirm | None) -> Iterator[Finding]:
    cell = drivers.cell
    with HikrobotArm(cell, control=False) as arm:
        yield Finding("connection", "ok", "its status arrives")
        apart, turned, advice = arm.agreement()
        gap = f"our flange pose is {apart * 1e3:.2f} mm and {math.degrees(turned):.2f}° from the controller's"
        yield Finding("kinematics", "failed" if advice else "ok", f"{gap}: {advice}" if advice else gap)
        if hindrance := arm.hindrance():
            yield Finding("state", "failed", hindrance)
        if advice or hindrance:
            return
        require_home(arm, cell)
    if not (confirm and confirm("Enable the arm, and turn every joint by about 2° and back?")):
        yield Finding("joint signs", "warning", f"one pose cannot show them all: {NEEDS_EXECUTE}")
        return
    require_described(cell, calibrated=False)
    drivers.arm(control=True).verify_joints()
    yield Finding("joint signs", "ok", "every joint turns as the cell file says")
