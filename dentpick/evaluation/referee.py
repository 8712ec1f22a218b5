"""Watches the physics for collisions and drops, whatever the robot believes."""

import numpy as np

from dentpick.cell.places import Place
from dentpick.cell.transforms import Z
from dentpick.sim.gripper import SimGripper
from dentpick.sim.robot import FINGERS
from dentpick.sim.world import World

NOTICEABLE_FORCE = 0.2
DROP_SPEED = 0.44  # reached in a free fall of 10 mm
LIFTED = 0.01
KNOCKED = 0.005


class Referee:
    def __init__(self, world: World, gripper: SimGripper) -> None:
        self._world, self._gripper = world, gripper
        self.collision = ""  # the first one, in words
        self.dropped = False
        self._handled: set[int] = set()
        world.watchers.append(self._watch)

    @property
    def mishap(self) -> str | None:
        """The graver of the two, if either happened."""
        return "collision" if self.collision else "drop" if self.dropped else None

    def delivered(self, place: Place | None) -> list[int]:
        """The parts that rest in a place or, with no place, that hang in the gripper."""
        world = self._world
        if place is None:
            held = self._gripper.held_part()
            return [held] if held is not None and -world.solid(held).extreme(-Z) > LIFTED else []
        solids = [world.solid(i) for i in range(len(world.parts))]
        return [
            i for i, solid in enumerate(solids) if place.holds(solid.center) and -solid.extreme(-Z) < LIFTED
        ]

    def _watch(self) -> None:
        world, gripped = self._world, set()
        for contact in world.contacts:
            (a, b, link_a, link_b), force = contact[1:5], contact[9]
            if force < NOTICEABLE_FORCE or (world.table in (a, b) and world.robot not in (a, b)):
                continue
            other, link = (b, link_a) if a == world.robot else (a, link_b)
            if world.robot in (a, b) and link in FINGERS and other in world.parts and self._gripper.engaged:
                gripped.add(other)
            elif not self.collision and not self._is_undisturbed_contact(a, b):
                self.collision = f"{self._name(a)} hit {self._name(b)}"
        if len(gripped) > 1 and not self.collision:
            self.collision = "the fingers closed on two parts"
        self._handled |= gripped
        for body in self._handled - gripped:
            self.dropped |= world.bullet.getBaseVelocity(body)[0][2] < -DROP_SPEED

    def _is_undisturbed_contact(self, a: int, b: int) -> bool:
        """Parts that touched from the start may rub, so long as those left lying stay where they were."""
        world = self._world
        if frozenset((a, b)) not in world.touching:
            return False
        lying = [world.parts.index(body) for body in {a, b} - self._handled]
        return all(
            np.linalg.norm(world.solid(i).center - world.workpieces[i].solid.center) < KNOCKED for i in lying
        )

    def _name(self, body: int) -> str:
        world = self._world
        if body in world.parts:
            return f"a {world.workpieces[world.parts.index(body)].shape}"
        return {world.robot: "the robot", world.table: "the table"}.get(body, "a fixture")
