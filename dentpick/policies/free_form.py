"""Where the pads meet a part of no simple shape, which is known by points on its surface."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.distance import to_local
from dentpick.cell.hardware import GripperConfig
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.shapes import PAD_RELIEF
from dentpick.cell.transforms import Z, unit
from dentpick.cell.voxels import thinned
from dentpick.perception.parts import Part
from dentpick.perception.separation.segments import find_patches
from dentpick.perception.separation.sighting import Sighting

SPACING, MOST_POINTS = 0.0015, 12_000
CLOSINGS, ALIKE, LEVEL = 8, math.cos(math.radians(10)), 0.5
SIDEWAYS = np.array([0, 5, -5, 11, -11, 18, -18, 28, -28]) * 1e-3  # from the centroid
HEIGHTS = 5
TIP_GAP = 0.0035  # from the fingertips to the table
TOUCH, NEARLY = 0.0005, 0.003  # behind a pad's first contact
BESIDE, ROOM = 0.002, 0.006  # what lies this near a finger's path must be within that of its pad
CELLS = 4  # along each side of a pad
MOST_SKEW = 0.12  # of the line between the two contacts


class Skin(NamedTuple):
    points: Array
    normals: Array
    unseen: Array  # points in space that the part may fill, for all the sensor can tell


class Contacts(NamedTuple):
    """For each tool pose, in its frame."""

    extremes: Array  # how far each pad stands from the centre
    alignment: Array
    cover: Array
    touches: Array  # the middle of where the pads' patches face each other
    is_sound: Array  # the fingers pass the rest of the part, and the patches are opposed


def skin_of(part: Part, sensor: Array) -> Skin:
    spacing = max(SPACING, math.sqrt(part.solid.area / MOST_POINTS))
    if isinstance(part.solid, MeshSolid):
        return Skin(*part.solid.surface(spacing), np.empty((0, 3)))
    # The unseen sides are taken to drop straight from the outline, but may lie anywhere in the shadow.
    floor, seen = -part.solid.extreme(-Z), thinned(part.points, spacing)
    patches = find_patches(part.points, Sighting(sensor, floor, spacing / 1.5, 0.0))
    is_firm = np.isfinite(patches.gaps[:, 6])  # not a flying pixel
    points, normals = patches.centers[is_firm], patches.normals[is_firm]
    seen = seen[KDTree(points).query(seen)[0] < spacing]
    tops, outward = _outline(seen, spacing)
    walls, of_top = _run_down(tops, np.broadcast_to(-Z, tops.shape), floor, spacing)
    shadow, _ = _run_down(points, unit(points - sensor), floor, 2 * spacing)
    return Skin(np.vstack([points, walls]), np.vstack([normals, outward[of_top]]), thinned(shadow, spacing))


def squeeze_lines_on(skin: Skin, part: Part, gripper: GripperConfig) -> tuple[Array, Array]:
    """Centres and closing directions: level, and square to the largest upright faces."""
    across = unit(skin.normals[np.abs(skin.normals[:, 2]) < LEVEL] * (1, 1, 0))
    closings: list[Array] = []
    while len(across) and len(closings) < CLOSINGS:
        trials = across[:: len(across) // 100 + 1]
        best = trials[(np.abs(across @ trials.T) ** 500).sum(axis=0).argmax()]
        cosines = across @ best
        closings.append(unit(np.sign(cosines) * np.abs(cosines) ** 500 @ across))
        across = across[np.abs(cosines) < ALIKE]
    low, top = gripper.pad_length / 2 + TIP_GAP - part.solid.extreme(-Z), part.solid.extreme(Z)
    heights = np.unique(np.linspace(low, max(top - 0.001, low), HEIGHTS))
    middle = part.solid.centroid * (1, 1, 0)
    lines = [
        (middle + aside * np.cross(Z, way) + z * Z, way)
        for way in closings
        for aside in SIDEWAYS
        for z in heights
    ]
    centers, ways = np.reshape(lines, (-1, 2, 3)).transpose(1, 0, 2)
    return centers, ways


def contacts_on(skin: Skin, poses: Array, gripper: GripperConfig) -> Contacts:
    return Contacts(*_contacts(poses, *skin, gripper.pad_width / 2, gripper.pad_length / 2))


def _outline(points: Array, spacing: float) -> tuple[Array, Array]:
    """The highest point of each column on the footprint's border, and the way out from it."""
    points = points[np.argsort(-points[:, 2])]
    tops = points[np.unique(np.floor(points[:, :2] / spacing), axis=0, return_index=True)[1]]
    plan = tops * (1, 1, 0)
    around = KDTree(plan).query_ball_point(plan, 4 * spacing)
    outward = plan - np.array([plan[each].mean(axis=0) for each in around])
    on_border = np.linalg.norm(outward, axis=1) > 0.8 * spacing
    return tops[on_border], unit(outward[on_border])


def _run_down(starts: Array, directions: Array, floor: float, step: float) -> tuple[Array, Array]:
    """Points along each line as far as the floor, and the line that each is on."""
    lengths = (starts[:, 2] - floor) / np.maximum(-directions[:, 2], 0.1)
    line, count = np.nonzero(np.arange(0, lengths.max(initial=0), step) < lengths[:, None])
    return starts[line] + step * count[:, None] * directions[line], line


@kernel
def _contacts(
    poses: Array, points: Array, normals: Array, unseen: Array, wide: float, long: float
) -> tuple[Array, ...]:
    count = len(poses)
    extremes, alignment, cover = np.zeros((count, 2)), np.ones(count), np.zeros(count)
    touches, is_sound = np.zeros((count, 3)), np.zeros(count, np.bool_)
    local, under = np.empty((len(points), 3)), np.empty(len(points), np.int64)
    for g, T in enumerate(poses):
        pads, shanks, paths, found = np.full(2, -np.inf), np.full(2, -np.inf), np.full(2, -np.inf), 0
        for is_seen, cloud in ((True, points), (False, unseen)):
            for i in range(len(cloud)):
                x, y, z = to_local(T, cloud[i, 0], cloud[i, 1], cloud[i, 2])
                if abs(y) < wide + BESIDE and z < long + BESIDE * is_seen:
                    paths[0], paths[1] = max(paths[0], x), max(paths[1], -x)
                    if is_seen and abs(y) < wide and z < long:
                        ends = pads if z > -long else shanks
                        ends[0], ends[1] = max(ends[0], x), max(ends[1], -x)
                        local[found, 0], local[found, 1], local[found, 2], under[found] = x, y, z, i
                        found += z > -long
        if not found or (shanks > pads + PAD_RELIEF / 2).any() or (paths > pads + ROOM).any():
            continue
        lows, highs = np.full((2, 3), np.inf), np.full((2, 3), -np.inf)
        for side in range(2):
            sign, facing, touching, cells = 1 - 2 * side, 0.0, 0.0, np.zeros((CELLS, CELLS))
            for k in range(found):
                behind = pads[side] - sign * local[k, 0]
                if behind < NEARLY:
                    cells[
                        int((local[k, 1] / wide + 1) * CELLS / 2), int((local[k, 2] / long + 1) * CELLS / 2)
                    ] = 1
                if behind < TOUCH:
                    normal = normals[under[k]]
                    cosine = sign * (normal[0] * T[0, 0] + normal[1] * T[1, 0] + normal[2] * T[2, 0])
                    facing, touching = (
                        facing + cosine * max(cosine, 0.01) ** 2,
                        touching + max(cosine, 0.01) ** 2,
                    )
                    for axis in range(3):
                        lows[side, axis] = min(lows[side, axis], local[k, axis])
                        highs[side, axis] = max(highs[side, axis], local[k, axis])
            alignment[g], cover[g] = min(alignment[g], facing / touching), cover[g] + cells.mean() / 2
        low, high = np.maximum(lows[0], lows[1]), np.minimum(highs[0], highs[1])
        extremes[g], touches[g] = pads, (low + high) / 2
        is_sound[g] = (low - high)[1:].max() < MOST_SKEW * pads.sum()
    return extremes, alignment, cover, touches, is_sound
