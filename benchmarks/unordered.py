"""Whether an unordered, unevenly spaced cloud is inspected as well as an organised one of equal density."""

import argparse
import math

import numpy as np
from detection import describe

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.scan import Intrinsics
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.trial import part_records
from dentpick.sim.sensor import PRESETS, Sensor
from dentpick.sim.stage import Stage
from dentpick.sim.sweep import HALF_SWEEP, LENS, LINE_POINTS, LINES, SweptSensor


class MattSweptSensor(SweptSensor):
    metal_dropout = metal_false = 0.0


def compare(height, seed, scenes):
    simulator = Simulator(DEFAULT_CELL.replace(camera={"sensor": "vizum", "mount_height": height}))
    pose, rng, model = simulator.stage.T_world_camera, np.random.default_rng(seed), PRESETS["vizum"]
    # Square pixels with the area of the sweep's cells at the middle of the view.
    focal = math.sqrt(LENS.fx * LINE_POINTS / LENS.width * LINES / (2 * HALF_SWEEP))
    columns, rows = (round(side * focal / LENS.fx) for side in (LENS.width, LENS.height))
    grid = Stage(simulator.cell, Intrinsics(columns, rows, focal, focal, columns / 2, rows / 2), pose)
    records, points = {}, {}
    for index in range(scenes):
        episode = Episode(simulator, seed, index)
        fine, coarse = (stage.render(simulator.world.props()) for stage in (simulator.stage, grid))
        organised = Sensor(model, rng).scan(coarse)
        clouds = {
            "organised": (organised.points, organised.grid),
            "shuffled": (rng.permutation(organised.points), None),
            "swept": (MattSweptSensor(model, rng).scan(fine).points, None),
            "swept, shiny": (SweptSensor(model, rng).scan(fine).points, None),
        }
        for name, cloud in clouds.items():
            scan = dentpick.Scan(*cloud, T_world_scan=pose)
            found = [part.moved(pose) for part in dentpick.inspect(scan, simulator.cell).parts]
            records.setdefault(name, []).extend(part_records(episode, found))
            points.setdefault(name, []).extend(len(part.points) for part in found)
    for name, each in records.items():
        print(f"{height} m {name:13} {np.mean(points[name]):.0f} points a part  {describe(each)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=20270104)
    parser.add_argument("--scenes", type=int, default=200)
    options = parser.parse_args()
    for height in 0.8, 0.4:
        compare(height, options.seed, options.scenes)
