"""A labelled PLY cloud for each view, in the camera's frame."""

import numpy as np

from dentpick.batches.journal import Item
from dentpick.datasets.encoding import ply
from dentpick.datasets.record import SceneRecord, View


def scene(record: SceneRecord) -> Item:
    return Item({}, {f"{record.split}/{view.name}.ply": _cloud(view) for view in record.views})


def _cloud(view: View) -> bytes:
    points = view.lens.back_project(view.depth).reshape(*view.depth.shape, 3)
    images = {name: points[..., axis] for axis, name in enumerate("xyz")}
    images |= {name: view.rgb[..., channel] for channel, name in enumerate(("red", "green", "blue"))}
    images |= {"part": view.frame.instances, "defect": view.defect_kinds()}
    returned = np.isfinite(view.depth)
    return ply({name: image[returned] for name, image in images.items()})
