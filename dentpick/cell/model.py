"""A named part's nominal shape: a triangle mesh in metres, in the frame of the file that it came from."""

import math
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import scipy

from dentpick.cell.arrays import Array
from dentpick.cell.config import PartConfig
from dentpick.cell.errors import InputError
from dentpick.cell.settings import UNITS
from dentpick.cell.triangles import build_tree, nearest
from dentpick.cell.voxels import voxel_keys

if TYPE_CHECKING:  # importing it is slow, and a cell with no named parts is spared that
    from trimesh import Trimesh

SHORTEST, LONGEST = 0.01, 1.0  # of a part's longest side
SURELY_METRES, SURELY_MILLIMETRES = 0.39, 15.0  # between these, centimetres or inches are as likely
MOST_TRIANGLES, LARGEST_FILE = 1_000_000, 300e6
SHARP = math.radians(25)
EDGE_SPACING = 0.0003


class Model:
    def __init__(self, mesh: Trimesh) -> None:
        self.mesh = mesh
        self.tree = build_tree(np.array(mesh.triangles))
        self.is_closed = bool(mesh.is_watertight)
        hull = scipy.spatial.ConvexHull(mesh.vertices, qhull_options="QJ")
        self.corners, self.hull_planes = np.array(mesh.vertices[hull.vertices]), hull.equations
        self.centroid = np.array(mesh.center_mass if self.is_closed else mesh.centroid)
        self.span = float(np.ptp(self.corners, axis=0).max())
        self._samples: dict[float, tuple[Array, Array]] = {}

    def samples(self, spacing: float) -> tuple[Array, Array]:
        """Points all over the surface, edges included, about `spacing` apart, and their normals."""
        spacing = 1.2 ** math.floor(math.log(spacing, 1.2))  # so that few sets are kept
        if spacing not in self._samples:
            count = math.ceil(12 * self.mesh.area / spacing**2)
            points, faces = self.mesh.sample(count, return_index=True, seed=0)
            normals = self.mesh.face_normals[faces]
            # Each side of a thin wall or of an edge keeps a point of its own.
            sides = (normals.round() + 1) @ (9, 3, 1)
            keys = np.column_stack([voxel_keys(points, spacing), sides.astype(np.int64)])
            kept = np.unique(keys, axis=0, return_index=True)[1]
            self._samples[spacing] = np.array(points[kept]), np.array(normals[kept])
        return self._samples[spacing]

    def edge_distance(self, points: Array, limit: float) -> Array:
        """To the nearest sharp edge or open border, up to a limit."""
        return np.minimum(self.edges.query(points, distance_upper_bound=limit)[0], limit)

    def border_distance(self, points: Array, limit: float) -> Array:
        """To where the surface of an open mesh ends, up to a limit."""
        return np.minimum(self._border.query(points, distance_upper_bound=limit)[0], limit)

    @cached_property
    def _border(self) -> scipy.spatial.KDTree:
        uses = np.bincount(self.mesh.edges_unique_inverse)
        return scipy.spatial.KDTree(self._along(self.mesh.edges_unique[uses == 1]))

    @cached_property
    def edges(self) -> scipy.spatial.KDTree:
        sharp = self.mesh.face_adjacency_edges[self.mesh.face_adjacency_angles > SHARP]
        return scipy.spatial.KDTree(np.vstack([self._along(sharp), self._border.data]))

    def _along(self, edges: Array) -> Array:
        starts, ends = np.array(self.mesh.vertices)[edges.reshape(-1, 2).T]
        counts = (np.linalg.norm(ends - starts, axis=1) / EDGE_SPACING).astype(int) + 1
        edge = np.repeat(np.arange(len(counts)), counts)
        shares = (np.arange(len(edge)) - (counts.cumsum() - counts)[edge] + 0.5) / counts[edge]
        return starts[edge] + shares[:, None] * (ends - starts)[edge]


def load_model(name: str, part: PartConfig) -> Model:
    """The mesh that a `[parts.<name>]` table names."""
    assert part.mesh
    try:
        model = _read(part.mesh, part.units, part.mesh.stat().st_mtime_ns)
    except (InputError, OSError) as error:
        raise InputError(f"parts.{name}.mesh: {part.mesh}: {error}") from error
    check_zones(name, part, model)
    return model


def check_zones(name: str, part: PartConfig, model: Model) -> None:
    for zone in part.ignore:
        center, half = np.add(zone.low, zone.high) / 2, np.subtract(zone.high, zone.low) / 2
        apart = (np.abs(center - model.mesh.bounds.mean(axis=0)) > half + model.mesh.extents / 2).any()
        if apart or abs(nearest(model.tree, center[None])[0][0]) > np.linalg.norm(half):
            cause = "misses the part"
        elif (np.abs(model.corners - center) <= half).all():
            cause = "covers the whole part"
        else:
            continue
        raise InputError(f"parts.{name}.ignore: a zone {cause}: give it in metres, in the reference's frame")


@lru_cache(maxsize=32)
def _read(path: Path, units: str | None, _modified: int) -> Model:
    import trimesh

    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"larger than {LARGEST_FILE / 1e6:.0f} MB: export it more coarsely")
    try:
        loaded = trimesh.load_mesh(path, process=False, skip_materials=True)
        vertices, faces = np.array(loaded.vertices, float), np.array(loaded.faces, int).reshape(-1, 3)
        corners = vertices[faces]
    except Exception as error:  # its readers raise whatever they trip over
        raise InputError(f"not a whole {path.suffix[1:].upper()} mesh") from error
    if not len(faces):
        raise InputError("no triangles: it is empty, cut short or a point cloud, which goes under `scans`")
    if len(faces) > MOST_TRIANGLES:
        raise InputError(f"more than {MOST_TRIANGLES:,} triangles: export it more coarsely")
    if not np.isfinite(corners).all():
        raise InputError("some of its coordinates are not finite")
    scale = _scale(float(np.ptp(corners.reshape(-1, 3), axis=0).max()), units)
    mesh = trimesh.Trimesh(vertices * scale, faces)
    mesh.update_faces((mesh.faces != np.roll(mesh.faces, 1, axis=1)).all(axis=1) & mesh.unique_faces())
    mesh.remove_unreferenced_vertices()
    if len(mesh.faces) < 4 or mesh.area < 1e-5:
        raise InputError("it has almost no surface")
    if not mesh.is_winding_consistent:
        raise InputError("some of its triangles face inwards: repair its normals")
    if np.linalg.det(mesh.triangles - mesh.centroid).sum() < 0:
        mesh.invert()
    return Model(mesh)


def _scale(longest: float, units: str | None) -> float:
    if units is None and SURELY_METRES < longest < SURELY_MILLIMETRES:
        raise InputError(f"it is {longest:.3g} long, in units that cannot be told: set `units`")
    units = units or ("m" if longest <= SURELY_METRES else "mm")
    if not SHORTEST <= longest * UNITS[units] <= LONGEST:
        raise InputError(
            f"it is {longest:.3g} {units} long, but a part is {SHORTEST} to {LONGEST:g} m: check `units`"
        )
    return UNITS[units]
