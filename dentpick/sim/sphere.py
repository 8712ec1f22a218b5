"""A calibration sphere, and the operator who hands it to the gripper and takes it back."""

from functools import cached_property

import numpy as np
from manifold3d import Manifold
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.distance import CYLINDER
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import rigid
from dentpick.objects.mesh import Mesh
from dentpick.objects.workpiece import Workpiece
from dentpick.sim.bullet import Bullet, pybullet

SEGMENTS = 160  # facets then stray under 0.01 mm from a 25 mm radius
HAND_FORCE = 5.0  # bears the sphere, and gives way to the fingers
LOOSE = 0.001
LIGHTEST = 0.09  # kg; the solver lets a lighter body rattle between the fingers
ASIDE = (1.1, -0.7)  # a corner of the table


class Sphere(Workpiece):
    @classmethod
    def at(cls, center: Array, diameter: float) -> Sphere:
        return cls("sphere", Solid(CYLINDER, np.full(3, diameter), diameter / 2, rigid(position=center)))

    @cached_property
    def mesh(self) -> Mesh:
        return Mesh.of(Manifold.sphere(self.solid.edge_radius, SEGMENTS))


class Operator:
    """Holds the sphere still until both fingers press on it, and lays it aside once they let go.

    In between it is pinned to the hand. Bullet lets a one-point contact creep by over a millimetre in a
    calibration, under a twentieth of the load that its friction bears.
    """

    def __init__(self, bullet: Bullet, robot: int, hand: int, sphere: Sphere, density: float) -> None:
        self._bullet, self._robot, self._hand, self._radius = bullet, robot, hand, sphere.solid.edge_radius
        shape = bullet.createCollisionShape(pybullet.GEOM_SPHERE, radius=self._radius)
        mass = max(density * 4 / 3 * np.pi * self._radius**3, LIGHTEST)
        self.body = int(bullet.createMultiBody(mass, shape, -1, sphere.solid.center.tolist()))
        self._force, self._stage = HAND_FORCE + 9.81 * mass, "offered"
        self._pin(-1, -1, sphere.solid.center)

    def watch(self) -> None:
        bullet = self._bullet
        gaps = [point[8] for point in bullet.getClosestPoints(self._robot, self.body, LOOSE)]
        if self._stage == "offered" and sum(gap < 1e-5 for gap in gaps) > 1:
            bullet.removeConstraint(self._constraint)
            state = bullet.getLinkState(self._robot, self._hand, computeForwardKinematics=True)
            offset = bullet.pose(self.body)[:3, 3] - state[0]
            self._pin(self._robot, self._hand, Rotation.from_quat(state[1]).inv().apply(offset))
            self._stage = "gripped"
        elif self._stage == "gripped" and not gaps:
            bullet.removeConstraint(self._constraint)
            bullet.resetBasePositionAndOrientation(self.body, (*ASIDE, self._radius), (0, 0, 0, 1))
            self._stage = "aside"

    def _pin(self, body: int, link: int, point: Array) -> None:
        self._constraint = self._bullet.createConstraint(
            self.body, -1, body, link, pybullet.JOINT_POINT2POINT, (0, 0, 0), (0, 0, 0), point.tolist()
        )
        self._bullet.changeConstraint(self._constraint, maxForce=self._force)
