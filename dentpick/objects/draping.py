"""Dents and scratches on a mesh, whose faces have no formula."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.objects.defects import HEADROOM, MM, RIM_REACH, Defect, DefectSize, draw_style
from dentpick.objects.sites import Site

STEEPEST = math.cos(math.radians(50))  # of the surface under a defect, against its middle
DEEPEST = 0.7  # of the wall's thickness
TRIES, SHRINKING = 150, 0.8


@dataclass(frozen=True, eq=False)
class DrapedSite(Site):
    """Its flat chart is pressed along the normal onto a curved surface."""

    solid: MeshSolid

    def wrap(self, chart: Array) -> Array:
        level = super().wrap(chart * (1, 1, 0))
        return level + (chart[:, 2] + self.relief(level)[0])[:, None] * self.normal

    def relief(self, level: Array) -> tuple[Array, Array]:
        """The surface's height over points of the tangent plane, and its normal. Past its edge, zeros."""
        lift = HEADROOM + np.linalg.norm(level - self.point, axis=1) / 2
        down = np.broadcast_to(-self.normal, level.shape)
        runs, normals = self.solid.hits(level + lift[:, None] * self.normal, down, 1.0)
        found = runs < 2 * lift
        return np.where(found, lift - runs, 0), normals * found[:, None]


def draw_draped_defect(solid: MeshSolid, size: DefectSize, rng: np.random.Generator) -> Defect:
    """A defect anywhere on the mesh: of that size, or smaller if no face or wall has room for it."""
    solid, style = solid.at(np.eye(4)), draw_style(size, rng)
    points, normals = solid.surface(solid.size.max() / 60)
    walls = solid.trace(points[::20] - 1e-6 * normals[::20], -normals[::20], 1.0)
    depth = min(size.depth, 0.99 * DEEPEST * float(np.median(walls)))
    for scale in SHRINKING ** np.arange(8):
        for i in rng.integers(len(points), size=TRIES):
            site = Site(points[i], normals[i], False, rng.uniform(0, math.tau))
            length, width = size.length * scale, size.width * (scale if size.kind == "dent" else 1)
            defect = _fitted(Defect(size.kind, site, length, width, depth * scale, *style), solid)
            if defect:
                return defect
    raise InputError(f"a {size.kind} fits on no face of this part")


def _fitted(defect: Defect, solid: MeshSolid) -> Defect | None:
    site = defect.site
    if np.abs(solid.distance(defect.footprint(MM, defect.on_face))).max() > 1e-6:
        draped = DrapedSite(site.point, site.normal, False, site.heading, solid)
        _, normals = draped.relief(defect.footprint(MM / 2, RIM_REACH if defect.rim_height else 1.1))
        if (normals @ site.normal).min() < STEEPEST:
            return None
        defect = replace(defect, site=draped)
        if np.diff(np.sort((defect.footprint(MM / 2) - site.point) @ site.normal)).max() > MM / 2:
            return None  # it crosses a step
    lid = defect.footprint(MM, 1.1) + HEADROOM * site.normal
    floor = defect.footprint(MM, 0.5) - defect.depth / DEEPEST * site.normal
    return defect if solid.distance(lid).min() > 0 > solid.distance(floor).max() else None
