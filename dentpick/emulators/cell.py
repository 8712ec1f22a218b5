"""A whole cell of emulated devices."""

import os
from contextlib import ExitStack
from typing import Any, Self
from unittest.mock import patch

from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.emulators.grippers import GripperEmulator
from dentpick.emulators.hikrobot import HikrobotEmulator
from dentpick.emulators.rig import Rig
from dentpick.emulators.vizum import VizumEmulator
from dentpick.evaluation.episode import Episode, Wording


class EmulatedCell(ExitStack):
    """`cell` is the one given, with its drivers pointed at the emulators and so at no hardware."""

    def __init__(self, cell: Cell) -> None:
        super().__init__()
        if not all(cell.drivers.values()) or any(camera.folder for camera in cell.cameras):
            raise InputError(
                "[emulator] stands in for Vizum cameras, a Hikrobot arm and a gripper: name all three"
            )
        self.cell = cell

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.rig = rig = Rig(self.cell)
            stack.callback(rig.close)
            self.cameras = [stack.enter_context(VizumEmulator(rig, i)) for i in range(len(rig.cell.cameras))]
            self.arm = stack.enter_context(HikrobotEmulator(rig))
            self.gripper = stack.enter_context(GripperEmulator(rig))
            stack.enter_context(patch.dict(os.environ, DENTPICK_ARM_PASSWORD=self.arm.password))
            self.cell = self._pointed_here()
            self.push(stack.pop_all())
        return self

    def set_scene(self, order: Wording | None) -> Episode:
        self.rig.reset(None if order else 0, order)
        return self.rig.episode

    def hand_over_sphere(self, diameter: float) -> None:
        self.rig.submit(lambda: self.rig.episode.world.hand_over_sphere(diameter)).result()

    def _pointed_here(self) -> Cell:
        """The rig's cell has the scenario's furniture, but also the camera where it truly is."""
        settings = self.rig.cell.replace(camera=self.cell.camera).model_dump(exclude_unset=True)
        tables: list[tuple[dict[str, Any], Any]] = [
            *zip(
                [c["vizum"] for c in (settings["camera"], *settings.get("extra_cameras", ()))],
                self.cameras,
                strict=True,
            ),
            (settings["arm"]["hikrobot"], self.arm),
            (settings["gripper"]["dh" if self.cell.gripper.dh else "robotiq"], self.gripper),
        ]
        for table, emulator in tables:
            table |= emulator.settings()
        return Cell.model_validate(settings | {"emulator": None})
