import os
import shlex
import shutil
from contextlib import ExitStack

import pytest

from dentpick.cell.config import DEFAULT_CELL
from dentpick.emulators.hikrobot import HikrobotEmulator
from dentpick.emulators.rig import Rig
from dentpick.real.hikrobot.arm import HikrobotArm

CELL = DEFAULT_CELL.replace(emulator={"speed_up": 25})
PATIENT = {"speed_percent": 100, "status_timeout": 10, "stall_timeout": 10, "call_timeout": 20}


@pytest.fixture(scope="package")
def physics():
    if not shutil.which(shlex.split(os.environ.get("CXX", "c++"))[0]):
        pytest.skip("the stand-in SDK needs a C++ compiler")
    rig = Rig(CELL)
    yield rig
    rig.close()


class Station:
    """An emulated controller, and drivers for it."""

    def __init__(self, rig, emulator):
        self.rig, self.emulator, self.controller = rig, emulator, emulator.controller

    def cell(self, lengths=None, **settings):
        return CELL.replace(
            arm={"hikrobot": self.emulator.settings() | PATIENT | settings, **(lengths or {})}
        )

    def arm(self, control=True, clear_alarms=False, **settings):
        return HikrobotArm(self.cell(**settings), control, clear_alarms)

    def commands(self):
        return [event.command for event in self.rig.events]

    def in_mid_move(self, action):
        """Once, from the physics thread, when the first joint has turned a little."""
        start = self.rig.snapshot.joints[0]

        def watch(snapshot):
            if abs(snapshot.joints[0] - start) > 0.02:
                self.rig.on_tick.remove(watch)
                action()

        self.rig.on_tick.append(watch)


@pytest.fixture
def station_with(physics, monkeypatch):
    physics.reset()
    for items in physics.events, physics.on_event, physics.on_tick:
        items.clear()
    with ExitStack() as stack:

        def start(**truth):
            emulator = stack.enter_context(HikrobotEmulator(physics, **truth))
            monkeypatch.setenv("DENTPICK_ARM_PASSWORD", emulator.password)
            return Station(physics, emulator)

        yield start


@pytest.fixture
def station(station_with):
    return station_with()
