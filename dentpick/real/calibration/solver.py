"""The camera's pose and the sphere's place in the gripper, from sightings of the sphere."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander2d
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import apply, frame_with_z, invert, rigid, unit
from dentpick.real.calibration.spheres import Ball

WARP_DEGREE = 4
USUAL_WARP = 0.0002  # of each term; what the sightings do not settle stays about this small
LEAST_SCATTER = 5e-6


@dataclass(frozen=True, eq=False)
class Sightings:
    tools: Array  # T_world_tool at each
    centers: Array  # in the scan's frame
    warps: Array  # how far each term of a smooth error of range would move each centre: N×3×terms

    @classmethod
    def of(cls, tools: list[Array], balls: list[Ball]) -> Sightings:
        axes = frame_with_z(sum(unit(ball.center - ball.sensor) for ball in balls) + np.zeros(3))
        rays = [unit(ball.points - ball.sensor) for ball in balls]
        field = np.abs(np.concatenate(rays) @ axes).max(axis=0)
        is_smooth = np.add.outer(*[np.arange(WARP_DEGREE + 1)] * 2).ravel() <= WARP_DEGREE
        warps = []
        for ball, ray in zip(balls, rays, strict=True):
            x, y, _ = (ray @ axes / field).T
            terms, normals = (
                legvander2d(x, y, [WARP_DEGREE] * 2)[:, is_smooth],
                unit(ball.points - ball.center),
            )
            warps.append(np.linalg.lstsq(normals, (normals * ray).sum(axis=1, keepdims=True) * terms)[0])
        return cls(np.array(tools), np.array([ball.center for ball in balls]), np.array(warps))

    def __len__(self) -> int:
        return len(self.tools)

    def __getitem__(self, rows: Array) -> Sightings:
        return Sightings(self.tools[rows], self.centers[rows], self.warps[rows])

    def held_at(self, offset: Array) -> Array:
        """Where the arm had the sphere, in the world."""
        return self.tools[:, :3, :3] @ offset + self.tools[:, :3, 3]

    def misses(self, T_world_camera: Array, offset: Array) -> Array:
        """By the pose alone, as picking will use it: the camera's warp counts against it."""
        return np.linalg.norm(apply(T_world_camera, self.centers) - self.held_at(offset), axis=1)


def alignment(source: Array, target: Array) -> Array:
    """The rigid motion that best takes one set of points to another."""
    a, b = source.mean(axis=0), target.mean(axis=0)
    turn = Rotation.align_vectors(target - b, source - a)[0].as_matrix()
    return rigid(turn, b - turn @ a)


def solve(sightings: Sightings, warped: bool = True) -> tuple[Array, Array]:
    """`T_world_camera` and the sphere's offset.

    A warp of half a millimetre would tilt a plain fit and so displace the camera by twice that. It moves
    points along their rays, which no rigid motion does, so it is fitted as well, and then discarded.
    """
    T_camera_world, offset = alignment(sightings.tools[:, :3, 3], sightings.centers), np.zeros(3)
    count, terms = len(sightings), sightings.warps.shape[2] if warped else 0
    scatter = USUAL_WARP
    for _ in range(8):
        expected = apply(T_camera_world, sightings.held_at(offset))
        effects = [
            np.cross(np.eye(3), expected[:, None]).mT,
            np.tile(np.eye(3), (count, 1, 1)),
            T_camera_world[:3, :3] @ sightings.tools[:, :3, :3],
            sightings.warps[..., :terms],
        ]
        design = np.concatenate(effects, axis=2).reshape(3 * count, -1)
        errors = (sightings.centers - expected).ravel()
        prior = np.diag([1e-9] * 9 + [(scatter / USUAL_WARP) ** 2] * terms)
        estimator = np.linalg.solve(design.T @ design + prior, design.T)
        step = estimator @ errors
        freedom = max(3 * count - np.trace(estimator @ design), 1)
        scatter = max(np.linalg.norm(errors - design @ step) / np.sqrt(freedom), LEAST_SCATTER)
        T_camera_world = rigid(Rotation.from_rotvec(step[:3]).as_matrix(), step[3:6]) @ T_camera_world
        offset = offset + step[6:9]
    return invert(T_camera_world), offset


def held_out_misses(sightings: Sightings) -> Array:
    """Each sighting's miss by a solution from all the others."""
    return np.array(
        [sightings.misses(*solve(sightings[~one]))[one][0] for one in np.eye(len(sightings), dtype=bool)]
    )
