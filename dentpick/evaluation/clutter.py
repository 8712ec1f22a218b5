"""Arrangements in which parts touch, lie on their sides and stand on one another."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX, CONE
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import X, Y, Z, rigid, rotation, unit
from dentpick.evaluation.scenes import GAP, WORK_AREA, in_view
from dentpick.sim.stage import Stage

LYING, STACKED, FACE_TO_FACE = 0.4, 0.3, 0.5  # chances; a part that is not stacked touches another
FOOTHOLD = 0.008  # a stacked part's weight bears at least this far inside the top under it
HIGHEST_TOP = 0.09  # on which another part is stood
LEAST_IN_SIGHT = 0.25  # of each part's outline
SAMPLE, PLAY = 0.0015, 0.00005
RUN_UP = 0.25


class Placed(NamedTuple):
    """As the physics has it: only a cone's edges are rounded."""

    solid: Solid
    skin: Array
    normals: Array

    @classmethod
    def of(cls, solid: Solid) -> Placed:
        solid = solid if solid.form == CONE else replace(solid, edge_radius=0.0)
        return cls(solid, *solid.surface(SAMPLE))

    @property
    def lowest(self) -> float:
        return float(self.skin[:, 2].min())

    def shifted(self, by: Array) -> Placed:
        return Placed(self.solid.moved(rigid(position=by)), self.skin + by, self.normals)


def heap(
    solids: list[Solid], fixtures: list[Solid], stage: Stage, rng: np.random.Generator
) -> list[Solid] | None:
    """One heap, in which every part touches another."""
    placed: list[Placed] = []
    for solid in solids:
        for _ in range(20):
            new = _add(_resting(solid, rng), placed, rng)
            if (
                new
                and in_view(new.skin, stage)
                and (np.abs(new.solid.center[:2]) < WORK_AREA).all()
                and all(fixture.distance(new.skin).min() > GAP for fixture in fixtures)
                and _all_show([*placed, new], stage.T_world_camera[:3, 3])
            ):
                placed.append(new)
                break
        else:
            return None
    return [solid.at(each.solid.pose) for solid, each in zip(solids, placed, strict=True)]


def _resting(solid: Solid, rng: np.random.Generator) -> Solid:
    """On the table at the origin, upright or on its side. A mesh comes in a stable pose, and keeps it."""
    tip = np.eye(3)
    if rng.random() < LYING and not isinstance(solid, MeshSolid):
        taper = math.atan2(solid.size[0] / 2, solid.size[2]) if solid.form == CONE else 0.0
        tip = rotation((X, Y)[rng.integers(2)], math.pi / 2 + taper)
    return solid.at(rigid(tip, -Placed.of(solid.at(rigid(tip))).lowest * Z))


def _add(solid: Solid, placed: list[Placed], rng: np.random.Generator) -> Placed | None:
    heading, bearing = rng.uniform(0, math.tau, 2)
    if not placed:
        spot = np.append(rng.uniform(-WORK_AREA, WORK_AREA) / 2, 0)
        return Placed.of(solid.moved(rigid(rotation(Z, heading), spot)))
    host = placed[rng.integers(len(placed))].solid
    if rng.random() < STACKED:
        return _stack(Placed.of(solid.moved(rigid(rotation(Z, heading)))), host, placed, rng)
    if host.form == BOX and rng.random() < FACE_TO_FACE:
        side = next(axis for axis in host.pose[:3, :3].T if abs(axis[2]) < 0.5)
        heading, bearing = math.atan2(side[1], side[0]) + rng.integers(4, size=2) * math.pi / 2
    outward = rotation(Z, bearing) @ X
    aim = (host.center + rng.uniform(-0.3, 0.3) * host.size.min() * np.cross(Z, outward)) * (1, 1, 0)
    return _slide(
        Placed.of(solid.moved(rigid(rotation(Z, heading), aim + RUN_UP * outward))), -outward, placed
    )


def _stack(new: Placed, host: Solid, placed: list[Placed], rng: np.random.Generator) -> Placed | None:
    top = host.extreme(Z)
    spot = np.append(host.center[:2] + rng.uniform(-0.2, 0.2, 2) * host.size.min(), top)
    foothold = spot + FOOTHOLD * np.array([X, Y, -X, -Y])
    if top > HIGHEST_TOP or np.abs(host.distance(foothold)).max() > PLAY:
        return None
    landed = _slide(new.shifted(spot - new.solid.centroid * (1, 1, 0) + RUN_UP * Z), -Z, placed)
    return landed if landed and landed.lowest < top + 2 * PLAY else None


def _slide(new: Placed, direction: Array, placed: list[Placed]) -> Placed | None:
    """Until it touches."""
    run = min(
        _run(a, way, b.solid)
        for old in placed
        for a, way, b in ((new, direction, old), (old, -direction, new))
    )
    return new.shifted((run - PLAY) * direction) if 0 < run < math.inf else None


def _run(mover: Placed, direction: Array, obstacle: Solid) -> float:
    return float(obstacle.trace(mover.skin, np.broadcast_to(direction, mover.skin.shape), 2 * RUN_UP).min())


def _all_show(placed: list[Placed], eye: Array) -> bool:
    for part in placed:
        points, normals = part.skin[::7], part.normals[::7]
        rays = unit(eye - points)
        facing = np.maximum((rays * normals).sum(axis=1), 0)
        hidden = np.zeros(len(points), bool)
        for other in placed:
            hidden |= other is not part and np.isfinite(other.solid.trace(points, rays, 1.0))
        if facing @ ~hidden < LEAST_IN_SIGHT * facing.sum():
            return False
    return True
