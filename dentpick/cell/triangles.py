"""A tree of boxes over a mesh's triangles, for nearest points and rays."""

import math
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array, inlined, kernel
from dentpick.cell.distance import Vector

LEAF_SIZE = 4
DEEPEST = 64
TIE = 1e-9  # triangles that share the nearest edge are as near as this


class TriangleTree(NamedTuple):
    """Node k has children 2k + 1 and 2k + 2, unless it is a leaf."""

    corners: Array  # triangle, corner, axis
    normals: Array
    boxes: Array  # node, low or high, axis
    spans: Array  # each node's first triangle, and the one after its last


def build_tree(corners: Array) -> TriangleTree:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lengths = np.linalg.norm(normals, axis=1)
    proper = lengths > 1e-14
    corners, normals = corners[proper], normals[proper] / lengths[proper, None]
    nodes = 2 ** (math.ceil(math.log2(max(len(corners) / LEAF_SIZE, 1))) + 1) - 1
    order, boxes, spans = _split(corners.min(axis=1), corners.max(axis=1), nodes)
    return TriangleTree(corners[order], normals[order], boxes, spans)


@kernel
def _split(lows: Array, highs: Array, nodes: int) -> tuple[Array, Array, Array]:
    """Halve each node's triangles along the axis on which their middles are most spread."""
    order, boxes, spans = np.arange(len(lows)), np.empty((nodes, 2, 3)), np.zeros((nodes, 2), np.int64)
    spans[0, 1] = len(lows)
    for node in range(nodes):
        first, end = spans[node]
        own, widest, along = order[first:end].copy(), -1.0, np.empty(0)
        for axis in range(3):
            low, high = lows[own, axis], highs[own, axis]
            boxes[node, 0, axis], boxes[node, 1, axis] = low.min(), high.max()
            middles = low + high
            if middles.max() - middles.min() > widest:
                widest, along = middles.max() - middles.min(), middles
        if 2 * node + 1 < nodes:
            for place, k in enumerate(np.argsort(along)):
                order[first + place] = own[k]
            spans[2 * node + 1, 0], spans[2 * node + 2, 1] = first, end
            spans[2 * node + 1, 1] = spans[2 * node + 2, 0] = (first + end) // 2
    return order, boxes, spans


@kernel
def nearest(tree: TriangleTree, points: Array) -> tuple[Array, Array, Array]:
    """Signed distances (negative inside), their gradients, and the normals of the nearest triangles."""
    corners, normals, boxes, spans = tree
    signed, gradients, faces = np.empty(len(points)), np.empty((len(points), 3)), np.empty((len(points), 3))
    stack = np.empty(DEEPEST, np.int64)
    for i in range(len(points)):
        p = _row(points, i)
        least, height, offset, face, stack[0], top = math.inf, 0.0, p, 0, 0, 1
        while top:
            top -= 1
            node = stack[top]
            if _box_gap(boxes, node, p) > (least + TIE) ** 2:
                continue
            left = 2 * node + 1
            if left < len(boxes):
                right_first = _box_gap(boxes, left + 1, p) < _box_gap(boxes, left, p)
                stack[top], stack[top + 1], top = left + 1 - right_first, left + right_first, top + 2
                continue
            for k in range(spans[node, 0], spans[node, 1]):
                away = _from_triangle(corners, k, _row(normals, k), p)
                gap, above = math.sqrt(_dot(away, away)), _dot(away, _row(normals, k))
                # At an edge, the triangle that faces the point most squarely knows which side it is on.
                if gap < least - TIE or (gap < least + TIE and abs(above) > abs(height)):
                    least, height, offset, face = gap, above, away, k
        signed[i] = math.copysign(least, height)
        for axis in range(3):
            faces[i, axis] = normals[face, axis]
            gradients[i, axis] = offset[axis] / signed[i] if least > 1e-7 else normals[face, axis]
    return signed, gradients, faces


@kernel
def cast(tree: TriangleTree, starts: Array, directions: Array, limit: float) -> tuple[Array, Array]:
    """How far each ray runs to the first triangle, infinite for a miss, and that triangle's normal."""
    corners, normals, boxes, spans = tree
    runs, faces, stack = np.full(len(starts), np.inf), np.zeros((len(starts), 3)), np.empty(DEEPEST, np.int64)
    for i in range(len(starts)):
        start, direction, least = _row(starts, i), _row(directions, i), limit
        stack[0], top = 0, 1
        while top:
            top -= 1
            node = stack[top]
            if not _enters_box(boxes, node, start, direction, least):
                continue
            left = 2 * node + 1
            if left < len(boxes):
                stack[top], stack[top + 1], top = left, left + 1, top + 2
                continue
            for k in range(spans[node, 0], spans[node, 1]):
                run = _run_to_triangle(corners, k, start, direction)
                if 0 <= run < least:
                    runs[i] = least = run
                    faces[i, 0], faces[i, 1], faces[i, 2] = _row(normals, k)
    return runs, faces


@inlined
def _row(rows: Array, i: int) -> Vector:
    return rows[i, 0], rows[i, 1], rows[i, 2]


@inlined
def _corner(corners: Array, k: int, corner: int) -> Vector:
    return corners[k, corner, 0], corners[k, corner, 1], corners[k, corner, 2]


@inlined
def _minus(a: Vector, b: Vector, times: float) -> Vector:
    return a[0] - times * b[0], a[1] - times * b[1], a[2] - times * b[2]


@inlined
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def _box_gap(boxes: Array, node: int, p: Vector) -> float:
    """Squared."""
    total = 0.0
    for axis in range(3):
        total += max(boxes[node, 0, axis] - p[axis], p[axis] - boxes[node, 1, axis], 0.0) ** 2
    return total


@inlined
def _enters_box(boxes: Array, node: int, start: Vector, direction: Vector, limit: float) -> bool:
    near, far = 0.0, limit
    for axis in range(3):
        scale = 1 / (direction[axis] or 1e-30)
        a, b = (
            (boxes[node, 0, axis] - TIE - start[axis]) * scale,
            (boxes[node, 1, axis] + TIE - start[axis]) * scale,
        )
        near, far = max(near, min(a, b)), min(far, max(a, b))
    return near <= far


@inlined
def _from_triangle(corners: Array, k: int, normal: Vector, p: Vector) -> Vector:
    """The step from a triangle's nearest point to p."""
    least, step = math.inf, p
    for corner in range(3):
        a = _corner(corners, k, corner)
        side, offset = _minus(_corner(corners, k, (corner + 1) % 3), a, 1.0), _minus(p, a, 1.0)
        if _dot(_cross(side, offset), normal) < 0:
            away = _minus(offset, side, min(max(_dot(offset, side) / _dot(side, side), 0.0), 1.0))
            if _dot(away, away) < least:
                least, step = _dot(away, away), away
    if least < math.inf:
        return step
    height = _dot(_minus(p, _corner(corners, k, 0), 1.0), normal)
    return height * normal[0], height * normal[1], height * normal[2]


@inlined
def _run_to_triangle(corners: Array, k: int, start: Vector, direction: Vector) -> float:
    """By Möller and Trumbore's method; negative for a miss."""
    a = _corner(corners, k, 0)
    ab, ac = _minus(_corner(corners, k, 1), a, 1.0), _minus(_corner(corners, k, 2), a, 1.0)
    offset = _minus(start, a, 1.0)
    across, lifted = _cross(direction, ac), _cross(offset, ab)
    scale = 1 / _dot(ab, across)
    u, v = _dot(offset, across) * scale, _dot(direction, lifted) * scale
    return _dot(ac, lifted) * scale if u >= -TIE and v >= -TIE and u + v <= 1 + TIE else -1.0
