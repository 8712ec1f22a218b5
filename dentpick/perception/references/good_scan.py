"""A scan of a good part, as a surface to compare others with."""

from pathlib import Path

import numpy as np
from scipy.spatial import Delaunay, KDTree
from trimesh import Trimesh

from dentpick.cell.arrays import Array
from dentpick.cell.config import Region
from dentpick.cell.errors import InputError
from dentpick.cell.model import LONGEST, Model
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, invert, unit
from dentpick.cell.voxels import thinned
from dentpick.perception.files import read_scan
from dentpick.perception.references.sightlines import in_company
from dentpick.perception.robust import some
from dentpick.perception.separation.clusters import find_clusters
from dentpick.perception.separation.guesses import bounding_box
from dentpick.perception.table import find_table
from dentpick.perception.view import flatten, pitch_of, rays_near
from dentpick.perception.viewpoint import with_sensor_located

FEWEST_POINTS, MOST_POINTS = 300, 40_000
PIECE_GAP = 0.02  # a steep face can cut off a piece of the part, but no farther away than this
STEEP_SIDE, LONGEST_SIDE = 3.5, 5  # of a triangle, in pitches
PLANE_POINTS = 13


class GoodScan:
    """In the scan's own frame. The surface is open: it has only what the sensor saw."""

    def __init__(self, path: Path, units: str | None, region: Region | None) -> None:
        scan = with_sensor_located(read_scan(path, units=units))
        table = find_table(scan, region)
        T_scan_table, (_, raised) = invert(table.T_table_scan), table.raised(scan.points)
        if len(raised) < FEWEST_POINTS:
            raise InputError(f"{path}: no part stands on its table")
        self.pitch = pitch_of(raised, table.sensor)
        own = _sole_part(raised, find_clusters(raised, self.pitch, table.noise), path)
        self.blur = self.pitch + 3 * table.noise  # how well it shows where an edge is
        own = own[in_company(own, self.pitch, table.noise)]
        self.box: Solid = bounding_box(own, table.height_at(*own.mean(axis=0)[:2])).moved(T_scan_table)
        self._sensor, self._range = scan.origin, float(np.linalg.norm(self.box.center - scan.origin))
        returns = (
            scan.points[rays_near(scan.points, scan.origin, self.box.center, float(self.box.size.max()))]
            - scan.origin
        )
        self._directions, self._ranges = KDTree(unit(returns)), np.linalg.norm(returns, axis=1)
        spacing = self.pitch * max(1.0, np.sqrt(len(own) / MOST_POINTS))
        own = apply(T_scan_table, thinned(own, spacing) if len(own) > MOST_POINTS else own)
        self.model = Model(_meshed(_smoothed(own, table.noise), scan.origin, spacing))

    def saw_through(self, points: Array, by: float, witnesses: int) -> Array:
        """Whether the rays nearest each point all ran past it, so that the good part has nothing there."""
        offsets, widest = points - self._sensor, 2.2 * self.pitch / self._range
        _, rays = self._directions.query(unit(offsets), range(1, witnesses + 1), distance_upper_bound=widest)
        return np.append(self._ranges, 0)[rays].min(axis=1) > np.linalg.norm(offsets, axis=1) + by


def _sole_part(points: Array, clusters: list[Array], path: Path) -> Array:
    if not clusters or len(clusters[0]) < FEWEST_POINTS:
        raise InputError(f"{path}: no part stands on its table")
    main = KDTree(points[some(clusters[0], 3000)])
    near = [main.query(points[some(cluster, 300)])[0].min() < PIECE_GAP for cluster in clusters]
    own = points[
        np.concatenate([cluster for cluster, is_near in zip(clusters, near, strict=True) if is_near])
    ]
    others = [len(cluster) for cluster, is_near in zip(clusters, near, strict=True) if not is_near]
    if max(others, default=0) > 0.1 * len(own) or np.ptp(own, axis=0).max() > LONGEST:
        raise InputError(f"{path}: it must show one part alone on the table, or in inspection.region")
    return own


def _smoothed(points: Array, noise: float) -> Array:
    """Each point moves to the plane through its neighbours, unless it is at an edge."""
    around = points[KDTree(points).query(points, PLANE_POINTS)[1]]
    offsets = around - around.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets / PLANE_POINTS)
    heights = (offsets[:, 0] * axes[:, :, 0]).sum(axis=1) * (variances[:, 0] < (1.5 * noise) ** 2)
    return points - heights[:, None] * axes[:, :, 0]


def _meshed(points: Array, sensor: Array, spacing: float) -> Trimesh:
    """Triangles between the points that are neighbours both in the view and in space."""
    flat = flatten(points, sensor, points.mean(axis=0))
    faces = Delaunay(flat).simplices[:, ::-1]  # so that they face the sensor
    in_view, in_space = (
        np.linalg.norm(each[faces] - each[np.roll(faces, 1, axis=1)], axis=2).max(axis=1)
        for each in (flat, points)
    )
    # One row of steep triangles between level ones bridges a small step, and hides what is behind it.
    is_steep = in_space > STEEP_SIDE * spacing
    bridges = is_steep & np.isin(faces, faces[~is_steep]).all(axis=1)
    mesh = Trimesh(points, faces[(in_view < 2.5 * spacing) & (in_space < LONGEST_SIDE * spacing) & ~bridges])
    mesh.remove_unreferenced_vertices()
    return mesh
