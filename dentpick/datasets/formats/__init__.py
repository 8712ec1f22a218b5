"""The layouts in which a dataset can be written."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from dentpick.batches.folder import Content
from dentpick.batches.journal import Item, Record
from dentpick.cell.config import Cell
from dentpick.datasets.formats import bop, coco, multiview, mvtec, ocid, points
from dentpick.datasets.record import SceneRecord


@dataclass(frozen=True)
class Format:
    scene: Callable[[SceneRecord], Item]  # one scene's files, and what `index` needs to know of it
    index: Callable[[Iterable[Record], Cell], Mapping[str, Content]] | None = None  # files about all scenes
    splits: tuple[int, int, int] = (8, 1, 1)
    views: int = 1
    is_close_up: bool = False


FORMATS = {
    "mvtec3d": Format(mvtec.scene, splits=(5, 1, 4), is_close_up=True),
    "coco": Format(coco.scene, coco.index),
    "bop": Format(bop.scene, bop.index),
    "points": Format(points.scene),
    "ocid-vlg": Format(ocid.scene, ocid.index),
    "multiview": Format(multiview.scene, views=4),
}
