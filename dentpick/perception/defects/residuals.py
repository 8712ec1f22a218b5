"""How far each point lies below the fitted surface, and how much that says for a defect there."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dentpick.cell.arrays import Array, kernel, summing
from dentpick.cell.transforms import apply, invert
from dentpick.perception.algebra import gaps_between, least_squares
from dentpick.perception.defects.false_returns import false_returns
from dentpick.perception.defects.incidence import BLIND, GRAZING, STEEP, noise_by_incidence
from dentpick.perception.defects.rays import Rays
from dentpick.perception.defects.surfaces import Surface
from dentpick.perception.robust import median, some, spread
from dentpick.perception.view import Buckets, bucket, flatten, flood, local_mean, point_pitch

FORM_ERROR = 0.00015  # slow departures from the ideal shape, up to this, are no defect
FORM_CELL = 0.004
OUT_OF_SQUARE = 0.003  # nor is a face that leans by this, in radians
EDGE_PLAY = 0.0004  # a chamfer or a blurred edge may lie this far inside the fit
WIDEST_GAP = 7.5  # between points, along the surface, in template units
LOUDEST = 6.0  # no point counts for more sigmas than this
LOUDEST_BESIDE_EDGE = 2.5
WALL_SIGMAS = 4.0  # what a return from blind surface counts for
WALL_TILT = 0.15  # the least relief, in pitches, that turns a pixel of it towards the sensor
FOOT_HEIGHT, FOOT_PLAY = 0.005, 0.0006  # the play is how far the table may lie off its plane
FRINGE_HEIGHT = 0.015
LARGEST_WALL = 50e-6  # square metres of the view


@dataclass(frozen=True, eq=False)
class Residuals:
    """One part's points in its own frame, in the order of `buckets`."""

    surface: Surface
    indices: Array  # into the points that were given
    points: Array
    buckets: Buckets
    pitch: float
    rays: Rays
    faces: Array
    depths: Array
    noise: Array
    sigmas: Array  # depth over noise, capped by how far the point can be trusted
    judged: Array  # on an open face, not too steep
    usable: Array  # can give evidence of a defect
    beside_edge: Array
    eye: Array
    walls: Array  # indices of the returns from surface that should give none
    has_false_returns: bool

    @property
    def unit(self) -> float:
        return template_unit(self.pitch)

    @property
    def edge_clearance(self) -> float:
        return _edge_clearance(self.surface, self.pitch)

    @property
    def judged_area(self) -> float:
        return _judged_view(self.points, self.eye, self.rays.facing, self.judged) * self.pitch**2

    @cached_property
    def usual_facing(self) -> float:
        return median(self.rays.facing[self.judged])

    @cached_property
    def usual_noise(self) -> float:
        return median(self.noise[self.judged])

    def around(self, members: Array, radius: float) -> Array:
        """The members, then the other points within a radius of any, as the sensor sees them."""
        return flood(self.buckets, members, radius, np.zeros(len(self.usable), bool))

    def with_walls(self, walls: Array) -> Residuals:
        """With those points taken for a defect's wall, because sound surface there gives no returns."""
        if not len(walls):
            return self
        sigmas, depths, usable = self.sigmas.copy(), self.depths.copy(), self.usable.copy()
        sigmas[walls] = np.minimum(np.maximum(sigmas[walls], 0) + WALL_SIGMAS, LOUDEST)
        depths[walls] = np.maximum(np.abs(depths[walls]), WALL_TILT * self.pitch)
        usable[walls] = True
        return replace(self, depths=depths, sigmas=sigmas, usable=usable, walls=walls)

    def inverted(self) -> Residuals:
        """With bumps in the place of pits. Flying pixels stand proud of every edge, so edges are left out."""
        usable = self.judged & ~self.beside_edge
        sigmas = np.clip(-self.depths / self.noise, -3, LOUDEST) * usable
        return replace(self, depths=-self.depths, sigmas=sigmas, usable=usable)


def template_unit(pitch: float) -> float:
    """What the detector's lengths count in: a millimetre, unless the points are far finer or coarser."""
    return min(max(0.001, pitch / 2), 1.4 * pitch)


def measure_residuals(surface: Surface, points: Array, sensor: Array) -> Residuals | None:
    """None if too little open surface was seen to measure its noise."""
    solid = surface.bounds
    flat = flatten(points, sensor, solid.center)
    pitch = point_pitch(flat)
    buckets, order = bucket(flat, 2 * pitch)
    T_solid_table = invert(solid.pose)
    eye = apply(T_solid_table, sensor)
    points = points.take(order, axis=0)
    local, heights = apply(T_solid_table, points), points[:, 2].copy()
    rays = surface.meet(local, eye, pitch)
    rays = _ignoring_the_underside(rays, local, heights)
    on_face = rays.hit & (rays.to_edge > solid.edge_radius + 0.7 * pitch)
    judged = on_face & (rays.facing > GRAZING)
    if judged.sum() < 40:
        return None
    faces = surface.faces(rays.normals)
    depths = _without_form_error(surface, rays, faces, buckets, on_face & (rays.facing > BLIND), judged)
    noise = noise_by_incidence(depths, rays.facing, judged)
    facing = np.maximum(rays.facing, GRAZING)
    strays = false_returns(buckets, pitch, template_unit(pitch), depths, noise, facing)
    depths[strays] = 0
    sigmas, usable, beside_edge = _weighed(
        rays, depths, noise, on_face, solid.edge_radius, pitch, template_unit(pitch)
    )
    walls = _walls_on_blind_surface(surface, local, heights, rays, eye, pitch)
    walls = walls[noise[walls] < 0.3 * pitch]  # else the fit is too loose to say what is blind
    return Residuals(
        surface, order, local, buckets, pitch, rays, faces,
        depths, noise, sigmas, judged, usable, beside_edge, eye, walls, len(strays) > 0,
    ).with_walls(walls)  # fmt: skip


@kernel
def _weighed(
    rays: Rays, depths: Array, noise: Array, on_face: Array, edge_radius: float, pitch: float, unit: float
) -> tuple[Array, Array, Array]:
    """`Residuals`' sigmas, usable and beside_edge."""
    facing, to_edge, beside_edge = rays.facing, rays.to_edge, rays.on_outline.copy()
    sigmas, usable = np.empty(len(depths)), on_face.copy()
    for i in range(len(depths)):
        # A flying pixel beside an edge can land up to one pitch inside the solid.
        beside_edge[i] |= to_edge[i] < edge_radius + 1.2 * pitch / max(facing[i], 0.4)
        beside_edge[i] |= pitch > WIDEST_GAP * unit * facing[i]  # a coarse sensor sees a steep face as steps
        loudest = LOUDEST_BESIDE_EDGE if beside_edge[i] & (depths[i] < pitch + 2 * noise[i]) else LOUDEST
        beyond_doubt = depths[i] - EDGE_PLAY - 2 * noise[i]
        sigmas[i] = min(max((depths[i] if on_face[i] else max(beyond_doubt, 0.0)) / noise[i], -3.0), loudest)
        usable[i] |= beyond_doubt > 0
    return sigmas, usable, beside_edge


@summing
def _judged_view(points: Array, eye: Array, facing: Array, judged: Array) -> float:
    """In square pitches. Those hold at the part's centre: nearer the sensor, a point stands for less."""
    total = 0.0
    for i in range(len(points)):
        squared = (points[i, 0] - eye[0]) ** 2 + (points[i, 1] - eye[1]) ** 2 + (points[i, 2] - eye[2]) ** 2
        total += squared / facing[i] if judged[i] else 0.0
    return total / (eye[0] ** 2 + eye[1] ** 2 + eye[2] ** 2)


def _edge_clearance(surface: Surface, pitch: float) -> float:
    """Nearer an edge than this, a point may be on its rounding, however steep the face beside it."""
    return surface.bounds.edge_radius + 1.5 * pitch


def _ignoring_the_underside(rays: Rays, points: Array, heights: Array) -> Rays:
    """Near the table a point's depth is its distance to the underside, however deep a dent it lies in."""
    low = np.flatnonzero(rays.hit & (heights < FOOT_HEIGHT) & (rays.depths > heights - FOOT_PLAY))
    if not len(low):
        return rays
    behind = ((rays.entries[low] - points[low]) * rays.normals[low]).sum(axis=1)
    depths = rays.depths.copy()
    depths[low] = np.where(behind > depths[low] + FOOT_PLAY, behind, depths[low])
    return rays._replace(depths=depths)


def _without_form_error(
    surface: Surface, rays: Rays, faces: Array, buckets: Buckets, open_face: Array, judged: Array
) -> Array:
    """The depths, less the slow drift that a sensor's warp or a part's making leaves on each face."""
    depths, bulk = (
        rays.depths.copy(),
        2.5 * spread(rays.depths[some(np.flatnonzero(judged), 500)]) + FORM_ERROR,
    )
    skew = OUT_OF_SQUARE * surface.bounds.size.max()
    # Only a steep face needs levelling: the sensor sees all of it within one window of the local mean.
    # A curved one is steep at its outline, which does not count.
    is_steep = open_face & (rays.facing < STEEP)
    for face in range(3 if np.count_nonzero(is_steep) > 40 else 0):
        is_own = open_face & (faces == face)
        steep = np.count_nonzero(is_own & is_steep)
        if steep <= (40 if face < surface.flat_faces else max(40, 0.9 * np.count_nonzero(is_own))):
            continue
        own = np.flatnonzero(is_own)
        sample = some(own[np.abs(depths[own]) < bulk + skew], 300)
        if len(sample) > 40:
            rows = np.vstack([rays.entries.take(sample, axis=0).T, np.full(len(sample), 0.1), depths[sample]])
            *tilt, level = least_squares(np.ascontiguousarray(rows), len(sample), 1e-8 * len(sample))
            depths[own] -= np.clip(rays.entries.take(own, axis=0) @ tilt + 0.1 * level, -skew, skew)
    cell = max(FORM_CELL, buckets.size)
    drift = local_mean(buckets, faces, depths, open_face & (np.abs(depths) < bulk), cell, 4)
    return depths - np.clip(drift, -FORM_ERROR, FORM_ERROR)


def _walls_on_blind_surface(
    surface: Surface, points: Array, heights: Array, rays: Rays, eye: Array, pitch: float
) -> Array:
    """Where sound surface is too steep to give returns, a few that do come are off a defect's wall."""
    # A rim stands outside the solid, but so does the fringe of flying pixels that rises from the table.
    on_rim = (rays.depths > -0.6 * pitch) & ((heights > FRINGE_HEIGHT) | (rays.hit & ~rays.on_outline))
    blind = (rays.facing < BLIND) & (on_rim | (rays.depths > -0.1 * pitch))
    returns = np.flatnonzero(blind & (rays.own_to_edge > _edge_clearance(surface, pitch)))
    if len(returns) < 2 or len(returns) * pitch**2 > LARGEST_WALL:
        return returns[:0]
    blind_area = surface.steep_area(eye, BLIND)
    if blind_area is None or len(returns) * pitch**2 > max(0.6 * blind_area, 12 * pitch**2):
        return returns[:0]  # this sensor does see steep surface
    # Flying pixels are strewn along their rays; a wall's points keep together.
    gaps = gaps_between(points[returns])
    return returns[(gaps < 4 * pitch).sum(axis=1) > 1]
