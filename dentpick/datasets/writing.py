"""Writing a whole dataset."""

import math
from functools import partial
from pathlib import Path

from dentpick.batches.folder import claimed, json_file
from dentpick.batches.journal import Item, Journal, Record
from dentpick.batches.resuming import complete
from dentpick.batches.workers import Workers
from dentpick.datasets.contact_sheet import TILES, contact_sheet
from dentpick.datasets.drawing import draw_record
from dentpick.datasets.recipe import Recipe
from dentpick.datasets.record import DEFECT_CODES
from dentpick.datasets.statistics import statistics

SCENES_PER_WORKER = 50  # fewer do not repay starting a process


def write_dataset(recipe: Recipe, count: int, out: Path, provenance: Record, workers: Workers) -> Record:
    """Returns its statistics. The manifest comes last, so a folder that has one is whole."""
    settings = recipe.settings() | provenance
    least_each = 4 if recipe.renderer == "pbr" else math.ceil(SCENES_PER_WORKER / recipe.views)
    with claimed(out, {"command": "dataset"} | settings) as folder:
        scenes = Journal(folder, "scenes.jsonl")
        if scenes.count < count:
            (out / "manifest.json").unlink(missing_ok=True)
        complete(scenes, partial(make_scene, recipe), count, workers, "scenes", least_each)
        totals, index = statistics(scenes), recipe.format.index
        shown = range(min(count, math.ceil(TILES / recipe.views)))
        manifest = {"count": count, "simulated": True, "defect_codes": DEFECT_CODES} | settings
        folder.write(
            {
                **(index(scenes, recipe.cell) if index else {}),
                "statistics.json": json_file(totals),
                "contact_sheet.png": contact_sheet(draw_record(recipe, number) for number in shown),
                "manifest.json": json_file(manifest),
            }
        )
    return totals


def make_scene(recipe: Recipe, index: int) -> Item:
    record = draw_record(recipe, index)
    entries, files = recipe.format.scene(record)
    return Item(record.to_dict() | ({"entries": entries} if entries else {}), files)
