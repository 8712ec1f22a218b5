"""The arm's way to a grasp and on to a place, checked for collisions from end to end."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.places import Place
from dentpick.cell.shapes import gripper_solids, link_solids
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, invert, rigid, rotation, turn_between, unit
from dentpick.perception.parts import Part
from dentpick.perception.separation.primitives import is_leaning
from dentpick.policies.grasps import Grasp, opening_for
from dentpick.policies.obstacles import LEAST_CLEARANCE, SPACING, height_above_table
from dentpick.policies.workspace import PEDESTAL, Workspace

HOVER_GAP = 0.04  # from the fingertips to the top of the target, so that the camera can see under them
CARRY_GAP = 0.025
DETOURS = (0.0, 0.1, 0.2)  # extra height to try when the direct way is blocked
LEAST_DESCENT = 0.3  # sine of the flattest approach
RELEASE_GAP = 0.001
SLANTS = np.radians([10, 30, 50])  # of a lift that draws a part away from its neighbours
COMPASS = rotation(Z, np.linspace(0, math.tau, 24, endpoint=False))[:, :, 0]
LEAST_PARTING = 0.25
BRUSH = 0.0005  # how much nearer than at first a lifted part may seem to come to them
WIDEST_SWEEP = 1.2  # of a joint on a straight move; past a quarter turn the wrist may flip on the way back
LEAST_WRIST_BEND = math.radians(3)  # a straight wrist is singular
ROUTES_TRIED = 25  # for each part
HALF_TURN = rigid(rotation(Z, math.pi))


@dataclass(frozen=True, eq=False)
class Delivery:
    carry: Array  # joints above the place
    above: Array  # the same, as a tool pose
    release: Array
    homeward: list[Array]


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
        self._kinematics = kinematics = kinematics_of(workspace.cell)
        self._start = kinematics.home if start is None else start
        # The gripper is symmetric: take the way round that turns the wrist less.
        if grasp.pose[:3, 0] @ kinematics.forward(self._start)[:3, 0] < 0:
            grasp = replace(grasp, pose=grasp.pose @ HALF_TURN)
        self._grasp = grasp
        gripper = workspace.cell.gripper
        self._links = link_solids(workspace.cell.arm)
        self._gripper = gripper_solids(gripper, float(opening_for(grasp.width, gripper, grasp.jaw_room)))
        self._held = part.solid.moved(invert(grasp.pose))

    def plan(self, where: str | Place | None) -> Route | None:
        """None if any stretch is blocked or out of reach. With no place, the route ends holding the part."""
        place = self._workspace.cell.places.get(where) if isinstance(where, str) else where
        if (where and not place) or self._grasp.pose[2, 2] > -LEAST_DESCENT:
            return None
        pose, gripper = self._grasp.pose, self._workspace.cell.gripper
        rise = self._part.solid.extreme(Z) + HOVER_GAP + gripper.pad_length / 2 - pose[2, 3]
        hover = pose @ rigid(position=Z * rise / pose[2, 2])
        approach = self._travel(self._start, hover)
        at_grasp = self._line(approach[-1], pose) if approach else None
        if approach is None or at_grasp is None:
            return None
        for lift in self._lifts():
            lifted = self._line(at_grasp, lift, holding=True)
            delivery = self._deliver(lifted, lift, place) if place and lifted is not None else None
            if delivery or (lifted is not None and place is None):
                return Route(self._part, self._grasp, approach, hover, lift, place, delivery)
        return None

    def _lifts(self) -> Iterator[Array]:
        workspace = self._workspace
        tops = [part.solid.extreme(Z) for part in workspace.parts if part.id != self._part.id]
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

    def _deliver(self, lifted: Array, lift: Array, place: Place) -> Delivery | None:
        """The part turns with the arm's base on the way, which spares the wrist."""
        center, base = self._part.center * (1, 1, 0), self._kinematics.T_world_base[:3, 3]
        goal = np.array([*place.center, 0.0])
        swing = math.atan2(*(goal - base)[1::-1]) - math.atan2(*(center - base)[1::-1])
        solid = self._part.solid
        # A part that leaned on another is laid flat.
        turn = rotation(Z, swing) @ (turn_between(solid.underside(), -Z) if is_leaning(solid) else np.eye(3))
        transfer = rigid(turn, goal) @ rigid(position=-solid.center)
        transfer[2, 3] += solid.moved(transfer).extreme(-Z) + RELEASE_GAP
        release = transfer @ self._grasp.pose
        rise = lift[2, 3] - self._grasp.pose[2, 3] - solid.extreme(-Z) - RELEASE_GAP
        above = rigid(position=rise * Z) @ release
        carry = self._kinematics.inverse(above[None], lifted)[0]
        if (
            not self._swing_is_clear(lifted, carry, holding=True)
            or self._line(carry, release, holding=True) is None
        ):
            return None
        outward = self._travel(self._kinematics.home, above, carry, gone=True)
        return Delivery(carry, above, release, [*outward[-2::-1], self._kinematics.home]) if outward else None

    def _travel(
        self, start: Array, goal: Array, near: Array | None = None, gone: bool = False
    ) -> list[Array] | None:
        """Joint targets that take the empty gripper to a pose, by way of a point above it if need be."""
        poses = np.array([rigid(position=extra * Z) @ goal for extra in DETOURS])
        end, *vias = self._kinematics.inverse(poses, start if near is None else near)
        for targets in [end], *([via, end] for via in vias):
            if all(
                self._swing_is_clear(a, b, gone=gone)
                for a, b in zip([start, *targets], targets, strict=False)
            ):
                return targets
        return None

    def _swing_is_clear(self, start: Array, end: Array, holding: bool = False, gone: bool = False) -> bool:
        if np.isnan(start).any() or np.isnan(end).any():
            return False
        levers = np.array([0.9, 0.9, 0.6, 0.25, 0.25, 0.07])  # roughly how far each joint swings the tool
        samples = math.ceil(np.linalg.norm((end - start) * levers) / SPACING) + 2
        return self._is_clear(np.linspace(start, end, samples), holding, touching=holding or gone)

    def _line(self, start: Array, goal: Array, holding: bool = False) -> Array | None:
        """The joints at the end of a straight move to or from the target, if it is clear."""
        length = np.linalg.norm(goal[:3, 3] - self._kinematics.forward(start)[:3, 3])
        joints = self._kinematics.line(start, goal, np.linspace(0, 1, math.ceil(length / SPACING) + 2))
        if joints is None or np.abs(joints - start).max() > WIDEST_SWEEP:
            return None
        if (joints[:, 4] * np.sign(start[4])).min() < LEAST_WRIST_BEND:
            return None
        return joints[-1] if self._is_clear(joints, holding, touching=True) else None

    def _is_clear(self, joints: Array, holding: bool, touching: bool) -> bool:
        """`touching` lets the fingers near the target; `holding` carries it along."""
        frames, obstacles, target = self._kinematics.frames(joints), self._workspace.obstacles, self._part.id
        palm, *fingers = self._gripper
        movers: list[tuple[list[Solid], int, int | None]] = [
            ([self._links[i]], i, PEDESTAL) for i in range(2, 7)
        ]
        movers += [([palm], 7, target if holding else None), (fingers, 7, target if touching else None)]
        for solids, frame, ignore in movers:
            clearance = obstacles.clearance(solids, frames[:, frame], ignore)
            if min(clearance.min(), height_above_table(solids, frames[:, frame]).min()) < LEAST_CLEARANCE:
                return False
        if not holding:
            return True
        lowest = height_above_table([self._held], frames[:, 7]).min()
        if lowest < -0.001 - max(self._part.solid.extreme(-Z), 0):
            return False
        clearance = obstacles.clearance([self._held], frames[:, 7], target)
        if clearance.min() >= LEAST_CLEARANCE:
            return True
        # At lift-off it may touch its neighbours, but must draw away from them and stay clear.
        best_yet = np.minimum(np.maximum.accumulate(clearance), LEAST_CLEARANCE)
        return bool((clearance > best_yet - BRUSH).all() and clearance[-1] >= LEAST_CLEARANCE)
