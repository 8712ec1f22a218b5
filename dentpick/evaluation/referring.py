"""The measures of referring segmentation and grasping, as OCID-VLG defines them."""

import math
from collections.abc import Sequence

import numpy as np
from manifold3d import CrossSection

from dentpick.cell.arrays import Array

Marks = dict[str, float]
NEAR = 0.005
LEAST_OVERLAP, WIDEST_ANGLE = 0.25, math.radians(30)
PRECISIONS, SEVERAL = (50, 60, 70, 80, 90), 5


def iou(found: Array, true: Array) -> float:
    return int((found & true).sum()) / max(int((found | true).sum()), 1)


def is_good_grasp(rectangle: Array, labelled: Array) -> bool:
    """Whether it overlaps one of the labelled rectangles, and opens nearly the same way."""

    def agrees(label: Array) -> bool:
        a, b = (CrossSection.hull_points(corners.astype(float)) for corners in (rectangle, label))
        turn = np.angle((rectangle[3] - rectangle[0]) @ (1, 1j) / ((label[3] - label[0]) @ (1, 1j)))
        return (
            abs(math.sin(turn)) < math.sin(WIDEST_ANGLE) and (a ^ b).area() > LEAST_OVERLAP * (a + b).area()
        )

    return any(map(agrees, labelled))


def grasp_marks(mask: Array, rectangles: Sequence[Array] | Array, true: Array, labelled: Array) -> Marks:
    """For one expression. Their means over many are IoU, Pr@X and J@N."""
    overlap, hits = iou(mask, true), [is_good_grasp(each, labelled) for each in rectangles[:SEVERAL]]
    precisions = {f"Pr@{level}": float(overlap >= level / 100) for level in PRECISIONS}
    return {"IoU": overlap, **precisions, "J@1": float(any(hits[:1])), f"J@{SEVERAL}": float(any(hits))}


def location_marks(
    found: tuple[Sequence[Array], Array] | None, true: Sequence[Array], center: Array
) -> Marks:
    """`found` is a mask in each view and a centroid. A view that rightly has none does not count."""
    if found is None:
        return {"mIoU": 0.0, "centroid within 5 mm": 0.0}
    overlaps = [
        iou(mask, each) for mask, each in zip(found[0], true, strict=True) if mask.any() or each.any()
    ]
    error = float(np.linalg.norm(found[1] - center))
    return {
        "mIoU": float(np.mean(overlaps)),
        "centroid within 5 mm": float(error < NEAR),
        "centroid, mm": error * 1e3,
    }


def means(marks: Sequence[Marks]) -> Marks:
    """Of each measure, over the expressions that have it."""
    names = dict.fromkeys(name for each in marks for name in each)
    return {name: round(float(np.mean([each[name] for each in marks if name in each])), 4) for name in names}
