"""COCO's layout, in which each part and each defect in view is an instance."""

from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from dentpick.batches.folder import Content
from dentpick.batches.journal import Item, Record
from dentpick.cell.arrays import Array, kernel
from dentpick.cell.config import Cell
from dentpick.datasets.encoding import DEPTH_STEP, depth_png, png, streamed
from dentpick.datasets.record import DEFECT_CODES, SPLITS, Patch, SceneRecord, View


def scene(record: SceneRecord) -> Item:
    files: dict[str, bytes] = {}
    images, annotations = [], []
    for number, view in enumerate(record.views, record.index * len(record.views) + 1):
        depth_file, lens = f"depth/{view.name}.png", view.lens
        files |= {depth_file: depth_png(view.depth), f"{record.split}/{view.name}.png": png(view.rgb)}
        images.append(
            {"id": number, "file_name": f"{view.name}.png", "width": lens.width, "height": lens.height}
            | {
                "depth_file": depth_file,
                "depth_scale": DEPTH_STEP,
                "intrinsics": [lens.fx, lens.fy, lens.cx, lens.cy],
            }
        )
        annotations += [{"image_id": number} | each for each in _annotations(view, record.cell)]
    return Item({"images": images, "annotations": annotations}, files)


def index(scenes: Iterable[Record], cell: Cell) -> dict[str, Content]:
    def entries(split: str, name: str) -> Iterator[Record]:
        return (entry for each in scenes if each["split"] == split for entry in each["entries"][name])

    categories = [
        {"id": number, "name": name, "supercategory": group}
        for (group, name), number in _category_ids(cell).items()
    ]
    return {
        f"annotations/instances_{split}.json": streamed(
            {
                "info": {"description": "Simulated parts and defects, made by dentpick"},
                "licenses": [],
                "categories": categories,
                "images": entries(split, "images"),
                "annotations": map(lambda n, each: {"id": n} | each, count(1), entries(split, "annotations")),
            }
        )
        for split in SPLITS
    }


def _category_ids(cell: Cell) -> dict[tuple[str, str], int]:
    names = [
        *(("defect", kind) for kind in DEFECT_CODES),
        *(("part", kind) for kind in dict.fromkeys(cell.spawned)),
    ]
    return {name: number for number, name in enumerate(names, 1)}


def _annotations(view: View, cell: Cell) -> Iterator[Record]:
    """A hidden defect has no annotation of its own: its part's lists it."""
    ids = _category_ids(cell)
    for number, (workpiece, sighting) in enumerate(zip(view.workpieces, view.sightings, strict=True), 1):
        pairs = list(zip(workpiece.defects, sighting.defects, strict=True))
        listed = [{"kind": defect.kind, "hidden": not patch.pixels} for defect, patch in pairs]
        instances = [(ids["part", workpiece.shape], sighting.part, {"defects": listed})]
        instances += [(ids["defect", defect.kind], patch, {}) for defect, patch in pairs]
        for category, patch, more in instances:
            if patch.pixels:
                segmentation = {"size": list(view.depth.shape), "counts": _counts(patch, *view.depth.shape)}
                shape = {"bbox": patch.box, "area": patch.pixels, "iscrowd": 0, "segmentation": segmentation}
                yield {"category_id": category, "part": number, **more, **shape}


def _counts(patch: Patch, height: int, width: int) -> str:
    return (
        _packed_runs(np.ascontiguousarray(patch.mask), patch.top, patch.left, height, width)
        .tobytes()
        .decode()
    )


@kernel
def _packed_runs(mask: Array, top: int, left: int, height: int, width: int) -> Array:
    """Runs down the columns, the first outside the mask, as differences in signed groups of five bits."""
    edges = [0]
    for column in range(mask.shape[1]):
        for row in range(mask.shape[0]):
            if mask[row, column]:
                pixel = (left + column) * height + top + row
                if len(edges) > 1 and edges[-1] == pixel:
                    edges[-1] += 1
                else:
                    edges += [pixel, pixel + 1]
    if edges[-1] < height * width:
        edges.append(height * width)
    runs, text = np.diff(np.array(edges)), []
    for i in range(len(runs)):
        value, goes_on = runs[i] - runs[i - 2] if i > 2 else runs[i], True
        while goes_on:
            bits, value = value & 31, value >> 5
            goes_on = value != (-1 if bits & 16 else 0)
            text.append(np.uint8(48 + bits + 32 * goes_on))
    return np.array(text)
