"""A folder for each scene: its views, their poses, and words for its parts."""

from dentpick.batches.folder import json_file
from dentpick.batches.journal import Item
from dentpick.datasets.encoding import DEPTH_STEP, depth_png, png
from dentpick.datasets.expressions import draw_expressions
from dentpick.datasets.record import SceneRecord


def scene(record: SceneRecord) -> Item:
    """Left, right and the like are as the first view shows them."""
    folder = f"{record.split}/{record.index:06}"
    files: dict[str, bytes] = {}
    for number, view in enumerate(record.views):
        images = {"rgb": view.rgb, "parts": view.frame.instances, "defects": view.defect_kinds()}
        files |= {f"{folder}/{name}/{number:02}.png": png(image) for name, image in images.items()}
        files[f"{folder}/depth/{number:02}.png"] = depth_png(view.depth)
    expressions = [expression.to_dict() for expression in draw_expressions(record, record.views[0])]
    description = record.to_dict() | {"depth_scale": DEPTH_STEP, "expressions": expressions}
    return Item({}, files | {f"{folder}/scene.json": json_file(description)})
