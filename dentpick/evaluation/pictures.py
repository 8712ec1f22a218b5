"""Pictures and animations of an episode."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from dentpick.cell.scan import Intrinsics
from dentpick.cell.transforms import invert, look_at
from dentpick.evaluation.instructions import Instruction
from dentpick.perception.picture import ScanPicture
from dentpick.policies.loop import Outcome
from dentpick.sim.stage import Stage
from dentpick.sim.world import STEP, World

SIZE, OVERSAMPLING = (640, 480), 2
FRAME_STEPS, MOST_FRAMES = 16, 300


class Overview:
    """The whole cell, as an onlooker sees it."""

    def __init__(self, world: World) -> None:
        lens = Intrinsics.from_fov(SIZE[0] * OVERSAMPLING, SIZE[1] * OVERSAMPLING, math.radians(60))
        self._world = world
        self._stage = Stage(
            world.cell, lens, look_at(np.array([-0.5, -1.0, 0.88]), np.array([-0.02, 0.2, 0.3]))
        )
        self._frames: list[Image.Image] = []

    def snapshot(self) -> Image.Image:
        return Image.fromarray(self._stage.render(self._world.props()).rgb).reduce(OVERSAMPLING)

    def film(self) -> None:
        """Keep frames from now on, for `save_animation`. A long job becomes a time lapse."""
        stride = FRAME_STEPS

        def shoot() -> None:
            nonlocal stride
            if self._world.steps % stride == 0:
                self._frames.append(self.snapshot())
                if len(self._frames) == MOST_FRAMES:
                    self._frames, stride = self._frames[1::2], 2 * stride

        self._world.watchers.append(shoot)

    def save_animation(self, path: Path) -> None:
        last = self.snapshot().quantize(255)
        frames = [*(frame.quantize(palette=last, dither=Image.Dither.NONE) for frame in self._frames), last]
        durations = [round(FRAME_STEPS * STEP * 1000)] * len(self._frames) + [1000]
        frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0)


def first_look(outcome: Outcome, instruction: Instruction) -> Image.Image:
    """What the robot made of its first scan, and the grasp that it tried first."""
    workspace = outcome.plans[0].workspace
    assert workspace
    picture = ScanPicture(workspace.inspection)
    for tried in (outcome.cleared + outcome.tries)[:1]:
        picture.mark_grasp(invert(workspace.T_world_scan) @ tried.route.grasp.pose, tried.route.grasp.width)
    # The built-in font has no Chinese.
    picture.caption(instruction.text if instruction.text.isascii() else instruction.task.describe())
    return picture.image
