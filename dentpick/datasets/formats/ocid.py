"""OCID-VLG's layout: referring expressions, with a mask and grasp rectangles for each."""

from collections.abc import Iterable, Iterator

from dentpick.batches.folder import Content
from dentpick.batches.journal import Item, Record
from dentpick.cell.config import Cell
from dentpick.datasets.encoding import depth_png, png, streamed
from dentpick.datasets.expressions import draw_expressions
from dentpick.datasets.grasp_labels import rectangle, true_grasps
from dentpick.datasets.record import SPLITS, SceneRecord, listed

MILLIMETRE = 0.001  # the format's depth step


def scene(record: SceneRecord) -> Item:
    """A part with no grasp has no expression."""
    grasps, files, questions = true_grasps(record.workpieces, record.cell), {}, []
    rectangles = {}
    for view in record.views:
        name = f"{view.name}.png"
        files[f"{record.split}/depth/{name}"] = depth_png(view.depth, MILLIMETRE)
        files[f"{record.split}/seg_mask_instances_combi/{name}"] = png(view.frame.instances)
        files[f"{record.split}/seg_mask_defects/{name}"] = png(view.defect_kinds())
        files[f"{record.split}/rgb/{name}"] = png(view.rgb)
        for i, own in enumerate(grasps):
            rectangles[f"{view.name},{i + 1}"] = [
                listed(rectangle(grasp, view, record.cell), 1) for grasp in own
            ]
        questions += [
            {
                "image_filename": f"{record.split},{name}",
                "question": each.text,
                "program": [{"type": each.type, **each.task.stated()}],
                "target": record.workpieces[each.part].shape,
                "answer": each.part + 1,
                "box": view.sightings[each.part].part.box,
                "grasps": f"{view.name},{each.part + 1}",
                "ruled_out": [i + 1 for i in each.ruled_out],
                "focal_length": round(view.lens.fx, 3),
            }
            for each in draw_expressions(record, view)
            if each.part is not None and grasps[each.part]
        ]
    return Item({"questions": questions, "rectangles": rectangles}, files)


def index(scenes: Iterable[Record], cell: Cell) -> dict[str, Content]:
    def questions(split: str) -> Iterator[Record]:
        entries = (each["entries"] for each in scenes if each["split"] == split)
        pairs = ((question, entry["rectangles"]) for entry in entries for question in entry["questions"])
        for number, (question, rectangles) in enumerate(pairs):
            yield question | {"grasps": rectangles[question["grasps"]], "question_index": number}

    files: dict[str, Content] = {
        f"refer/multiple/{split}_expressions.json": streamed(
            {"info": {"split": split}, "data": questions(split)}
        )
        for split in SPLITS
    }
    return files | {"OCID_sub_class_dict.py": _class_module(cell)}


def _class_module(cell: Cell) -> bytes:
    """OCID-VLG's own loader imports this from the dataset's folder."""
    ids = {name: number for number, name in enumerate(dict.fromkeys(["background", *cell.spawned]))}
    tables = {
        "cnames": {name: str(number) for name, number in ids.items()},
        "colors": {str(number): [number * step % 256 for step in (67, 151, 211)] for number in ids.values()},
        "subnames": ids,
        "sub_to_class": {number: number for number in ids.values()},
    }
    return "".join(f"{name} = {table!r}\n" for name, table in tables.items()).encode()
