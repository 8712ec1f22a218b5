"""`dentpick dataset`, which writes labelled scenes, and `dentpick score`, which tests a detector on them."""

from pathlib import Path
from typing import Annotated

import typer

from dentpick.cli.options import (
    CellFile,
    Parts,
    RayAddress,
    Seed,
    Sensor,
    Units,
    WorkerCount,
    chosen_cell,
    provenance,
)

HEADLINES = "f1", "precision", "recall", "auroc", "point_auroc", "point_f1"


def dataset(
    out: Annotated[Path, typer.Option(help="A new folder, or that of the same run, which is resumed.")],
    format: Annotated[str, typer.Option(help="mvtec3d, coco, bop, points, ocid-vlg or multiview.")] = "coco",
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="Of scenes.")] = 100,
    seed: Seed = 0,
    scenario: Annotated[str, typer.Option(help="paper, clutter, hidden, tray or twins.")] = "paper",
    parts: Parts = None,
    views: Annotated[
        int | None, typer.Option(min=1, max=32, help="Of each scene.", show_default="1, or 4 for multiview")
    ] = None,
    renderer: Annotated[str, typer.Option(help="fast, or pbr for colour from pyrender.")] = "fast",
    sensor: Sensor = None,
    workers: WorkerCount = None,
    ray: RayAddress = None,
    cell: CellFile = None,
) -> int:
    """Write randomised scenes with exact labels, in a format that other tools read."""
    from dentpick.batches.workers import Workers
    from dentpick.datasets.recipe import Recipe
    from dentpick.datasets.writing import write_dataset

    config = chosen_cell(cell, None, sensor)
    recipe = Recipe.of(config, format, seed, scenario, parts, views, renderer)
    totals = write_dataset(recipe, count, out, provenance(config), Workers(workers, ray))
    print(", ".join(f"{name} {totals[name]:,}" for name in ("scenes", "images", "parts", "defects")))
    print(f"Saved {out / 'contact_sheet.png'}")
    return 0


def score(
    folder: Annotated[Path, typer.Argument(help="Scans sorted into good and other folders, or a dataset.")],
    out: Annotated[Path, typer.Option(help="A folder for scans.jsonl and summary.json.")],
    detector: Annotated[
        str | None,
        typer.Option(help="residual, multicue, or your own module:function.", show_default="the cell's"),
    ] = None,
    units: Units = None,
    workers: WorkerCount = None,
    cell: CellFile = None,
) -> int:
    """Score a defect detector on labelled scans."""
    from dentpick.batches.workers import Workers
    from dentpick.datasets.scoring import Detector, score_folder

    own = detector if detector and ":" in detector else None
    config = chosen_cell(cell, None if own else detector)
    summary = score_folder(folder, Detector(config, own, units), out, provenance(config), Workers(workers))
    for name in HEADLINES:
        print(f"{name:12}", "-" if summary[name] is None else round(summary[name], 3))
    print(f"Saved {out / 'summary.json'}")
    return 0
