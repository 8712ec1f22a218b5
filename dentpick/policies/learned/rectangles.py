"""Grasp rectangles: read from GeoLanG's maps, and lifted to lines along which to squeeze a part."""

import numpy as np
import torch
from torch import Tensor

from dentpick.cell.arrays import Array
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import apply, unit
from dentpick.policies.learned.geolang import Maps
from dentpick.policies.learned.sight import FULL, pixels_of

WIDEST, PAD = 100.0, 20.0  # pixels of the full picture, as in OCID-VLG's own evaluation
MOST, APART = 12, 5.0  # rectangles, and the pixels between their centres
LEVEL = np.array([1.0, 1.0, 0.1])  # a grip's height matters less than its being over the part's middle


def rectangles_from(maps: Maps, blocks: Tensor, chances: Tensor, grid: tuple[int, int]) -> Array:
    """Of one text's maps, best first: four corners each, on the scan's grid. The first side is a pad."""
    # Where the network wavers between two angles, the sine and cosine both shrink.
    quality = chances * maps.quality.clamp(min=0) * maps.sine.hypot(maps.cosine).clamp(max=1)
    places, best = pixels_of(blocks), list[int]()
    while len(best) < MOST and quality.max() > 0:
        best.append(int(quality.argmax()))
        quality = quality * ((places - places[best[-1]]).norm(dim=1) > APART)
    angles = maps.sine[best].atan2(maps.cosine[best]) / 2
    along = torch.stack([angles.cos(), angles.sin()], 1) * WIDEST / 2 * maps.width[best, None].clamp(min=0.1)
    across = torch.stack([-angles.sin(), angles.cos()], 1) * PAD / 2
    signs = along.new_tensor([(-1, -1), (-1, 1), (1, 1), (1, -1)])
    corners = (places[best, None] + signs @ torch.stack([along, across], 1)).cpu().numpy()
    return np.asarray((corners + 0.5) * np.divide(grid, FULL)[::-1] - 0.5, float)


def lifted(rectangles: Array, scan: Scan, T_world_scan: Array, middle: Array) -> tuple[Array, Array]:
    """Centres and level closing directions in the world, on a part with that middle.

    A rectangle fixes its grip but for how far it lies along the line of sight: it is put nearest the middle.
    """
    eye, to_rays = apply(T_world_scan, scan.origin), _pixels_to_rays(scan) @ T_world_scan[:3, :3].T
    marks = np.stack([rectangles.mean(1), rectangles[:, :2].mean(1), rectangles[:, 2:].mean(1)])
    ray, *tips = np.insert(marks, 2, 1, axis=2) @ to_rays
    centers = eye + ray * ((ray * LEVEL) @ (middle - eye) / (ray * ray * LEVEL).sum(1))[:, None]
    first, second = (tip * (centers[:, 2:] - eye[2]) / tip[:, 2:] for tip in tips)
    closings = unit(second - first)
    # The fingers centre a part between them as they close.
    return centers + closings * ((middle - centers) * closings).sum(1, keepdims=True), closings


def _pixels_to_rays(scan: Scan) -> Array:
    """What takes a pixel's (column, row, 1) to its line of sight. Not every scan has intrinsics."""
    assert scan.grid is not None
    seen = np.flatnonzero(np.isfinite(scan.points[:, 2]))[::97]
    rays = scan.points[seen] - scan.origin
    pixels = np.column_stack([seen % scan.grid[1], seen // scan.grid[1], np.ones(len(seen))])
    # Each ray is parallel to pixel @ matrix: their cross product, which is linear in the matrix, vanishes.
    scale = np.array([scan.grid[1], scan.grid[0], 1.0])
    crosses = np.einsum("ni,njk->nkij", pixels / scale, np.cross(unit(rays)[:, None], np.eye(3))).reshape(
        -1, 9
    )
    return np.asarray(np.linalg.eigh(crosses.T @ crosses)[1][:, 0].reshape(3, 3) / scale[:, None])
