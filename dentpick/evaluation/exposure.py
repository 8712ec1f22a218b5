"""How much of each part the cameras have truly seen, whatever the robot believes."""

import math

import numpy as np
from scipy.ndimage import maximum_filter

from dentpick.cell.arrays import Array
from dentpick.cell.scan import Scan
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply, invert, unit
from dentpick.objects.mesh import Mesh, solid_body
from dentpick.sim.camera import SimCamera
from dentpick.sim.gripper import SimGripper
from dentpick.sim.raster import Frame
from dentpick.sim.stage import Stage
from dentpick.sim.world import World

SAMPLES = 3000
STEEPEST = math.cos(math.radians(70))
BEHIND = 0.003  # how far a pixel's middle can lie before a point that it shows


class Exposure:
    """A point counts once a scan has a return from it, at under 70° from head on.

    While a part is held, only that part is being inspected. While `is_paused`, none is.
    """

    def __init__(self, world: World, gripper: SimGripper, cameras: list[SimCamera]) -> None:
        self._world, self._gripper, self.is_paused = world, gripper, False
        self._samples = [_samples(workpiece.solid) for workpiece in world.workpieces]
        self._unseen = [np.arange(SAMPLES) for _ in self._samples]
        for camera in cameras:
            camera.watchers.append(self._watch)

    def seen(self, index: int) -> float:
        return 1 - len(self._unseen[index]) / SAMPLES

    def _watch(self, stage: Stage, frame: Frame, scan: Scan) -> None:
        if self.is_paused:
            return
        held, returned = self._gripper.held_part(), _returns(frame, scan)
        for index in range(len(self._samples)) if held is None else [held]:
            T_camera_part = invert(stage.T_world_camera) @ self._world.solid(index).pose
            unseen, (points, normals) = self._unseen[index], self._samples[index]
            points, normals = apply(T_camera_part, points[unseen]), normals[unseen] @ T_camera_part[:3, :3].T
            pixels = frame.intrinsics.project(points).round().astype(int)
            shown = -(unit(points) * normals).sum(axis=1) > STEEPEST
            shown &= ((pixels >= 0) & (pixels < frame.depth.shape[::-1])).all(axis=1)
            at = tuple(pixels[shown].T[::-1])
            is_own = (frame.instances[at] == index + 1) & (frame.depth[at] > points[shown, 2] - BEHIND)
            shown[shown] = is_own & returned[at]
            self._unseen[index] = unseen[~shown]


def _returns(frame: Frame, scan: Scan) -> Array:
    """The pixels that gave a point. Each point of a swept cloud stands for the pixels around it."""
    if scan.grid:
        return np.isfinite(scan.points[:, 2]).reshape(scan.grid)
    returned = np.zeros(frame.depth.shape, bool)
    returned[tuple(frame.intrinsics.project(scan.points).round().astype(int).T[::-1])] = True
    return np.asarray(
        maximum_filter(returned, 2 * math.ceil(math.sqrt(returned.size / len(scan.points)) / 2) + 1)
    )


def _samples(solid: Solid) -> tuple[Array, Array]:
    """Points and normals on the sound surface, uniform by area."""
    mesh, rng = Mesh.of(solid_body(solid.at(np.eye(4)))), np.random.default_rng(0)
    corners = mesh.vertices[mesh.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    faces = rng.choice(len(areas), SAMPLES, p=areas / areas.sum())
    return (rng.dirichlet(np.ones(3), SAMPLES)[..., None] * corners[faces]).sum(axis=1), unit(normals[faces])
