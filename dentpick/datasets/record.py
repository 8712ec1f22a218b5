"""One scene with its pictures and its truth: all that any format's writer is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, get_args

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.scan import Intrinsics
from dentpick.cell.task import DefectKind
from dentpick.cell.transforms import apply
from dentpick.objects.workpiece import Workpiece
from dentpick.sim.raster import Frame

SPLITS = "train", "val", "test"
DEFECT_CODES = {kind: code for code, kind in enumerate(get_args(DefectKind), 1)}


class Patch(NamedTuple):
    """A mask, held as the window of the picture that just contains it."""

    top: int
    left: int
    mask: Array

    @classmethod
    def of(cls, mask: Array, top: int = 0, left: int = 0) -> Patch:
        rows = np.flatnonzero(mask.any(axis=1)).tolist()
        if not rows:
            return cls(0, 0, mask[:0, :0])
        band = mask[rows[0] : rows[-1] + 1]
        columns = np.flatnonzero(band.any(axis=0)).tolist()
        return cls(top + rows[0], left + columns[0], band[:, columns[0] : columns[-1] + 1])

    @property
    def pixels(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def box(self) -> list[int]:
        """x, y, width and height."""
        return [self.left, self.top, *self.mask.shape[::-1]]

    def under(self, image: Array) -> Array:
        """That window of an image."""
        return image[self.top : self.top + self.mask.shape[0], self.left : self.left + self.mask.shape[1]]


class Sighting(NamedTuple):
    """What one view shows of one part."""

    part: Patch
    defects: list[Patch]


@dataclass(frozen=True, eq=False)
class View:
    name: str  # unique in the dataset
    workpieces: list[Workpiece]
    T_world_camera: Array
    frame: Frame  # the truth
    depth: Array  # as measured: metres, NaN where there is no return
    rgb: Array
    noise: float  # the sensor's, head on at its reference range

    @property
    def lens(self) -> Intrinsics:
        return self.frame.intrinsics

    @cached_property
    def sightings(self) -> list[Sighting]:
        return [self._sighting(number, workpiece) for number, workpiece in enumerate(self.workpieces, 1)]

    def _sighting(self, number: int, workpiece: Workpiece) -> Sighting:
        part = Patch.of(self.frame.instances == number)
        marks = part.under(self.frame.defects) * part.mask
        numbers = range(1, len(workpiece.defects) + 1)
        return Sighting(part, [Patch.of(marks == each, part.top, part.left) for each in numbers])

    def defect_kinds(self) -> Array:
        """For each pixel 0, or one of `DEFECT_CODES`."""
        image = np.zeros_like(self.frame.defects)
        for workpiece, sighting in zip(self.workpieces, self.sightings, strict=True):
            for defect, patch in zip(workpiece.defects, sighting.defects, strict=True):
                patch.under(image)[patch.mask] = DEFECT_CODES[defect.kind]
        return image

    def to_dict(self) -> dict[str, Any]:
        parts = [
            {
                "pixels": sighting.part.pixels,
                "box": sighting.part.box,
                "defects": [
                    {"pixels": patch.pixels, "box": patch.box, "hidden": not patch.pixels}
                    for patch in sighting.defects
                ],
            }
            for sighting in self.sightings
        ]
        pose = listed(self.T_world_camera)
        return {
            "name": self.name,
            **vars(self.lens),
            "T_world_camera": pose,
            "noise": self.noise,
            "parts": parts,
        }


@dataclass(frozen=True, eq=False)
class SceneRecord:
    index: int
    split: str  # train, val or test
    cell: Cell
    workpieces: list[Workpiece]
    views: list[View]
    rng: np.random.Generator  # for what a writer draws, such as wordings

    def to_dict(self) -> dict[str, Any]:
        parts = [self._part(i) for i in range(len(self.workpieces))]
        views = [view.to_dict() for view in self.views]
        return {"index": self.index, "split": self.split, "parts": parts, "views": views}

    def _part(self, i: int) -> dict[str, Any]:
        workpiece, solid = self.workpieces[i], self.workpieces[i].solid
        defects = [
            {
                "kind": defect.kind,
                "hidden": not any(view.sightings[i].defects[number].pixels for view in self.views),
                "center": listed(apply(solid.pose, defect.center)),
                **{name: round(float(getattr(defect, name)), 9) for name in ("length", "width", "depth")},
                "profile": defect.profile,
            }
            for number, defect in enumerate(workpiece.defects)
        ]
        return {
            "id": i + 1,
            "kind": workpiece.shape,
            "size": listed(solid.size),
            "edge_radius": round(solid.edge_radius, 9),
            "T_world_part": listed(solid.pose),
            "color": list(workpiece.color),
            "defects": defects,
        }


def listed(values: Array, digits: int = 9) -> list[Any]:
    return list((values.round(digits) + 0.0).tolist())
