"""MVTec 3D-AD's layout: CATEGORY/SPLIT/LABEL/{rgb,xyz,gt}/N."""

import io

import numpy as np
import tifffile

from dentpick.batches.journal import Item
from dentpick.datasets.encoding import png
from dentpick.datasets.record import SceneRecord


def scene(record: SceneRecord) -> Item:
    (view,), (workpiece,) = record.views, record.workpieces
    label = workpiece.defects[0].kind if workpiece.defects else "good"
    folder = f"{workpiece.shape}/{'validation' if record.split == 'val' else record.split}/{label}"
    xyz, tiff = view.lens.back_project(view.depth), io.BytesIO()
    xyz[np.isnan(xyz)] = 0
    tifffile.imwrite(tiff, xyz.reshape(*view.depth.shape, 3), photometric="rgb", metadata=None)
    files = {f"{folder}/xyz/{view.name}.tiff": tiff.getvalue()}
    if record.split == "test":
        files[f"{folder}/gt/{view.name}.png"] = png((view.frame.defects > 0) * np.uint8(255))
    return Item({}, files | {f"{folder}/rgb/{view.name}.png": png(view.rgb)})
