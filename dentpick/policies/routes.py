"""The arm's way to a grasp and on to a place, checked for collisions from end to end."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.places import Place
from dentpick.cell.transforms import Z, rigid, rotation, unit
from dentpick.perception.parts import Part
from dentpick.policies.delivery import Delivery, delivery_to
from dentpick.policies.grasps import Grasp
from dentpick.policies.motion import DETOURS, Motion
from dentpick.policies.obstacles import LEAST_CLEARANCE, SPACING
from dentpick.policies.workspace import Workspace

HOVER_GAP = 0.04  # from the fingertips to the top of the target, so that the camera can see under them
CARRY_GAP = 0.025
LEAST_DESCENT = 0.3  # sine of the flattest approach
SLANTS = np.radians([10, 30, 50])  # of a lift that draws a part away from its neighbours
COMPASS = rotation(Z, np.linspace(0, math.tau, 24, endpoint=False))[:, :, 0]
LEAST_PARTING = 0.25
ROUTES_TRIED = 25  # for each part
HALF_TURN = rigid(rotation(Z, math.pi))


@dataclass(frozen=True, eq=False)
class Route:
    """Lists and `carry` are joint targets. The rest are tool poses, reached in a straight line."""

    part: Part
    grasp: Grasp
    approach: list[Array]  # from home to `hover`
    hover: Array
    lift: Array
    place: Place | None
    delivery: Delivery | None

    def retreat(self, home: Array) -> list[Array]:
        """From `hover`, back the way it came."""
        return [*self.approach[-2::-1], home]


def first_route(
    candidates: Iterable[tuple[Part, list[Grasp]]], place: str | Place | None, workspace: Workspace
) -> Route | None:
    """The route to the best grasp that has one."""
    planners = (
        RoutePlanner(workspace, part, grasp) for part, grasps in candidates for grasp in grasps[:ROUTES_TRIED]
    )
    return next(filter(None, (planner.plan(place) for planner in planners)), None)


class RoutePlanner:
    """Plans for one grasp on one part, from `start` or else from home."""

    def __init__(self, workspace: Workspace, part: Part, grasp: Grasp, start: Array | None = None) -> None:
        self._workspace, self._part = workspace, part
        kinematics = kinematics_of(workspace.cell)
        self._start = kinematics.home if start is None else start
        # The gripper is symmetric: take the way round that turns the wrist less.
        if grasp.pose[:3, 0] @ kinematics.forward(self._start)[:3, 0] < 0:
            grasp = replace(grasp, pose=grasp.pose @ HALF_TURN)
        self._grasp = grasp
        self._motion = Motion(workspace, part, grasp)

    def plan(self, where: str | Place | None) -> Route | None:
        """None if any stretch is blocked or out of reach. With no place, the route ends holding the part."""
        place = self._workspace.cell.places.get(where) if isinstance(where, str) else where
        if (where and not place) or self._grasp.pose[2, 2] > -LEAST_DESCENT:
            return None
        pose, gripper = self._grasp.pose, self._workspace.cell.gripper
        rise = self._part.solid.extreme(Z) + HOVER_GAP + gripper.pad_length / 2 - pose[2, 3]
        hover = pose @ rigid(position=Z * rise / pose[2, 2])
        approach = self._motion.travel(self._start, hover)
        at_grasp = self._motion.line(approach[-1], pose) if approach else None
        if approach is None or at_grasp is None:
            return None
        for lift in self._lifts():
            lifted = self._motion.line(at_grasp, lift, holding=True)
            if lifted is None:
                continue
            delivery = delivery_to(place, [np.array(place.center)], self._motion, [lifted]) if place else None
            if delivery or place is None:
                return Route(self._part, self._grasp, approach, hover, lift, place, delivery)
        return None

    def _lifts(self) -> Iterator[Array]:
        workspace = self._workspace
        others = [part.solid for part in workspace.parts if part.id != self._part.id]
        tops = [solid.extreme(Z) for solid in (*others, *workspace.stowed)]
        tallest = max([*tops, *(place.wall_height for place in workspace.cell.places.values())])
        rise = max(tallest + CARRY_GAP + self._part.solid.extreme(-Z), HOVER_GAP)
        away = self._away_from_neighbours()
        if away is None and not self._grasp.may_rub:
            return
        away = np.zeros(3) if away is None else away
        slants = np.tan(SLANTS) if away.any() else [0.0]
        for extra in DETOURS:
            for slant in slants:
                yield rigid(position=rise * slant * away + (rise + extra) * Z) @ self._grasp.pose

    def _away_from_neighbours(self) -> Array | None:
        """The level way out from the parts that it touches; None if it is wedged between them."""
        ways = []
        for other in self._workspace.parts:
            if other.id != self._part.id:
                gaps, normals = self._part.solid.distance_and_normal(self._workspace.surfaces[other.id])
                beside = (gaps < LEAST_CLEARANCE + SPACING / 2) & (normals[:, 2] > -0.9)
                if beside.any() and other.solid.extreme(Z) > LEAST_CLEARANCE - self._part.solid.extreme(-Z):
                    ways.append(-unit(normals[beside].mean(axis=0) * (1, 1, 0) + 1e-9))
        if not ways:
            return np.zeros(3)
        leaving = (COMPASS @ np.transpose(ways)).min(axis=1)
        return np.asarray(COMPASS[leaving.argmax()]) if leaving.max() > LEAST_PARTING else None
