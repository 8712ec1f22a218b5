"""Generated plates with a crack right across them, and sound ones with features that resemble a crack."""

import argparse
from collections import Counter

import numpy as np
from surfaces import ONE_SURFACE

import dentpick


def vee(across, width):
    return np.maximum(1 - np.abs(across) / (width / 2), 0)


def plates(rng, scattered):
    """100 mm squares: each one's name, points, colours and the points in its crack."""
    x, y = (rng.random((2, 150**2)) if scattered else np.indices((150, 150)).reshape(2, -1) / 150) * 100 - 50
    turn, width, depth = rng.uniform((0, 1.5, 0.8), (np.pi, 4, 2.5))
    across, along = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)

    def wander():
        return sum(np.sin(along / wave + rng.uniform(0, 7)) for wave in rng.uniform(2, 8, 4)) / 2

    course = vee(across - 2 * wander(), width)
    crack, noise = -depth * np.exp(0.5 * wander()) * course, rng.normal(0, 0.1, len(x))
    heights = {
        "crack": crack,
        "crack over a crease": crack - 0.4 * np.abs(along),
        "crease": -depth / 2 * np.abs(across),
        "valley": depth / 2 * np.abs(across),
        "step": depth * (across > 0),
        "groove": -depth * vee(across, width),
        "slot": -depth * (np.abs(across) < width / 2),
        "ring": -depth * vee(np.hypot(x, y) - 35, width),
        "crossed grooves": -np.maximum(depth * vee(across, width), 2 * depth * vee(along, width)),
        "ribs": depth * np.maximum(vee(across % 40 - 20, width), vee(along % 40 - 20, width)),
        "ink": 0 * x,
        "noisy ink": 3 * np.exp(0.5 * wander()) * noise * (course > 0),
    }
    for name, height in heights.items():
        grey = 180 - 120 * course * ("ink" in name or "crack" in name) + rng.normal(0, 2, len(x))
        points = np.column_stack([x, y, 400 - height + noise]) / 1e3
        yield name, points, np.repeat(grey[:, None], 3, axis=1).astype(np.uint8), course > 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=20270104)
    parser.add_argument("--count", type=int, default=20)
    options = parser.parse_args()
    rng, verdicts, marked = np.random.default_rng(options.seed), {}, {}
    for i in range(options.count):
        for name, points, colors, truth in plates(rng, scattered=i % 2):
            scan = dentpick.Scan(points, colors=colors if i % 4 > 1 else None)
            inspection = dentpick.inspect(scan, ONE_SURFACE)
            verdicts.setdefault(name, Counter())[inspection.parts[0].verdict] += 1
            marked.setdefault(name, []).append((inspection.defect_map[truth] >= 0.5).mean())
    for name, counts in verdicts.items():
        print(f"{name:20} {dict(counts)}" + f"; {np.mean(marked[name]):.0%} marked" * ("crack" in name))
