"""Colours, superlatives and relations by the simulator's truth, with no code in common with grounding."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.task import RelationKind, Task
from dentpick.objects.workpiece import Workpiece

PAINTS = {
    "red": (200, 40, 40),
    "orange": (235, 130, 30),
    "yellow": (230, 210, 40),
    "green": (40, 160, 60),
    "blue": (40, 80, 200),
    "purple": (130, 50, 170),
    "black": (30, 30, 30),
    "white": (250, 250, 250),
    "gray": (170, 172, 176),
}
SKIN_SPACING, TOUCHING, BESIDE = 0.002, 0.003, 0.1


def paint_of(workpiece: Workpiece) -> str:
    return min(PAINTS, key=lambda name: float(np.linalg.norm(np.subtract(PAINTS[name], workpiece.color))))


def superlative_key(workpiece: Workpiece, task: Task) -> float:
    """Least for the part that the superlative means."""
    depths = [each.depth for each in workpiece.defects if task.defect in ("any", "defective", each.kind)]
    volume, height = workpiece.solid.volume, float(np.ptp(_skin(workpiece)[:, 2]))
    return {
        "largest": -volume,
        "smallest": volume,
        "tallest": -height,
        "shortest": height,
        "most_damaged": -max(depths, default=0.0),
        "least_damaged": max(depths, default=0.0),
    }[str(task.superlative)]


def related(
    kind: RelationKind,
    matches: list[int],
    anchors: tuple[int, ...],
    workpieces: list[Workpiece],
    right: Array,
) -> tuple[list[int], dict[int, float] | None]:
    """The matches that bear the relation and, if it goes by distance, the keys that rank them."""
    if len(anchors) != 1 and kind not in ("next_to", "on_top_of", "under"):
        return [], None
    away = np.array([-right[1], right[0], 0])
    ways = {"left_of": -right, "right_of": right, "in_front_of": -away, "behind": away}
    gaps: dict[int, float] = {}
    for i, j in ((i, j) for i in matches for j in anchors if i != j):
        part, anchor = workpieces[i], workpieces[j]
        gap = float(anchor.solid.distance(_skin(part)).min())
        stacking = "on_top_of" if _rests_on(part, anchor) else "under" if _rests_on(anchor, part) else None
        if kind in ways:
            holds = part.solid.center @ ways[kind] > (_skin(anchor) @ ways[kind]).max()
        elif kind == "next_to":
            holds = gap < BESIDE and not stacking
        else:
            holds = kind in ("nearest_to", "farthest_from", stacking)
        if holds:
            gaps[i] = min(gap, gaps.get(i, gap))
    if kind == "farthest_from":
        return list(gaps), {i: -gap for i, gap in gaps.items()}
    return list(gaps), gaps if kind in ("nearest_to", "next_to") else None


def _skin(workpiece: Workpiece) -> Array:
    return workpiece.solid.surface(SKIN_SPACING)[0]


def _rests_on(upper: Workpiece, lower: Workpiece) -> bool:
    """It would run into the other if it sank a little, and more so than where it is."""
    skin = _skin(upper)
    now, sunk = (lower.solid.distance(skin - (0, 0, drop)).min() for drop in (0, TOUCHING))
    return bool(
        now < TOUCHING and sunk < now - TOUCHING / 4 and upper.solid.centroid[2] > lower.solid.centroid[2]
    )
