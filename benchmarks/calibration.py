"""How well calibration recovers a camera that was moved from where the cell file has it. Simulated."""

import argparse
import math
from dataclasses import replace

import numpy as np

from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.errors import DentpickError
from dentpick.cell.transforms import angle_between, apply, invert, rigid, rotation, unit
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.real.calibration import CLOSE_PROMPT, calibrate
from dentpick.sim.camera import SimCamera, camera_stage

CAMERAS = {"laser": {}, "vizum": {"sensor": "vizum", "mount_height": 0.55}}
# An error of pose is greatest at a corner of the volume in which parts are picked and shown.
CORNERS = np.array([(x, y, z) for x in (-0.3, 0.3) for y in (-0.25, 0.25) for z in (0, 0.35)])


def trial(cell, seed, options):
    rng = np.random.default_rng(seed)
    axis, way = unit(rng.normal(size=(2, 3)))
    truth = cell.camera.T_world_camera @ rigid(
        rotation(axis, math.radians(options.turn)), options.shift * way
    )
    episode = Episode(Simulator(cell), seed)
    camera = SimCamera(episode.world, camera_stage(cell.replace(camera={"pose": truth.tolist()})), rng)

    def confirm(question):
        if question == CLOSE_PROMPT:
            episode.world.hand_over_sphere(options.diameter, (0, *rng.uniform(-0.004, 0.004, 2)))
        return True

    result = calibrate(replace(episode.devices, camera=camera), cell, options.diameter, confirm)
    assert not episode.referee.collision, episode.referee.collision
    found = result.T_world_camera
    return (
        np.linalg.norm(found[:3, 3] - truth[:3, 3]) * 1e3,
        np.linalg.norm(apply(found @ invert(truth), CORNERS) - CORNERS, axis=1).max() * 1e3,
        math.degrees(angle_between(found, truth)),
        result.rms_mm,
        len(result.residuals_mm),
        result.poses,
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=1000, help="the first")
parser.add_argument("--count", type=int, default=10)
parser.add_argument("--shift", type=float, default=0.03, help="metres")
parser.add_argument("--turn", type=float, default=5.0, help="degrees")
parser.add_argument("--diameter", type=float, default=0.04)
options = parser.parse_args()
print("origin mm, volume mm, angle °, held-out RMS mm, sightings, poses")
for name, camera in CAMERAS.items():
    rows = []
    for seed in range(options.seed, options.seed + options.count):
        try:
            rows.append(trial(DEFAULT_CELL.replace(camera=camera), seed, options))
        except DentpickError as error:
            print(f"{name}, seed {seed}: refused: {error}")
    for label, statistic in (("median", np.median), ("worst", np.max)) if rows else ():
        print(
            f"{name}, {label} of {len(rows)}:",
            *(f"{each:.3f}" for each in statistic(rows, axis=0)),
            flush=True,
        )
