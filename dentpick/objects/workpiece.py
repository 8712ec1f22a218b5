"""Seeded workpieces."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentpick.cell.distance import BOX, CONE, CYLINDER
from dentpick.cell.solid import Solid
from dentpick.objects.cutting import damaged_mesh
from dentpick.objects.defects import MM, Defect
from dentpick.objects.mesh import Mesh

NOMINAL: dict[str, tuple[int, tuple[float, float, float]]] = {
    "cone": (CONE, (60 * MM, 60 * MM, 60 * MM)),
    "cube": (BOX, (50 * MM, 50 * MM, 50 * MM)),
    "cylinder": (CYLINDER, (50 * MM, 50 * MM, 70 * MM)),
    "prism": (BOX, (60 * MM, 40 * MM, 30 * MM)),
}
SCALE, STRETCH, EDGE_RADIUS = (0.8, 1.2), (0.94, 1.06), (0.3 * MM, 1.5 * MM)


@dataclass(frozen=True, eq=False)
class Workpiece:
    shape: str  # a built-in shape, or a part's name in the cell file
    solid: Solid  # undamaged, at the pose in which it is spawned
    defects: tuple[Defect, ...] = ()
    color: tuple[int, int, int] = (190, 194, 200)

    @cached_property
    def mesh(self) -> Mesh:
        """The damaged, watertight surface in the part's own frame."""
        return damaged_mesh(self.solid.at(np.eye(4)), self.defects)


def draw_solid(shape: str, rng: np.random.Generator, nominal: bool = False) -> Solid:
    """The paper's part of that shape, with its edge radius varied and, unless `nominal`, its size."""
    form, size = NOMINAL[shape]
    if nominal:
        return Solid(form, np.array(size), rng.uniform(*EDGE_RADIUS))
    stretch = np.ones(3) if shape == "cube" else rng.uniform(*STRETCH, 3)
    if form != BOX:
        stretch[1] = stretch[0]
    return Solid(form, size * stretch * rng.uniform(*SCALE), rng.uniform(*EDGE_RADIUS))
