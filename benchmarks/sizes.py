"""The Python functions on small and large inputs, on one thread."""

import statistics
import tempfile
import timeit
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import open3d
from processes import DENTPICK, measure
from scan_files import WRITERS
from threadpoolctl import threadpool_limits

import dentpick
from dentpick.evaluation.episode import Episode, Simulator

SEED, SCENES = 20270401, 5
SMALL, LARGE = (640, 480), (2048, 1536)
COUNTS = {"paper": (1, 4, 8), "tray": (24,), "clutter": (4, 12, 30)}


def milliseconds(job):
    return 1e3 * min(timeit.repeat(job, number=1, repeat=3))


def scans(scenario, parts, size):
    simulator = Simulator(dentpick.Cell().replace(camera={"width": size[0], "height": size[1]}), scenario)
    return simulator.cell, [Episode(simulator, SEED, i, parts=parts).camera.capture() for i in range(SCENES)]


def shuffled(scan):
    return dentpick.Scan(np.random.default_rng(0).permutation(scan.points), T_world_scan=scan.T_world_scan)


def time_planning():
    for scenario, counts in COUNTS.items():
        for parts in counts:
            figures = []
            for size in SMALL, LARGE:
                cell, organised = scans(scenario, parts, size)
                for clouds in organised, map(shuffled, organised):
                    plans = (
                        partial(dentpick.plan, each, "pick the part on the left", cell) for each in clouds
                    )
                    figures.append(statistics.mean(map(milliseconds, plans)))
            print(
                "plan, {}, {} parts: {:.0f} ms, unordered {:.0f}; at 2048×1536 {:.0f} and {:.0f}".format(
                    scenario, parts, *figures
                ),
                flush=True,
            )


def time_reading(size):
    scan = scans("paper", 4, size)[1][0]
    lens = scan.intrinsics
    depth = {"intrinsics": (lens.fx, lens.fy, lens.cx, lens.cy), "depth_scale": 2e-5}
    with tempfile.TemporaryDirectory() as folder:
        for name, write in WRITERS.items():
            write(path := Path(folder, name), scan)
            mine = milliseconds(partial(dentpick.read_scan, path, **depth if name == "depth.png" else {}))
            line = f"read_scan, {size[0]}×{size[1]}, {name}: {mine:.0f} ms"
            if path.suffix in (".pcd", ".ply", ".xyz"):
                peer = milliseconds(partial(open3d.io.read_point_cloud, str(path)))
                line += f", Open3D {peer:.0f}, {peer / mine:.2f}×"
            print(line, flush=True)
        seconds, megabytes = measure(DENTPICK, "inspect", Path(folder, "points.npy"))
        print(f"the inspect command: {seconds:.1f} s, {megabytes:.0f} MB")


def time_pick_environment():
    with gymnasium.make("dentpick/Pick-v0") as env:
        env.action_space.seed(SEED)

        def episodes():
            for index in range(20):
                env.reset(seed=SEED + index)
                env.step(env.action_space.sample())

        print(f"Pick-v0, a reset and a random step: {milliseconds(episodes) / 20:.0f} ms")


@threadpool_limits.wrap(1)
def main():
    print(
        f"parse: {milliseconds(lambda: dentpick.parse('put the dented cube on the left in the bin')):.2f} ms"
    )
    time_pick_environment()
    time_planning()
    for size in SMALL, LARGE:
        time_reading(size)
