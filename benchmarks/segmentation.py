"""Instance F-measure on the mOSD Kinect scenes (A. Richtsfeld et al., relabelled by S. Alexandrov)."""

import sys
from pathlib import Path

import numpy as np
from pypcd4 import PointCloud

import dentpick

APART = {"learn0", "test12", "learn33", "learn34"}


def matches(found, truth):
    """How many parts overlap a true instance by half, how many were found, and how many there are."""
    overlap = np.zeros((found.max() + 1, truth.max() + 1))
    np.add.at(overlap, (found, truth), 1)
    union = overlap.sum(axis=1, keepdims=True) + overlap.sum(axis=0) - overlap
    hits = (overlap >= 0.5 * np.maximum(union, 1))[1:, 1:].any(axis=1).sum()
    return np.array([hits, found.max(), len(np.unique(truth[truth > 0]))])


def main(folder):
    totals = {"apart": 0, "touching": 0}
    for path in sorted(folder.glob("*.pcd")):
        inspection = dentpick.inspect(dentpick.read_scan(path))
        counts = matches(inspection.labels, PointCloud.from_path(path).pc_data["label"].astype(int) // 10)
        totals["apart" if path.stem in APART else "touching"] += counts
        verdicts = ", ".join(f"{part.shape} {part.verdict}" for part in inspection.parts)
        print(f"{path.stem}: {counts[0]} right of {counts[1]} found and {counts[2]} true: {verdicts}")
    for name, (hits, found, true) in totals.items():
        print(f"{name}: F {2 * hits / (found + true):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
