"""Point-level scores on scans of one surface: pointSGRADE's simulated patches, and real cracked concrete."""

import sys
from pathlib import Path

import numpy as np
import trimesh

import dentpick
from dentpick.evaluation.measures import auroc

ONE_SURFACE = dentpick.Cell().replace(inspection={"table": False})


def f1(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def samples(folder):
    for i in range(3):
        points, truth = (np.load(folder / f"free_form/{name}_{i}.npy") for name in ("points", "true_label"))
        for unit, scale in ("millimetres", 1e-3), ("metres", 1.0):  # the files name no unit
            yield f"free_form {i} as {unit}", dentpick.Scan(points * scale), truth
    for name in ("column2", "slab2"):
        cloud = trimesh.load(folder / f"concrete/{name}.ply", process=False)
        points, truth = np.array(cloud.vertices), np.load(folder / f"concrete/{name}_mask.npy")
        yield name, dentpick.Scan(points), truth
        yield f"{name} with colour", dentpick.Scan(points, colors=cloud.visual.vertex_colors[:, :3]), truth


if __name__ == "__main__":
    for name, scan, truth in samples(Path(sys.argv[1])):
        cell = dentpick.Cell() if "free" in name else ONE_SURFACE  # flat concrete passes for a table
        inspection, truth = dentpick.inspect(scan, cell), truth.ravel() > 0
        heat = inspection.defect_map
        verdicts = ", ".join(f"{part.verdict} with {len(part.defects)} defects" for part in inspection.parts)
        print(f"{name:28} F1 {f1(heat >= 0.5, truth):.3f}  AUROC {auroc(heat, truth):.3f}  {verdicts}")
