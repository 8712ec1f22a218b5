"""How often `camera_shift` is right, and what `measure_sensor` makes of each preset. Simulated."""

import argparse
import math
from collections import Counter

import numpy as np

from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.transforms import rigid, rotation, unit
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.policies.loop import pick
from dentpick.real.bump import camera_shift, compare
from dentpick.real.commissioning.camera import LEAST_SEEN
from dentpick.real.commissioning.noise import measure_sensor
from dentpick.sim.sensor import PRESETS

CAMERAS = {"laser": {}, "vizum": {"sensor": "vizum", "mount_height": 0.55}}
BLOCK = {"center": (0.2, 0.17, 0.02), "size": (0.06, 0.04, 0.04)}


def moved(cell, kind, shift, degrees, rng):
    """The cell as a stale calibration would describe it."""
    axis, way = unit(rng.normal(size=(2, 3)))
    pose = cell.camera.T_world_camera @ rigid(rotation(axis, math.radians(degrees)))
    way = unit(way * (1, 1, 0)) if kind == "sideways" else way
    return cell.replace(camera={"pose": (rigid(position=shift * way) @ pose).tolist()})


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=1000)
parser.add_argument("--count", type=int, default=10)
options = parser.parse_args()
CHANGES = {
    "unmoved": (0, 0),
    "within tolerance": (0.0003, 0.03),
    "5 mm": (0.005, 0),
    "sideways": (0.005, 0),
    "0.5°": (0, 0.5),
}
for name, camera in CAMERAS.items():
    for fixtures in [], [BLOCK]:
        cell, rng = (
            DEFAULT_CELL.replace(camera=camera, fixtures=fixtures),
            np.random.default_rng(options.seed),
        )
        simulator, alarms, scans = Simulator(cell), Counter(), []
        for index in range(options.count):
            episode = Episode(simulator, options.seed, index)
            episode.camera.watchers.append(lambda stage, frame, scan, scans=scans: scans.append(scan))

            def observe(phase, route, episode=episode):
                if phase == "lifted":
                    episode.camera.capture()

            pick(episode.devices, cell, episode.instruction.task, observer=observe)
        for scan in scans:
            alarms["(no fixture in view)"] += all(
                each.seen < LEAST_SEEN for each in compare(scan, cell, 0)[1]
            )
            for kind, change in CHANGES.items():
                alarms[kind] += bool(camera_shift(scan, moved(cell, kind, *change, rng)))
        print(
            f"{name}, {'a' if fixtures else 'no'} block: alarms in {len(scans)} scans: {dict(alarms)}",
            flush=True,
        )

for name, preset in PRESETS.items():
    simulator = Simulator(DEFAULT_CELL.replace(camera=CAMERAS.get(name, {"sensor": name})))
    cameras = (Episode(simulator, options.seed, index).camera for index in range(options.count))
    results = [measure_sensor([camera.capture()]).model_dump(exclude_none=True) for camera in cameras]
    for figure in results[0]:
        values, scale = [each[figure] for each in results], 100 if figure == "dropout" else 1000
        true, low, high = np.multiply([getattr(preset, figure, 0), min(values), max(values)], scale)
        print(f"{name} {figure}: {true:.3f} measured as {low:.3f} to {high:.3f}")
