"""One episode under continuous control: its motion, and how it stands by the simulator's truth."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import Z
from dentpick.envs.arguments import Start
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.referee import KNOCKED
from dentpick.sim.camera import EXPOSURE
from dentpick.sim.servo import Servo

LIFT = 0.05  # under a part that counts as picked
AT_REST = 0.02  # metres a second


class Rollout:
    def __init__(self, simulator: Simulator, start: Start, parts: int | None, scanning: bool) -> None:
        self.start, self.world = start, simulator.world
        self.episode = episode = Episode(simulator, start.seed, start.trial, start.instruction, parts)
        self.task, self.named = episode.instruction.task, episode.instruction.satisfying
        self.scan = episode.camera.capture() if scanning else None
        if not scanning:
            self.world.wait(EXPOSURE)  # so that looking changes nothing
        for index in self.named[:1]:
            episode.disturb(index)
        self.servo = Servo(self.world, episode.gripper)
        self.actions: list[Array] = []
        self._locate()

    def step(self, action: Array) -> None:
        self.actions.append(action)
        width = (action[4] + 1) / 2 * self.world.cell.gripper.stroke
        self.servo.step(action[:4] * self.servo.steering.top_speed, width)
        self._locate()

    def harm(self) -> str | None:
        if self.servo.touched.difference(self.named) and self.episode.wrong_parts():
            return "wrong part"
        return self.episode.referee.mishap

    def is_delivered(self) -> bool:
        """A part that was named hangs well clear of the table or, given a place, rests there by itself."""
        servo = self.servo
        if self.task.place is None:
            return servo.held is not None and servo.held in self.named and self.height(servo.held) >= LIFT
        if servo.force or not servo.touched:
            return False
        delivered = set(self.episode.delivered()) & set(self.named) & servo.touched
        return any(np.linalg.norm(self.velocity(index)) < AT_REST for index in delivered)

    def is_untouched(self) -> bool:
        """Which is all that can be asked where no part matches the instruction."""
        pairs = zip(self.solids, self.world.workpieces, strict=True)
        return not self.servo.touched and all(
            np.linalg.norm(now.center - spawned.solid.center) < KNOCKED for now, spawned in pairs
        )

    def height(self, index: int) -> float:
        return -self.solids[index].extreme(-Z)

    def velocity(self, index: int) -> tuple[float, float, float]:
        return self.world.bullet.getBaseVelocity(self.world.parts[index])[0]

    def _locate(self) -> None:
        self.joints = self.world.joints()
        self.tool = self.world.kinematics.forward(self.joints)
        self.solids = [self.world.solid(index) for index in range(len(self.world.parts))]
