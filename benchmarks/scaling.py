"""Time and memory of inspection on one scene scanned at 300,000 and at 3 million points."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.scan import Scan
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.sim.camera import SimCamera, camera_stage

SEED, SCENES = 20270104, 5
SIZES = {"300,000": (632, 474), "3 million": (2000, 1500)}


def scan_of(episode, width, height):
    stage = camera_stage(DEFAULT_CELL.replace(camera={"width": width, "height": height}))
    return Scan(SimCamera(episode.world, stage, np.random.default_rng(0)).capture().points, (height, width))


def command(scan):
    """Seconds and peak megabytes of `dentpick inspect`, from start to exit."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "scan.npy"), scan.points)
        # A small process starts it, since a child's peak counts what its parent held.
        meter = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3); "
        meter += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        start = time.perf_counter()
        peak = subprocess.check_output(
            [sys.executable, "-c", meter, Path(sys.executable).with_name("dentpick"), "inspect", path]
        )
        return time.perf_counter() - start, int(peak) / 1024


def measure(scan):
    dentpick.inspect(scan)
    return min(timeit.repeat(lambda: dentpick.inspect(scan), number=1, repeat=2)), *command(scan)


if __name__ == "__main__":
    for scenario in "paper", "clutter":
        simulator = Simulator(DEFAULT_CELL, scenario)
        rows = {name: [] for name in SIZES}
        for index in range(SCENES):
            episode = Episode(simulator, SEED, index)
            for name, size in SIZES.items():
                rows[name].append(measure(scan_of(episode, *size)))
        for name, (calls, commands, peaks) in ((name, zip(*row, strict=True)) for name, row in rows.items()):
            print(
                f"{scenario}, {name} points: dentpick.inspect {1e3 * statistics.mean(calls):.0f} ms, "
                f"the command {statistics.mean(commands):.2f} s and at most {max(peaks):.0f} MB"
            )
