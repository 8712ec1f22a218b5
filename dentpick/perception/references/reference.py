"""What is known of one named part before any scan is seen."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell, PartConfig, Region
from dentpick.cell.errors import InputError
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.model import Model, check_zones, load_model
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import X, Y, Z, apply, invert, rigid, rotation
from dentpick.perception.references.field import Field
from dentpick.perception.references.good_scan import GoodScan
from dentpick.perception.references.pairs import PairTable
from dentpick.perception.robust import some
from dentpick.perception.table import inside

TURNS = np.radians(np.arange(0, 360, 5))
ALIKE = 0.75  # share of the surface that a turn must leave in place for the two poses to be confused
FULL = 0.55
SAME = 0.0002  # a turn that leaves all of it this near is a symmetry


@dataclass(frozen=True, eq=False)
class Reference:
    name: str
    config: PartConfig
    model: Model
    scan: GoodScan | None = None

    @cached_property
    def pairs(self) -> PairTable:
        return PairTable(self.model)

    @cached_property
    def field(self) -> Field:
        return Field(self.model)

    @cached_property
    def nominal(self) -> MeshSolid:
        """In its own frame, in the box along whose sides its size is measured."""
        if self.scan:
            return MeshSolid.of(self.model, axes=self.scan.box.pose[:3, :3])
        drawn = MeshSolid.of(self.model)
        tightest = MeshSolid.of(
            self.model, axes=np.array(self.model.mesh.bounding_box_oriented.transform[:3, :3])
        )
        return tightest if tightest.size.prod() < 0.85 * drawn.size.prod() else drawn

    @property
    def blur(self) -> float:
        """How far its edges may be from where it has them."""
        return self.scan.blur if self.scan else 0.0

    @property
    def near_symmetries(self) -> Array:
        """Turns of the model that leave it much the same, but not quite."""
        turns, is_exact = self._turns
        return turns[~is_exact]

    def is_cut_from(self, blank: Solid) -> bool:
        """Whether it has a primitive's size and fills most of it."""
        size = self.scan.box.size if self.scan else self.nominal.size
        is_same_size = np.abs(np.sort(blank.size) - np.sort(size)).max() < self.config.size_tolerance
        return bool(
            is_same_size and (not self.model.is_closed or FULL < self.nominal.volume / blank.volume < 1.05)
        )

    def is_ignored(self, points: Array) -> Array:
        """For points in the model's frame. Symmetric poses cannot be told apart, so a zone holds in each."""
        ignored, (turns, is_exact) = np.zeros(len(points), bool), self._turns
        for T in [np.eye(4), *turns[is_exact]] if self.config.ignore else []:
            turned = apply(T, points)
            for zone in self.config.ignore:
                ignored |= inside(zone, turned)
        return ignored

    @cached_property
    def _turns(self) -> tuple[Array, Array]:
        axes = self.nominal.pose[:3, :3]
        if self.scan:  # its far side is unknown, so any turn on the table may look alike
            turns = _about(rigid(axes, self.scan.box.center), rotation(Z, TURNS))
            return turns, np.zeros(len(turns), bool)
        spins = [rotation(axis, TURNS) for axis in (X, Y, Z)]
        flips = [spin @ rotation(other, math.pi) for spin, other in zip(spins, (Y, Z, X), strict=True)]
        rotations = np.concatenate([*spins, *flips, Rotation.create_group("O").as_matrix()])
        rotations = rotations[np.unique(rotations.round(6) + 0.0, axis=0, return_index=True)[1]]
        turns = _about(rigid(axes, self.model.mesh.convex_hull.center_mass), rotations)
        skin = self.model.samples(self.model.span / 40)[0]
        _, shares = self.field.settle(turns, some(skin, 300), [2 * self.field.cell])
        turns = turns[shares > ALIKE]
        return turns, np.array(
            [np.abs(self.nominal.distance(apply(T, skin))).max() < SAME for T in turns], bool
        )


def references_of(cell: Cell) -> list[Reference]:
    """One for each mesh and each good scan."""
    return [
        _reference(name, part, path, cell.inspection.region, path.exists() and path.stat().st_mtime_ns)
        for name, part in cell.parts.items()
        for path in ([part.mesh] if part.mesh else part.scans)
    ]


@lru_cache(maxsize=128)
def _reference(name: str, part: PartConfig, path: Path, region: Region | None, _modified: int) -> Reference:
    if part.mesh:
        return Reference(name, part, load_model(name, part))
    try:
        scan = GoodScan(path, part.units, region)
    except InputError as error:
        raise InputError(f"parts.{name}.scans: {error}") from error
    check_zones(name, part, scan.model)
    return Reference(name, part, scan.model, scan)


def _about(frame: Array, rotations: Array) -> Array:
    return np.array([frame @ rigid(each) @ invert(frame) for each in rotations])
