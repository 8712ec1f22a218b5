"""One seeded scene in the simulator, with its instruction, disturbance and referee."""

import math

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.devices import Devices
from dentpick.cell.errors import InputError
from dentpick.cell.transforms import apply, invert, rigid, rotation, unit
from dentpick.evaluation.clutter import heap
from dentpick.evaluation.instructions import Instruction, draw_instruction, satisfying_parts
from dentpick.evaluation.referee import Referee
from dentpick.evaluation.scenes import draw_scene
from dentpick.policies.attempt import Phase
from dentpick.policies.language import parse
from dentpick.policies.routes import Route
from dentpick.sim.arm import SimArm
from dentpick.sim.camera import SimCamera, camera_stage
from dentpick.sim.gripper import SimGripper
from dentpick.sim.world import World

SCENARIOS = ("paper", "disturbed", "clutter")
DISTURBANCES = ("calibration", "bump", "friction")
CALIBRATION_SHIFT, CALIBRATION_TURN = 0.003, math.radians(0.5)
BUMP, FRICTION_LEFT = 0.015, 2 / 3


def check_scenario(name: str) -> None:
    if name not in SCENARIOS:
        raise InputError(f'no scenario "{name}": choose from {", ".join(SCENARIOS)}')


class Simulator:
    """What lasts from one episode to the next."""

    def __init__(self, cell: Cell) -> None:
        self.cell, self.world, self.stage = cell, World(cell), camera_stage(cell)

    def close(self) -> None:
        self.world.close()


class Episode:
    def __init__(
        self,
        simulator: Simulator,
        seed: int,
        index: int = 0,
        scenario: str = "paper",
        text: str | None = None,
    ) -> None:
        """Trial `index` of the run with that seed. `text` replaces the instruction, in the same scene."""
        check_scenario(scenario)
        self.cell, self.world = cell, world = simulator.cell, simulator.world
        scene_rng, wording_rng, sensor_rng, self._trouble_rng = np.random.default_rng([seed, index]).spawn(4)
        self.scene = draw_scene(
            cell, simulator.stage, scene_rng, arrange=heap if scenario == "clutter" else None
        )
        workpieces = self.scene.workpieces
        if text is None:
            self.instruction = draw_instruction(workpieces, cell, wording_rng)
        else:
            task = parse(text, cell)
            self.instruction = Instruction(text, task, satisfying_parts(task, workpieces, cell))
        world.reset(workpieces)
        self.camera, self.gripper = SimCamera(world, simulator.stage, sensor_rng), SimGripper(world)
        self.devices = Devices(self.camera, SimArm(world), self.gripper)
        self.referee = Referee(world, self.gripper)
        self.disturbance = DISTURBANCES[self._trouble_rng.integers(3)] if scenario == "disturbed" else None
        if self.disturbance == "calibration":
            axis, shift = unit(self._trouble_rng.normal(size=(2, 3)))
            self.camera.calibration = self.camera.calibration @ rigid(
                rotation(axis, CALIBRATION_TURN), CALIBRATION_SHIFT * shift
            )
        self.first_target: int | None = None
        self.grasp_error: float | None = None
        self.pad_on_defect = False

    def part_at(self, point: Array) -> int:
        return int(
            np.argmin([self.world.solid(i).distance(point[None])[0] for i in range(len(self.world.parts))])
        )

    def observe(self, phase: Phase, route: Route) -> None:
        """Follows the pick loop, to disturb the part that it chose and to measure its grasp."""
        world, target = self.world, self.part_at(route.part.center)
        if phase == "planned" and self.first_target is None:
            self.first_target = target
            if self.disturbance == "bump":
                world.bump(target, BUMP * np.append(unit(self._trouble_rng.normal(size=2)), 0))
            elif self.disturbance == "friction":
                world.set_friction(target, FRICTION_LEFT)
        elif phase == "descending":
            self._intended = target, apply(invert(world.solid(target).pose), route.grasp.pose[:3, 3])
        elif phase == "lifted":
            target, intended = self._intended
            achieved = apply(invert(world.solid(target).pose), world.tool_pose()[:3, 3])
            self.grasp_error = float(np.linalg.norm(achieved - intended))
            self.pad_on_defect = self.gripper.patch_lost > 0

    def delivered(self) -> list[int]:
        place = self.instruction.task.place
        return self.referee.delivered(self.cell.places.get(place) if place else None)

    def wrong_parts(self) -> list[int]:
        """Those delivered anywhere that the instruction did not mean."""
        anywhere = {i for place in (None, *self.cell.places.values()) for i in self.referee.delivered(place)}
        return sorted(anywhere - set(self.instruction.satisfying))

    def succeeded(self) -> bool:
        return bool(self.delivered()) and not (
            self.wrong_parts() or self.referee.collision or self.referee.dropped
        )
