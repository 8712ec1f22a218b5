"""`dentpick locate`, and the part of `dentpick train` that learns from datasets."""

from pathlib import Path
from typing import Annotated, Any

import typer

import dentpick
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.shipped import FILE
from dentpick.cli.options import (
    CellFile,
    Json,
    Units,
    chosen_cell,
    complain,
    print_json,
    provenance,
)

FORMATS = {"geolang": "ocid-vlg", "triangulang": "multiview", "pointnet": "points"}


def train_network(
    model: str,
    datasets: list[Path],
    out: Path,
    cache: Path | None,
    cell: Cell,
    threads: int | None,
    **given: Any,
) -> int:
    """`given` are fields of the recipe, or None."""
    if not datasets:
        raise InputError(f"{model} needs a --dataset: `dentpick dataset --format {FORMATS[model]}` makes one")
    from dentpick.training.supervised.recipes import STEPS, Recipe, train

    fields: dict[str, Any] = {"steps": STEPS[model]} | {
        name: value for name, value in given.items() if value is not None
    }
    for name, value in train(
        Recipe(model, **fields), datasets, out, cache, cell, provenance(cell), threads
    ).items():
        print(f"{name:21}", round(value, 3))
    print(f"Saved {out / FILE}")
    return 0


def locate(
    instruction: Annotated[str, typer.Argument(help='For example "find the dented cone on the left".')],
    scans: Annotated[
        list[Path], typer.Argument(help="Organised, coloured clouds of one scene, with no poses.")
    ],
    json: Json = False,
    out: Annotated[Path | None, typer.Option(help="A folder for each view's mask.")] = None,
    mesh: Annotated[Path | None, typer.Option(help="A PLY file for the target's fused surface.")] = None,
    policy: Annotated[str, typer.Option(help="What `dentpick train triangulang` made.")] = "triangulang",
    units: Units = None,
    cell: CellFile = None,
) -> int:
    """Find the part that an instruction means in several views, with TrianguLang. Nothing moves."""
    from dentpick.datasets.encoding import ply, png
    from dentpick.perception.parts import rounded
    from dentpick.policies.learned.models import load_locator

    config = chosen_cell(cell, None)
    task = dentpick.parse(instruction, config)
    if task.count != 1:
        raise InputError("locate finds one part: ask for one")
    clouds, locator = [dentpick.read_scan(path, units=units) for path in scans], load_locator(policy)
    targets, reason = locator.locate(views := locator.look(clouds, config), instruction, task)
    if not targets:
        complain(reason)
        if json:
            print_json({"status": "no_match", "message": reason, "target": None, "centroid": None})
        return 1
    target = targets[0]
    if mesh:
        vertices, faces = views.mesh_of(target)
        mesh.write_bytes(ply(dict(zip("xyz", vertices.T, strict=True)), faces))
    if out:
        out.mkdir(parents=True, exist_ok=True)
        for number, (path, mask) in enumerate(zip(scans, target.masks, strict=True), 1):
            (out / f"{number}-{path.stem}.mask.png").write_bytes(png(255 * mask.astype("u1")))
    if json:
        print_json(
            {
                "status": "ok",
                "message": "",
                "target": target.part.to_dict(),
                "centroid": rounded(target.centroid),
            }
        )
    else:
        print(f"target:   {target.part.describe()}")
        print(f"centroid: {target.centroid.round(4).tolist()} m, in the frame of {scans[0]}")
    return 0
