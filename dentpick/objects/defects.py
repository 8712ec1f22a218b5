"""Dents and scratches, as bodies to cut from a part and rims to add to it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from manifold3d import CrossSection, Manifold

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.solid import Solid
from dentpick.cell.task import DefectKind
from dentpick.cell.variation import DefectRanges
from dentpick.objects.sites import Site, draw_site

MM = 1e-3
USUAL_RANGES = DefectRanges()
SHARPEST_BEND = 1 / (20 * MM)
RIM_REACH = 1.3  # in dent radii
HEADROOM = 2 * MM  # a cutter's lid clears the surface by this much

# Share of the full depth at each share of the way from the middle to the border.
PROFILES: dict[str, Callable[[Array], Array]] = {
    "round": lambda r: 1 - r**2,
    "pointed": lambda r: 1 - r,
    "flat": lambda r: np.minimum(1, (1 - r) / 0.25),
    "soft": lambda r: np.cos(r * math.pi / 2) ** 2,
}


@dataclass(frozen=True, eq=False)
class Defect:
    """Ground truth, in the part's frame. A dent is as long as it is wide."""

    kind: DefectKind
    site: Site
    length: float
    width: float
    depth: float
    profile: str = "round"
    rim_height: float = 0.0
    bend: float = 0.0  # a scratch's curvature, per metre

    @property
    def center(self) -> Array:
        return self.site.point

    @property
    def on_face(self) -> float:
        """The share of its length that must lie on one face. A dent with no rim may bite into an edge."""
        return RIM_REACH if self.rim_height else 0.6 if self.kind == "dent" else 1.0

    def footprint(self, spacing: float = 0.4 * MM, scale: float = 1.0) -> Array:
        """Points that cover the damaged area, where the sound surface was."""
        return self._place(_chart_grid(self.kind, self.length, self.width, spacing) * scale)

    def cutter(self) -> Manifold:
        if self.kind == "dent":
            r = np.linspace(0, 1, 9)
            return self._revolve(
                [*zip(r, -self.depth * PROFILES[self.profile](r), strict=True), (1, HEADROOM), (0, HEADROOM)]
            )
        across = np.linspace(-1, 1, 5)
        section = [*zip(across, -PROFILES[self.profile](np.abs(across)), strict=True), (1, 1), (-1, 1)]
        rod = Manifold.extrude(CrossSection([section]), 1.0, math.ceil(self.length / (1.5 * MM)) - 1)

        def shape(vertices: Array) -> Array:
            side, height, run = vertices.T
            run_out = np.where(np.abs(run - 0.5) > 0.499, 0.1, 1.0)  # the tool lifts off at each end
            height = height * np.where(height > 0, HEADROOM, self.depth * run_out)
            return self._place(np.column_stack([(run - 0.5) * self.length, side * self.width / 2, height]))

        return rod.warp_batch(shape).as_original()

    def rim(self) -> Manifold:
        """The metal that a dent pushed up around itself."""
        sunk, crest = -0.5 * MM, self.rim_height
        return self._revolve(
            [(0.9, sunk), (RIM_REACH, sunk), (RIM_REACH, -0.05 * MM), (1.1, crest), (0.9, 0.6 * crest)]
        )

    def _revolve(self, section: list[tuple[float, float]]) -> Manifold:
        """Revolve (share of the radius, height) corners about the dent's axis."""
        body = Manifold.revolve(CrossSection([np.array(section) * (1, 1 / MM)]), 24)
        return body.warp_batch(lambda v: self._place(v * (self.width / 2, self.width / 2, MM))).as_original()

    def _place(self, chart: Array) -> Array:
        if self.bend:
            angle, radius = chart[:, 0] * self.bend, 1 / self.bend - chart[:, 1]
            chart = np.column_stack(
                [radius * np.sin(angle), 1 / self.bend - radius * np.cos(angle), chart[:, 2]]
            )
        return self.site.wrap(chart)


@lru_cache(maxsize=16)  # one defect is tried at many sites
def _chart_grid(kind: DefectKind, length: float, width: float, spacing: float) -> Array:
    counts = np.array([math.ceil(length / spacing), math.ceil(width / spacing), 1])
    grid = np.indices((counts[1] + 1, counts[0] + 1, 1)).reshape(3, -1)[[1, 0, 2]].T / counts - 0.5
    if kind == "dent":
        grid = grid[np.hypot(grid[:, 0], grid[:, 1]) <= 0.5]
    return grid * (length, width, 0)


@dataclass(frozen=True)
class DefectSize:
    kind: DefectKind
    length: float
    width: float
    depth: float


def draw_size(kind: DefectKind, rng: np.random.Generator, ranges: DefectRanges = USUAL_RANGES) -> DefectSize:
    if kind == "dent":
        width = rng.uniform(*ranges.dent_width)
        return DefectSize(kind, width, width, rng.uniform(*ranges.dent_depth))
    spans = ranges.scratch_length, ranges.scratch_width, ranges.scratch_depth
    return DefectSize(kind, *(rng.uniform(*span) for span in spans))


def draw_style(size: DefectSize, rng: np.random.Generator) -> tuple[str, float, float]:
    """A profile, a rim's height and a bend."""
    is_dent = size.kind == "dent"
    profile = str(rng.choice(list(PROFILES) if is_dent else ["round", "pointed"]))
    rim_height = 0.1 * size.depth if is_dent and rng.random() < 0.3 else 0.0
    bend = rng.uniform(-1, 1) * SHARPEST_BEND if not is_dent and rng.random() < 0.5 else 0.0
    return profile, rim_height, bend


def draw_defect(solid: Solid, size: DefectSize, rng: np.random.Generator) -> Defect:
    """A defect of that size anywhere on the part."""
    solid, style = solid.at(np.eye(4)), draw_style(size, rng)
    for _ in range(2000):
        site = draw_site(solid, rng)
        defect = Defect(size.kind, site, size.length, size.width, size.depth, *style)
        if np.abs(solid.distance(defect.footprint(1.5 * MM, defect.on_face))).max() > 1e-6:
            continue
        # Near a cone's apex a cutter would cross the axis and fold over itself.
        if not site.curved or np.hypot(*defect.footprint(1.5 * MM, RIM_REACH).T[:2]).min() > size.depth + MM:
            return defect
    raise InputError(f"a {size.length / MM:.0f} mm {size.kind} fits on no face of this part")
