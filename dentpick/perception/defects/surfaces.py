"""What a sound part's surface should be. The detector needs to know no more of a part than this."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.distance import BOX
from dentpick.cell.solid import Solid
from dentpick.perception.defects.rays import Rays, meet_surface


class Surface(Protocol):
    """Points, eyes and normals are in the frame of `bounds`."""

    @property
    def bounds(self) -> Solid:
        """The part's pose, size and edge radius."""

    @property
    def area(self) -> float: ...

    @property
    def has_bumps(self) -> bool:
        """Whether what stands proud of it is a defect too."""

    @property
    def flat_faces(self) -> int:
        """How many of the face numbers, from 0 up, each stand for one plane."""

    def meet(self, points: Array, eye: Array, pitch: float) -> Rays:
        """A point that must not be judged, as in a zone to ignore, gets no hit and a depth of 0."""

    def faces(self, normals: Array) -> Array:
        """0 to 2 for each normal. Slow drift in depth or brightness is not carried from face to face."""

    def steep_area(self, eye: Array, facing: float) -> float | None:
        """How much of the view is surface with a lower cosine of incidence; None if that is unknown."""


@dataclass(frozen=True, eq=False)
class PrimitiveSurface:
    bounds: Solid
    has_bumps = False

    @property
    def area(self) -> float:
        return self.bounds.area

    @property
    def flat_faces(self) -> int:
        return 3 if self.bounds.form == BOX else 0

    def meet(self, points: Array, eye: Array, pitch: float) -> Rays:
        return meet_surface(self.bounds, points, eye, pitch)

    def faces(self, normals: Array) -> Array:
        return _faces(normals, self.bounds.form == BOX)

    def steep_area(self, eye: Array, facing: float) -> float:
        points, normals = self.bounds.at(np.eye(4)).surface(0.003)
        cosines = ((eye - points) * normals).sum(axis=1) / math.sqrt(eye @ eye)
        return float(cosines[(cosines > 0) & (cosines < facing)].sum()) * self.area / len(points)


@kernel
def _faces(normals: Array, is_box: bool) -> Array:
    faces = np.empty(len(normals), np.int64)
    for i in range(len(normals)):
        faces[i] = 2 if abs(normals[i, 2]) > 0.75 else int(is_box and abs(normals[i, 1]) > 0.75)
    return faces
