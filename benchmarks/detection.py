"""How well simulated defects are found, for each sensor and camera pose, with and without colour."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.summary import defect_f1
from dentpick.evaluation.trial import part_records

CAMERAS = {
    "laser": {},
    "structured": {"sensor": "structured"},
    "consumer": {"sensor": "consumer"},
    "laser, overhead": {"tilt_deg": 0},
    "laser, 15° from 0.6 m": {"tilt_deg": 15, "mount_height": 0.6},
    "laser, 50°": {"tilt_deg": 50, "mount_height": 0.6, "azimuth_deg": 30},
    "laser, 320×240": {"width": 320, "height": 240},
}


def score(name, seed, scenes):
    threadpool_limits(1)
    simulator, parts = Simulator(DEFAULT_CELL.replace(camera=CAMERAS[name])), {"colour": [], "depth only": []}
    for index in range(scenes):
        episode = Episode(simulator, seed, index)
        scan = episode.camera.capture()
        for mode, shown in zip(parts, (scan, replace(scan, colors=None)), strict=True):
            found = [part.moved(scan.T_world_scan) for part in dentpick.inspect(shown, simulator.cell).parts]
            parts[mode] += part_records(episode, found)
    return "\n".join(f"{name:22} {mode:10} {describe(records)}" for mode, records in parts.items())


def describe(records):
    sound = [part["verdict"] for part in records if not part["defect"]]
    flawed = [part["verdict"] for part in records if part["defect"]]
    return (
        f"F1 {defect_f1(records):.3f}"
        f"  sound rejected {sound.count('defective')}/{len(sound)}"
        f"  defective passed {flawed.count('clean')}/{len(flawed)}"
        f"  unsure {np.mean([part['verdict'] == 'unsure' for part in records]):.3f}"
        f"  shapes {np.mean([part['seen_as'] == part['shape'] for part in records]):.3f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=20270104)
    parser.add_argument("--scenes", type=int, default=300)
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for job in [pool.submit(score, name, options.seed, options.scenes) for name in CAMERAS]:
            print(job.result(), flush=True)
