"""What an inspection reports. Lengths are metres."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from dentpick.cell.arrays import Array
from dentpick.cell.config import PartConfig
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.solid import Solid
from dentpick.cell.task import DefectKind, Shape
from dentpick.cell.transforms import apply, invert
from dentpick.perception.defects.surfaces import Surface

Verdict = Literal["defective", "clean", "unsure"]
Departure = Literal["extra", "missing", "size"]


def rounded(values: Array) -> list[Any]:
    """For JSON: to the micrometre."""
    return list(values.astype(float).round(6).tolist())


@dataclass(frozen=True, eq=False)
class Defect:
    kind: DefectKind | Literal["other"]  # "other" where too little of it shows to tell
    center: Array
    depth: float
    length: float
    width: float
    footprint: Array = field(repr=False)  # points on the fitted surface that cover it
    cues: Mapping[str, float] = field(default_factory=dict, repr=False)  # the paper's five, as an explanation
    raised: bool = False  # a bump or burr, whose height is `depth`
    departure: Departure | None = None  # from a named part's reference; a wrong size is off by `depth`
    depth_is_estimate: bool = False  # its floor is out of sight

    def moved(self, T: Array) -> Defect:
        return replace(self, center=apply(T, self.center), footprint=apply(T, self.footprint))

    def describe(self) -> str:
        if self.departure == "size":
            way = "long" if self.raised else "short"
            return f"a side of {self.length * 1e3:.1f} mm is {self.depth * 1e3:.1f} too {way}"
        name, way = ("bump", "high") if self.raised else (self.kind, "deep")
        name = f"{self.departure} material" if self.departure else name
        depth = f"{'an estimated ' * self.depth_is_estimate}{self.depth * 1e3:.1f}"
        return f"{name} {self.length * 1e3:.1f} × {self.width * 1e3:.1f} mm, {depth} {way}"

    def to_dict(self) -> dict[str, Any]:
        sizes = {name: round(getattr(self, name), 6) for name in ("depth", "length", "width")}
        return {
            "kind": self.kind,
            "center": rounded(self.center),
            **sizes,
            "depth_is_estimate": self.depth_is_estimate,
            "raised": self.raised,
            "departure": self.departure,
            "cues": dict(self.cues),
        }


@dataclass(frozen=True, eq=False)
class Match:
    """How a body compares with a named part's reference, in the table frame."""

    kinds: tuple[str, ...]  # its name, and any other name or shape that fits as well
    config: PartConfig
    surface: Surface
    departures: tuple[Defect, ...]
    doubt: str
    is_ignored: Callable[[Array], Array] | None = None  # for points in the reference's own frame


@dataclass(frozen=True, eq=False)
class Instance:
    """A body among the points above the table, not yet inspected."""

    shape: Shape | Literal["other"]
    solid: Solid
    fit: float
    members: Array  # indices into the raised points
    is_partly_hidden: bool = False
    is_one_body: bool = True
    match: Match | None = None


@dataclass(frozen=True, eq=False)
class Part:
    id: int
    shape: Shape | Literal["other"]
    solid: Solid = field(repr=False)  # for `other`, its mesh or else its bounding box
    fit: float  # share of its points that the solid explains
    indices: Array = field(repr=False)  # of its points in the scan
    points: Array = field(repr=False)
    defect_map: Array = field(repr=False)  # 0 to 1 for each point; from 0.5 up on a defect
    is_partly_hidden: bool = False  # so that where one of its sides lies is a guess
    verdict: Verdict = "unsure"
    reason: str = ""  # why it is unsure
    score: float = 0.5
    seen: float = 0.0
    detectable_depth: float = math.inf
    is_sharp: bool = False  # its scan would show a rejecting scratch, wherever the points lie close enough
    defects: tuple[Defect, ...] = ()
    suspects: tuple[Defect, ...] = field(default=(), repr=False)  # what may be noise, or design
    blemishes: tuple[Defect, ...] = field(default=(), repr=False)  # not quite deep enough to reject
    is_one_body: bool = True  # and all in the picture
    match: Match | None = field(default=None, repr=False)

    @property
    def name(self) -> str | None:
        """In the cell file, if that is beyond doubt."""
        return self.match.kinds[0] if self.match and len(self.match.kinds) == 1 else None

    @property
    def kind(self) -> str:
        return self.name or self.shape

    @property
    def has_surface(self) -> bool:
        """Whether its solid is its nominal shape all round, and not just a box about it or one side."""
        if isinstance(self.solid, MeshSolid):
            return self.solid.model.is_closed
        return self.shape != "other"

    @property
    def center(self) -> Array:
        return self.solid.center

    @property
    def size(self) -> Array:
        """Length, width and height."""
        return self.solid.size

    def moved(self, T: Array) -> Part:
        defects, suspects, blemishes = (
            tuple(each.moved(T) for each in found) for found in (self.defects, self.suspects, self.blemishes)
        )
        solid, points = self.solid.moved(T), apply(T, self.points)
        return replace(
            self, solid=solid, points=points, defects=defects, suspects=suspects, blemishes=blemishes
        )

    def at(self, pose: Array) -> Part:
        """Unlike one move after another, this lets no rounding build up in its pose."""
        return replace(self.moved(pose @ invert(self.solid.pose)), solid=self.solid.at(pose))

    def describe(self) -> str:
        size = " × ".join(f"{side * 1e3:.1f}" for side in self.size)
        details = (
            "; ".join(defect.describe() for defect in self.defects) or self.reason or f"{self.seen:.0%} seen"
        )
        return f"part {self.id}, {self.kind} {size} mm: {self.verdict} ({details})"

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "shape": self.shape,
            "name": self.name,
            "center": rounded(self.center),
            "size": rounded(self.size),
            "partly_hidden": self.is_partly_hidden,
            "verdict": self.verdict,
            "reason": self.reason,
            "score": round(self.score, 4),
            "seen": round(self.seen, 3),
            "detectable_depth": round(self.detectable_depth, 6)
            if math.isfinite(self.detectable_depth)
            else None,
            "defects": [defect.to_dict() for defect in self.defects],
        }
