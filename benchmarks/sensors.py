"""Recall against defect depth for each sensor preset, from depth alone. Draws docs/images/recall.png."""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import compress
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.trial import part_records

CAMERAS = {
    **{name: {"sensor": name} for name in ("ideal", "laser", "structured", "consumer")},
    "vizum from 0.8 m": {"sensor": "vizum"},
    "vizum from 0.4 m": {"sensor": "vizum", "mount_height": 0.4},
}
DEPTHS = {"dent": (0.2, 0.4, 0.7, 1.0, 2.0, 3.0, 5.0), "scratch": (0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0)}  # mm
LEAST_IN_VIEW = 6e-6  # square metres: about 8 pixels of the default camera
INKS = {"dent": "#1f6fb4", "scratch": "#d9541e"}


def measure(camera, seed, scenes):
    """For each kind, and None for sound parts, a list of verdicts at each step of depth."""
    simulator, verdicts = (
        Simulator(DEFAULT_CELL.replace(camera=camera)),
        defaultdict(lambda: defaultdict(list)),
    )
    for index in range(scenes):
        episode = Episode(simulator, seed, index)
        counted = counted_parts(simulator, episode)
        for step in range(len(DEPTHS["dent"])):
            simulator.world.reset([deepened(workpiece, step) for workpiece in episode.scene.workpieces])
            scan = replace(episode.camera.capture(), colors=None)
            found = [part.moved(scan.T_world_scan) for part in dentpick.inspect(scan, simulator.cell).parts]
            for record in compress(part_records(episode, found), counted):
                verdicts[record["defect"]][step].append(record["verdict"])
    simulator.close()
    return {kind: np.array(list(steps.values())) for kind, steps in verdicts.items()}


def counted_parts(simulator, episode):
    """Sound parts, and those whose defect shows: by one measure for every sensor."""
    frame = simulator.stage.render(simulator.world.props())
    damaged, workpieces = frame.defects > 0, episode.scene.workpieces
    areas = np.bincount(
        frame.instances[damaged], (frame.depth[damaged] / frame.intrinsics.fx) ** 2, len(workpieces) + 1
    )
    return [
        not each.defects or area >= LEAST_IN_VIEW for each, area in zip(workpieces, areas[1:], strict=True)
    ]


def deepened(workpiece, step):
    defects = (replace(d, depth=DEPTHS[d.kind][step] / 1000, rim_height=0.0) for d in workpiece.defects)
    return replace(workpiece, defects=tuple(defects))


def draw(axes, name, verdicts):
    for kind, depths in DEPTHS.items():
        recall, held = (verdicts[kind] == "defective").mean(axis=1), (verdicts[kind] != "clean").mean(axis=1)
        axes.plot(depths, recall, "o-", color=INKS[kind], label=f"{kind}: defective")
        axes.plot(depths, held, ":", color=INKS[kind], label=f"{kind}: defective or unsure")
        print(
            f"{name:17} {kind:8} of {verdicts[kind].shape[1]:3}",
            *(f"{d} mm {r:.2f} " for d, r in zip(depths, recall, strict=True)),
        )
    rejected, unsure = (verdicts[None] == "defective"), (verdicts[None] == "unsure")
    print(
        f"{name:17} sound: {rejected.sum()}/{rejected.size} rejected, {unsure.mean():.3f} unsure", flush=True
    )
    axes.set(title=name, xscale="log", ylim=(-0.03, 1.03))
    axes.set_xticks([0.2, 0.5, 1, 2, 5], ["0.2", "0.5", "1", "2", "5"])
    axes.minorticks_off()
    axes.grid(alpha=0.3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=20270104)
    parser.add_argument("--scenes", type=int, default=100)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs/images/recall.png")
    options = parser.parse_args()
    figure, panels = plt.subplots(2, 3, figsize=(11, 6.4), sharex=True, sharey=True, layout="constrained")
    for axes, (name, camera) in zip(panels.flat, CAMERAS.items(), strict=True):
        draw(axes, name, measure(camera, options.seed, options.scenes))
    figure.supxlabel("Depth of the defect (mm)")
    figure.supylabel("Share of defective parts (simulated)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(options.out, dpi=100)
