"""The paper's two ways of telling parts apart: Euclidean clusters, and colour masks."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.transforms import apply, invert
from dentpick.cell.voxels import centroids
from dentpick.perception.defects.baselines import VOXEL
from dentpick.perception.parts import Instance
from dentpick.perception.robust import some
from dentpick.perception.separation.bodies import Body, Fitter
from dentpick.perception.separation.clusters import components, groups
from dentpick.perception.separation.instances import longest_side_first, shape_of
from dentpick.perception.separation.sighting import FreeSpace, Sighting
from dentpick.perception.table import Table
from dentpick.perception.view import pitch_of

TABLE_MARGIN, TOLERANCE, FEWEST = 0.010, 0.008, 200  # the last counts voxels, or a mask's pixels
CONTRAST = 20  # with the table, in the channel that differs most


def euclidean_clusters(points: Array, indices: Array, table: Table) -> tuple[list[Instance], Array]:
    high = np.flatnonzero(points[:, 2] > TABLE_MARGIN)
    voxels, voxel_of = centroids(apply(invert(table.T_table_scan), points[high]), VOXEL)
    pairs = KDTree(voxels).query_pairs(TOLERANCE, output_type="ndarray")
    labels = components(len(voxels), *pairs.T)
    labels[np.bincount(labels)[labels] < FEWEST] = 0
    return _matched([high[members] for members in groups(labels[voxel_of])], points, table)


def colour_masks(points: Array, indices: Array, table: Table) -> tuple[list[Instance], Array]:
    scan = table.scan
    if scan.grid is None or scan.colors is None:
        raise InputError("masks need a scan with a pixel grid and colour")
    differs = np.abs(scan.colors - np.median(some(scan.colors, 2000), axis=0)).max(axis=1) > CONTRAST
    labels = ndimage.label(differs.reshape(scan.grid))[0].ravel()[indices]
    return _matched([members for members in groups(labels) if len(members) >= FEWEST], points, table)


def _matched(clusters: list[Array], points: Array, table: Table) -> tuple[list[Instance], Array]:
    """Each cluster is the upright primitive that fits it best, however badly. The rest is debris."""
    instances, is_left = [], np.ones(len(points), bool)
    for members in clusters:
        pitch = pitch_of(points[members], table.sensor)
        body = Body(members, Sighting.of(points[members], table, pitch))
        body = Fitter(points, FreeSpace(table, points, pitch)).upright(body)
        assert body.extent
        solid = longest_side_first(body.extent.standing_on(body.sighting.floor))
        instances.append(Instance(shape_of(solid), solid, body.fit, members))
        is_left &= solid.distance(points) > TOLERANCE
    return instances, np.flatnonzero(is_left)
