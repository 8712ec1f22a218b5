"""`dentpick view`: the cell, scans or a recorded run in a browser."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import dentpick
from dentpick.cell.errors import InputError
from dentpick.cli.options import (
    CellFile,
    DepthScale,
    Detector,
    IntrinsicsText,
    LearnedPolicy,
    Parts,
    Scenario,
    Seed,
    Sensor,
    SensorAt,
    Units,
    chosen_cell,
)


def view(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Scan files, or one run's folder.", show_default="the simulator"),
    ] = None,
    host: Annotated[
        str, typer.Option(help="Anyone who can reach this address can use the page.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="Or the next that is free.")] = 8080,
    seed: Seed = 0,
    scenario: Scenario = "paper",
    parts: Parts = None,
    sensor: Sensor = None,
    detector: Detector = None,
    policy: LearnedPolicy = None,
    units: Units = None,
    intrinsics: IntrinsicsText = None,
    depth_scale: DepthScale = None,
    sensor_at: SensorAt = None,
    cell: CellFile = None,
) -> int:
    """Show the simulated cell, scans or a recorded run in a browser. No real device is opened."""
    from dentpick.viewer.app import PrivateServer, Viewer
    from dentpick.viewer.subjects import Recording, ScanFiles, Simulation, Subject

    config = chosen_cell(cell, detector, sensor)
    subject: Subject
    if not paths:
        subject = Simulation(config, scenario, seed, parts)
    elif not any(path.is_dir() for path in paths):
        options = {
            "units": units,
            "intrinsics": intrinsics,
            "depth_scale": depth_scale,
            "sensor_at": sensor_at,
        }
        subject = ScanFiles(config, paths, partial(dentpick.read_scan, **options))
    elif len(paths) == 1:
        subject = Recording(paths[0], config if cell or detector else None)
    else:
        raise InputError("give scan files, or the folder of one run")
    server = PrivateServer(host, port, label="dentpick", verbose=False)
    try:
        viewer = Viewer(server, subject, policy)
        print(f"Open http://{host}:{server.get_port()} and press Ctrl-C here to stop.", flush=True)
        with suppress(KeyboardInterrupt):
            viewer.serve()
    finally:
        server.stop()
    return 0
