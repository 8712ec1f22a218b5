"""Commands as whole processes: from cold and warm starts, and with one and two workers."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from scan_files import WRITERS

import dentpick
from dentpick.evaluation.episode import Episode, Simulator

PYTHON, DENTPICK = sys.executable, Path(sys.executable).with_name("dentpick")
PEER = Path(__file__).with_name("open3d_clusters.py")
# A small process starts each command, since a child's peak counts what its parent held.
METER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""
SEED, TURNS, TRIALS = 20270401, 9, 600


def measure(*command, **environment):
    """Seconds, and the largest of its processes in megabytes. OUT stands for a scratch folder."""
    with tempfile.TemporaryDirectory() as folder:
        words = [f"{folder}/out" if word == "OUT" else str(word) for word in command]
        printed = subprocess.check_output([PYTHON, "-c", METER, *words], env=os.environ | environment)
    return tuple(map(float, printed.split()))


def main():
    compileall.compile_dir(Path(dentpick.__file__).parent, quiet=1)  # as pip does on installing
    with tempfile.TemporaryDirectory() as folder:
        scan = Path(folder, "scan.pcd")
        WRITERS["binary.pcd"](scan, Episode(Simulator(dentpick.Cell()), SEED, parts=4).camera.capture())
        commands = {
            "Open3D script": (PYTHON, PEER, scan),
            "inspect": (DENTPICK, "inspect", scan),
            "inspect --json": (DENTPICK, "inspect", "--json", scan),
            "plan": (DENTPICK, "plan", scan, "pick any part"),
            "parse": (DENTPICK, "parse", "put the dented cube in the bin"),
            "--help": (DENTPICK, "--help"),
        }
        turns = [{name: measure(*each)[0] for name, each in commands.items()} for _ in range(TURNS + 1)][1:]
        for name in commands:
            seconds = statistics.median(turn[name] for turn in turns)
            ratio = statistics.median(turn["Open3D script"] / turn[name] for turn in turns)
            print(f"{name}: {seconds:.2f} s" + f", {ratio:.2f}×" * name.startswith("inspect"))
        print(f"inspect, compiling: {measure(*commands['inspect'], NUMBA_CACHE_DIR=folder)[0]:.0f} s")
    trials = DENTPICK, "trials", "--count", TRIALS, "--seed", SEED, "--out", "OUT", "--workers"
    before, one, after = (measure(*trials, workers)[0] for workers in (2, 1, 2))
    two = (before + after) / 2
    print(f"{TRIALS} trials: {one:.0f} s with one worker, {two:.0f} s with two, {one / two:.2f}×")
