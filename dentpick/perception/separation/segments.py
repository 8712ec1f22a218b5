"""Cutting a cluster of touching parts apart where its surface folds inwards."""

from typing import NamedTuple

import numpy as np
import scipy

from dentpick.cell.arrays import Array, kernel
from dentpick.cell.voxels import centroids
from dentpick.perception.separation.clusters import components, groups
from dentpick.perception.separation.sighting import Sighting

NEIGHBOURS = 14
REACH, LINK = 2.4, 1.7  # in patch sizes: for a normal, and for joining two patches
FOLDS = (0.1, 0.22)  # the inward turn that parts a surface, in radians: in a quiet scan, and in a noisy one
ONE_STRETCH = 0.9
FEWEST_PATCHES = 8
CREASE_WIDTH = 4  # in links


class Patches(NamedTuple):
    """The surface in pieces of one size."""

    centers: Array
    normals: Array
    neighbours: Array  # nearest first; the count of patches where there is none
    gaps: Array  # to those, in patch sizes
    of_point: Array


def patch_size(sighting: Sighting) -> float:
    return max(2.5 * sighting.pitch, 2.5 * sighting.noise, 0.002)


def find_patches(points: Array, sighting: Sighting) -> Patches:
    size = patch_size(sighting)
    centers, of_point = centroids(points, size)
    gaps, neighbours = scipy.spatial.KDTree(centers).query(
        centers, NEIGHBOURS, distance_upper_bound=REACH * size
    )
    normals = np.linalg.eigh(_scatter(centers, np.bincount(of_point), neighbours))[1][:, :, 0]
    normals *= np.sign(((sighting.sensor - centers) * normals).sum(axis=1, keepdims=True))
    return Patches(centers, normals, neighbours, gaps / size, of_point)


def convex_segments(patches: Patches, sighting: Sighting) -> list[Array]:
    """The indices of each convex stretch's points, largest first. Points far from any are in none."""
    count, neighbours = len(patches.centers), patches.neighbours
    fold = float(np.clip(sighting.noise / patch_size(sighting), *FOLDS))
    smooth = np.append(_inward_turns(patches.centers, patches.normals, neighbours) < fold, False)
    smooth[:-1] &= np.isfinite(patches.gaps[:, 5])
    own, slot = np.nonzero((patches.gaps < LINK) & smooth[:-1, None] & smooth[neighbours])
    labels = components(count + 1, own, neighbours[own, slot])
    labels[np.bincount(labels)[labels] < FEWEST_PATCHES] = 0
    for _ in range(CREASE_WIDTH):  # each patch in a crease joins its nearest labelled neighbour
        open_patches = np.flatnonzero(labels[:-1] == 0)
        around = labels[neighbours[open_patches]]
        labels[open_patches] = around[np.arange(len(around)), (around > 0).argmax(axis=1)]
    return groups(labels[patches.of_point])


def is_one_stretch(points: Array, sighting: Sighting) -> bool:
    """Whether no fold runs all round any sizeable share of the surface, as one does where bodies meet."""
    segments = convex_segments(find_patches(points, sighting), sighting)
    return bool(segments) and len(segments[0]) > ONE_STRETCH * len(points)


@kernel
def _scatter(centers: Array, counts: Array, neighbours: Array) -> Array:
    """The covariance of the points around each patch."""
    scatter, mean = np.zeros((len(centers), 3, 3)), np.empty(3)
    for i in range(len(centers)):
        mean[:], total = 0.0, 0
        for j in neighbours[i]:
            if j < len(centers):
                total += counts[j]
                for a in range(3):
                    mean[a] += counts[j] * (centers[j, a] - centers[i, a])
                    for b in range(3):
                        scatter[i, a, b] += (
                            counts[j] * (centers[j, a] - centers[i, a]) * (centers[j, b] - centers[i, b])
                        )
        for a in range(3):
            for b in range(3):
                scatter[i, a, b] -= mean[a] * mean[b] / total
    return scatter


@kernel
def _inward_turns(centers: Array, normals: Array, neighbours: Array) -> Array:
    """How far each patch's normal and a neighbour's lean towards each other, at most."""
    turns = np.zeros(len(centers))
    for i in range(len(centers)):
        for j in neighbours[i, 1:]:
            if j < len(centers):
                lean, gap = 0.0, 0.0
                for a in range(3):
                    step = centers[j, a] - centers[i, a]
                    lean, gap = lean + (normals[i, a] - normals[j, a]) * step, gap + step * step
                turns[i] = max(turns[i], lean / np.sqrt(gap))
    return turns
