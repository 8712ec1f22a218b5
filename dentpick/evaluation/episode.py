"""One seeded scene in the simulator, with its instruction, disturbance and referee."""

import math
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.devices import Devices
from dentpick.cell.task import Task
from dentpick.cell.transforms import apply, invert, rigid, rotation, unit
from dentpick.evaluation.instructions import Instruction, satisfying_parts
from dentpick.evaluation.referee import Referee
from dentpick.evaluation.scenarios import scenario_named
from dentpick.evaluation.scenes import Scene
from dentpick.objects.workpiece import Workpiece
from dentpick.policies.attempt import Phase
from dentpick.policies.jobs.agenda import is_job, looks_again
from dentpick.policies.language import parse
from dentpick.policies.routes import Route
from dentpick.sim.arm import SimArm
from dentpick.sim.camera import SimCamera, camera_stage
from dentpick.sim.gripper import SimGripper
from dentpick.sim.world import World

Wording = tuple[str, Task]  # an instruction, and what it was understood to mean
SCENES_SEARCHED = 100
DISTURBANCES = ("calibration", "bump", "friction")
CALIBRATION_SHIFT, CALIBRATION_TURN = 0.003, math.radians(0.5)
BUMP, FRICTION_LEFT = 0.015, 2 / 3


class Simulator:
    """What lasts from one episode to the next."""

    def __init__(self, cell: Cell, scenario: str = "paper") -> None:
        self.scenario = scenario_named(scenario)
        self.cell = cell = self.scenario.furnish(cell)
        self.world, self.stages = World(cell), [camera_stage(cell, camera) for camera in cell.cameras]
        self.stage = self.stages[0]
        self.parse = lru_cache(maxsize=256)(partial(parse, cell=cell))

    def close(self) -> None:
        self.world.close()


class Episode:
    def __init__(
        self,
        simulator: Simulator,
        seed: int,
        index: int = 0,
        instruction: str | Wording | None = None,
        parts: int | list[Workpiece] | None = None,
    ) -> None:
        """Trial `index` of the run with that seed. `instruction` replaces the drawn one, in its scene.

        `parts` is how many to draw, or the very parts.
        """
        self.cell, self.world = cell, world = simulator.cell, simulator.world
        streams = np.random.default_rng([seed, index]).spawn(5)
        scene_rng, wording_rng, sensor_rng, self._trouble_rng, self.spare_rng = streams
        if isinstance(parts, list):
            self.scene, instruction = Scene(parts, 0), instruction or "inspect everything"
        else:
            self.scene = simulator.scenario.draw(cell, simulator.stage, scene_rng, parts)
        workpieces = self.scene.workpieces
        if instruction is None:
            drawn = simulator.scenario.instruct(workpieces, cell, wording_rng)
            self.instruction = replace(drawn, task=simulator.parse(drawn.text))  # the robot gets only words
        else:
            text, task = (
                (instruction, simulator.parse(instruction)) if isinstance(instruction, str) else instruction
            )
            self.instruction = Instruction(text, task, satisfying_parts(task, workpieces, cell))
        self.is_job = is_job(self.instruction.task, cell) if instruction else looks_again(cell)
        world.reset(workpieces)
        rngs = [sensor_rng, *sensor_rng.spawn(len(cell.extra_cameras))]
        self.cameras = list(map(partial(SimCamera, world), simulator.stages, rngs, cell.cameras, strict=True))
        self.camera, self.gripper = self.cameras[0], SimGripper(world)
        self.devices = Devices(self.camera, SimArm(world), self.gripper, tuple(self.cameras[1:]))
        self.referee = Referee(world, self.gripper)
        self.disturbance = (
            DISTURBANCES[self._trouble_rng.integers(3)] if simulator.scenario.is_disturbed else None
        )
        if self.disturbance == "calibration":
            axis, shift = unit(self._trouble_rng.normal(size=(2, 3)))
            self.camera.calibration = self.camera.calibration @ rigid(
                rotation(axis, CALIBRATION_TURN), CALIBRATION_SHIFT * shift
            )
        self.first_target: int | None = None
        self.grasp_errors: list[float] = []
        self.pad_on_defect = False

    def part_at(self, point: Array) -> int:
        return int(
            np.argmin([self.world.solid(i).distance(point[None])[0] for i in range(len(self.world.parts))])
        )

    def disturb(self, target: int) -> None:
        if self.disturbance == "bump":
            self.world.bump(target, BUMP * np.append(unit(self._trouble_rng.normal(size=2)), 0))
        elif self.disturbance == "friction":
            self.world.set_friction(target, FRICTION_LEFT)

    def observe(self, phase: Phase, route: Route) -> None:
        """Follows the pick loop, to disturb the part that it chose and to measure its grasp."""
        world, target = self.world, self.part_at(route.part.center)
        if phase == "planned" and self.first_target is None:
            self.first_target = target
            self.disturb(target)
        elif phase == "descending":
            self._intended = target, apply(invert(world.solid(target).pose), route.grasp.pose[:3, 3])
        elif phase == "lifted":
            target, intended = self._intended
            achieved = apply(invert(world.solid(target).pose), world.tool_pose()[:3, 3])
            self.grasp_errors.append(float(np.linalg.norm(achieved - intended)))
            self.pad_on_defect = self.gripper.patch_lost > 0

    def delivered(self) -> list[int]:
        place = self.instruction.task.place
        return self.referee.delivered(self.cell.places.get(place) if place else None)

    def wrong_parts(self) -> list[int]:
        """Those delivered anywhere that the instruction did not mean."""
        anywhere = {
            i
            for place in (None, *self.cell.places.values())
            for i in self.referee.delivered(place)
            if not (place and place.holds(self.scene.workpieces[i].solid.center))
        }
        return sorted(anywhere - set(self.instruction.satisfying))

    def succeeded(self) -> bool:
        return bool(self.delivered()) and not (self.wrong_parts() or self.referee.mishap)


def scene_with_match(
    simulator: Simulator, seed: int, instruction: str | Wording | None, parts: int | None = None
) -> int:
    """The seed's first scene with what is asked for and another of its shape, so that there is a choice."""
    fallback = 0
    for index in range(SCENES_SEARCHED):
        episode = Episode(simulator, seed, index, instruction, parts)
        shapes = [workpiece.shape for workpiece in episode.scene.workpieces]
        matches, count = episode.instruction.satisfying, episode.instruction.task.count
        for match in matches if count == "all" or len(matches) >= count else ():
            if len(shapes) >= (parts or 5) and shapes.count(shapes[match]) > 1:
                return index
            fallback = index
    return fallback
