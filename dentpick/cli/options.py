"""Options and output that the commands share."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from dentpick import __version__
from dentpick.batches.folder import json_file
from dentpick.cell.config import Cell, load_cell

FORMAT_VERSION = 1

CellFile = Annotated[
    Path | None, typer.Option("--cell", help="A TOML cell file.", show_default="the default cell")
]
RequiredCell = Annotated[Path, typer.Option("--cell", help="A TOML cell file.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Seed = Annotated[int, typer.Option(min=0, help="One seed always gives the same output.")]
SCENARIO_HELP = "paper, disturbed, clutter, hidden, tray or twins."
Scenario = Annotated[str, typer.Option(help=SCENARIO_HELP)]
Sensor = Annotated[
    str | None, typer.Option(help="ideal, laser, structured, consumer or vizum.", show_default="the cell's")
]
Units = Annotated[
    str | None, typer.Option(help="The file's unit: m, cm, mm, um or in.", show_default="m or mm, by size")
]
IntrinsicsText = Annotated[
    str | None, typer.Option(help="For a depth image: fx,fy,cx,cy, or a file with those or a 3×3 matrix.")
]
DepthScale = Annotated[float | None, typer.Option(help="For a depth image: metres a step, such as 0.001.")]
SensorAt = Annotated[
    tuple[float, float, float] | None,
    typer.Option(
        metavar="X Y Z", help="Where the sensor was, in metres.", show_default="found from the scan"
    ),
]
Detector = Annotated[
    str | None,
    typer.Option(help="residual, or the paper's multicue or pointnet.", show_default="the cell's"),
]
LearnedPolicy = Annotated[
    str | None,
    typer.Option(
        help="geolang, triangulang, or what `dentpick train` made of either.", show_default="the stack"
    ),
]
Execute = Annotated[bool, typer.Option("--execute", help="Move the arm. Without this, nothing moves.")]
NoRecovery = Annotated[bool, typer.Option("--no-recovery", help="One attempt, with no second look.")]
EverySide = Annotated[
    bool | None,
    typer.Option(
        "--every-side/--single-look",
        help="Whether the arm turns parts before the camera.",
        show_default="the cell's, or the scenario's",
    ),
]
Parts = Annotated[
    int | None, typer.Option(min=1, max=100, help="In each scene.", show_default="the scenario's")
]
WorkerCount = Annotated[
    int | None, typer.Option("--workers", min=1, max=4096, help="Processes.", show_default="one a core")
]
RayAddress = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="Run on the Ray cluster at HOST:PORT.")
]


def chosen_cell(
    path: Path | None,
    detector: str | None,
    sensor: str | None = None,
    no_recovery: bool = False,
    every_side: bool | None = None,
) -> Cell:
    """The cell file, with what the options override."""
    inspection = {"detector": detector, "every_side": every_side}
    return load_cell(path).replace(
        inspection={name: value for name, value in inspection.items() if value is not None},
        camera={"sensor": sensor} if sensor else {},
        recovery={"enabled": False} if no_recovery else {},
    )


def provenance(cell: Cell) -> dict[str, Any]:
    """What every stored result carries."""
    return {"format_version": FORMAT_VERSION, "version": __version__, "cell": cell.model_dump(mode="json")}


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content), flush=True)


def write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_bytes(json_file(content))


def complain(message: object) -> None:
    print(f"dentpick: {message}", file=sys.stderr)
