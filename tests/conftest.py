import os
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.devices import Devices
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, rigid, rotation, unit
from dentpick.cli.main import run
from dentpick.evaluation.episode import Simulator
from dentpick.evaluation.referee import Referee
from dentpick.objects.defects import Defect
from dentpick.objects.sites import Site
from dentpick.objects.workpiece import NOMINAL, Workpiece
from dentpick.sim.arm import SimArm
from dentpick.sim.camera import SimCamera
from dentpick.sim.gripper import SimGripper

os.environ["OMP_NUM_THREADS"] = "1"  # the tests already fill the cores
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def dentpick(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line):
        status = run(shlex.split(line))
        return status, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def outside_data():
    if "DENTPICK_TEST_DATA" not in os.environ:
        pytest.skip("DENTPICK_TEST_DATA does not name the folder of outside scans")
    return Path(os.environ["DENTPICK_TEST_DATA"])


@pytest.fixture(scope="session")
def part():
    """A nominal part standing at (x, y), with a defect on the side that faces `toward` in its own frame."""

    def build(shape, x=0.0, y=0.0, yaw=0.4, defect=None, toward=(0, 0, 1), scale=1.0, **sizes):
        form, size = NOMINAL[shape]
        solid = Solid(form, np.multiply(size, scale), 0.0008)
        defects = ()
        if defect:
            outward = unit(np.array(toward, float))
            start = outward * 0.2
            point = start - outward * solid.trace(start[None], -outward[None], 1.0)[0]
            normal = solid.distance_and_normal(point[None])[1][0]
            site = Site(point, normal, np.abs(normal).max() < 1 - 1e-9, 0.5)
            usual = {"dent": (0.011, 0.011, 0.003), "scratch": (0.02, 0.002, 0.001)}[defect]
            defects = (
                Defect(defect, site, **dict(zip(("length", "width", "depth"), usual, strict=True)) | sizes),
            )
        return Workpiece(shape, solid.at(rigid(rotation(Z, yaw), (x, y, solid.size[2] / 2))), defects)

    return build


@pytest.fixture(scope="session")
def tipped():
    """A part turned about a level axis through its centre, and set down at that height."""

    def turn(workpiece, angle, heading=0.0, height=0.0):
        solid, axis = workpiece.solid, rotation(Z, heading)[:, 1]
        solid = solid.moved(rigid(rotation(axis, angle), solid.center) @ rigid(position=-solid.center))
        lowest = solid.surface(0.001)[0][:, 2].min()
        return replace(workpiece, solid=solid.moved(rigid(position=(height - lowest) * Z)))

    return turn


class Bench:
    """The simulator with parts of a test's own choosing."""

    def __init__(self, workpieces, seed=0, **settings):
        self.cell = DEFAULT_CELL.replace(**settings)
        simulator = Simulator(self.cell)
        self.world, self.stage = simulator.world, simulator.stage
        self.world.reset(workpieces)
        rng = np.random.default_rng(seed)
        self.cameras = [
            SimCamera(self.world, stage, rng, camera)
            for stage, camera in zip(simulator.stages, self.cell.cameras, strict=True)
        ]
        self.camera = self.cameras[0]
        self.arm, self.gripper = SimArm(self.world), SimGripper(self.world)
        self.devices = Devices(self.camera, self.arm, self.gripper, tuple(self.cameras[1:]))
        self.referee = Referee(self.world, self.gripper)


@pytest.fixture(scope="session")
def bench():
    return Bench
