"""Whether two bodies that meet are two parts, or one piece."""

from dataclasses import replace
from functools import reduce
from itertools import combinations

import numpy as np

from dentpick.cell.arrays import Array, extremes
from dentpick.cell.distance import BOX
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, invert
from dentpick.perception.robust import some
from dentpick.perception.separation.bodies import SAMPLE, Body, Fitter
from dentpick.perception.separation.clusters import components

QUIET = 0.0004
NEAR, NEAR_THE_JOINT = 0.015, 0.006
FLUSH = 0.98  # cosine between normals
FEWEST_EACH_SIDE, FEWEST_IN_A_STRIP = 40, 8
LEAST_RELIEF = 0.00008
IN_LINE, PARALLEL = 0.0008, 0.9998
SAME_SIZE = 0.002


def in_whole_pieces(bodies: list[Body], fitter: Fitter) -> list[Body]:
    """With the bodies that are one piece put together. Only a quiet sensor can tell."""
    plain = [
        body for body in bodies if not (body.is_speck or body.is_in_full_view) and body.sighting.noise < QUIET
    ]
    boxes = {body: extremes(fitter.points(body, SAMPLE)) for body in plain}
    links = [
        (bodies.index(a), bodies.index(b))
        for a, b in combinations(plain, 2)
        if _may_touch(boxes[a], boxes[b]) and _is_one_piece(a, b, fitter)
    ]
    if not links:
        return bodies
    labels = components(len(bodies), *np.array(links).T.copy())
    pieces = [[bodies[i] for i in np.flatnonzero(labels == label)] for label in np.unique(labels)]
    return [group[0] if len(group) == 1 else _as_one(group, fitter) for group in pieces]


def _may_touch(a: Array, b: Array) -> bool:
    return bool((np.maximum(a[0] - b[1], b[0] - a[1]) < NEAR).all())


def _as_one(group: list[Body], fitter: Fitter) -> Body:
    whole = reduce(Body.joined, group)
    fitted = fitter.any_way_up(whole)
    if fitted.is_primitive and fitted.fit > 0.9:
        return fitted
    host, *scraps = sorted(group, key=lambda body: -len(body.members))
    if (
        host.is_primitive
        and len(host.members) > 0.75 * len(whole.members)
        and all(_is_a_face(each) for each in scraps)
    ):
        return replace(host, members=whole.members)
    return replace(whole, is_one_piece=True)


def _is_a_face(body: Body) -> bool:
    return body.is_primitive and not body.is_convincing


def _is_one_piece(a: Body, b: Body, fitter: Fitter) -> bool:
    """Loose parts do not come to rest this neatly."""
    if not (a.is_primitive and b.is_primitive):
        return any(
            _is_centred_on(plain, fitter.points(lump, 2000))
            for plain, lump in ((a, b), (b, a))
            if plain.is_primitive
        )
    points = fitter.points(a.joined(b))
    gaps = np.array([a.solid.distance(points), b.solid.distance(points)])
    near = gaps.max(axis=0) < NEAR_THE_JOINT
    if near.sum() < FEWEST_EACH_SIDE:
        return False
    return _are_in_line(a.solid, b.solid) or _share_a_face(a, b, points[near], gaps[:, near])


def _are_in_line(a: Solid, b: Solid) -> bool:
    """Round solids on one axis, or boxes of one width side by side. Like parts are told by their seam."""
    if (np.abs(np.sort(a.size) - np.sort(b.size)) < SAME_SIZE).sum() >= 2:
        return False
    T_a_b = invert(a.pose) @ b.pose
    cosines, offset = np.abs(T_a_b[:3, :3]), np.abs(T_a_b[:3, 3])
    if BOX not in (a.form, b.form):
        return bool(np.hypot(*offset[:2]) < IN_LINE and cosines[2, 2] > PARALLEL)
    if a.form != b.form or cosines.max(axis=1).min() < PARALLEL:
        return False
    is_level = np.abs(a.pose[2, :3]) < 0.5
    return bool((is_level & (offset + np.abs(a.size - b.size[cosines.argmax(axis=1)]) / 2 < IN_LINE)).any())


def _is_centred_on(plain: Body, lump: Array) -> bool:
    """As the hub of a flange is."""
    if plain.solid.form == BOX or plain.solid.distance(lump).min() > NEAR_THE_JOINT:
        return False
    across = apply(invert(plain.solid.pose), lump)[:, :2]
    return bool(np.abs(np.percentile(across, [0.5, 99.5], axis=0).mean(axis=0)).max() < 2 * IN_LINE)


def _share_a_face(a: Body, b: Body, points: Array, gaps: Array) -> bool:
    """One that crosses from solid to solid with no step or groove."""
    on_either = np.abs(gaps).min(axis=0) < a.sighting.tolerance
    points, across = points[on_either], (gaps[0] - gaps[1])[on_either]
    of_a = across < 0
    normals = np.where(of_a[:, None], *(body.solid.distance_and_normal(points)[1] for body in (a, b)))
    alike = normals @ some(normals, 40).T > FLUSH
    support = np.minimum(alike[of_a].sum(axis=0), alike[~of_a].sum(axis=0))
    for face in alike.T[np.argsort(-support)[:1]] if support.max(initial=0) >= FEWEST_EACH_SIDE else ():
        # The groove's own points lean away from the face, so they are taken by position.
        heights = points @ np.median(normals[face & of_a], axis=0)
        level = np.abs(heights - np.median(heights[face & of_a])) < a.sighting.tolerance
        if (level & face & ~of_a).sum() >= FEWEST_EACH_SIDE:
            return _is_smooth(heights[level], across[level], a)
    return False


def _is_smooth(heights: Array, across: Array, body: Body) -> bool:
    strips = ((across - across.min()) / body.sighting.pitch).astype(int)
    counts = np.bincount(strips)
    filled = counts >= FEWEST_IN_A_STRIP
    profile = np.bincount(strips, heights)[filled] / counts[filled]
    return bool(filled.sum() > 4 and np.ptp(profile) < max(LEAST_RELIEF, 1.2 * body.sighting.noise))
