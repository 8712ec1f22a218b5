"""The paper's five-cue detector against the default one, on the same simulated scans."""

import argparse
from dataclasses import replace

import numpy as np
from detection import describe

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.measures import auroc
from dentpick.evaluation.trial import part_records


def score(detector, seed, scenes):
    simulator, records, scores = Simulator(DEFAULT_CELL.replace(inspection={"detector": detector})), [], []
    for index in range(scenes):
        episode = Episode(simulator, seed, index)
        scan = replace(episode.camera.capture(), colors=None)
        found = [part.moved(scan.T_world_scan) for part in dentpick.inspect(scan, simulator.cell).parts]
        records += part_records(episode, found)
        for workpiece in episode.scene.workpieces:
            scores.append(
                min(found, key=lambda part: np.linalg.norm(part.center - workpiece.solid.center)).score
            )
    scores, flawed = np.array(scores), np.array([bool(record["defect"]) for record in records])
    best = max(2 * flawed[scores >= cut].sum() / ((scores >= cut).sum() + flawed.sum()) for cut in scores)
    area = auroc(scores, flawed)
    print(f"{detector:9} AUROC {area:.3f}  {describe(records)}  F1 at the best threshold {best:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=20270104)
    parser.add_argument("--scenes", type=int, default=200)
    options = parser.parse_args()
    for detector in "residual", "multicue":
        score(detector, options.seed, options.scenes)
