"""Times `dentpick dataset` beside a plain script as whole processes, and measures its peak memory."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dentpick.datasets.formats import FORMATS

PEER = Path(__file__).with_name("plain_dataset.py")


def measure(command):
    """Seconds, and the largest of its processes in megabytes. OUT stands for a scratch folder."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = [sys.executable, *(f"{folder}/out" if word == "OUT" else str(word) for word in command)]
        start = time.perf_counter()
        process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, arguments
        return time.perf_counter() - start, usage.ru_maxrss / 1024


def dentpick(count, workers, format="coco"):
    options = f"--format {format} --count {count} --workers {workers} --seed 20270201 --out OUT"
    return measure(["-m", "dentpick", "dataset", *options.split()])


def main(count, workers):
    dentpick(2, 1)  # compiles
    plain, bare = (measure([PEER, count, workers, "OUT", mode])[0] for mode in ("plain", "bare"))
    print(
        f"{count} scenes, {workers} cores. Plain script {count / plain:.1f} a second, bare {count / bare:.1f}"
    )
    for format in FORMATS:
        scenes = count if format in ("coco", "bop") else count // 5
        rate = scenes / dentpick(scenes, workers, format)[0]
        ratios = f", {rate * plain / count:.2f}× and {rate * bare / count:.2f}×" * (scenes == count)
        print(f"  {format}, {scenes} scenes: {rate:.1f} a second{ratios}", flush=True)
    for scenes in 500, 5000:
        seconds, megabytes = dentpick(scenes, workers)
        print(f"coco, {scenes} scenes: {seconds:.1f} s, largest process {megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1500)
    parser.add_argument("--workers", type=int, default=2)
    main(**vars(parser.parse_args()))
