"""Generated free-form sheets with pits and bumps, at several scales, densities and noise levels."""

import argparse

import numpy as np
from surfaces import ONE_SURFACE, f1

import dentpick


def sheet(rng, side, count, noise, relief=0.05, defects=5, scattered=False):
    """A wavy square seen from three sides off, and which of its points lie on a defect.

    `noise` and `relief` are shares of the side.
    """
    across = round(count**0.5)
    x, y = rng.random((2, count)) if scattered else np.indices((across, across)).reshape(2, -1) / across
    waves = rng.normal(size=(5, 4)) * (4, 4, 3, relief / 2)
    z = sum(height * np.sin(a * x + b * y + phase) for a, b, phase, height in waves)
    damage = np.zeros_like(z)
    for spot in rng.permutation(9)[:defects]:
        cx, cy = 0.22 + 0.28 * np.array(divmod(spot, 3)) + rng.uniform(-0.04, 0.04, 2)
        radius = rng.uniform(0.025, 0.06)
        share = np.minimum(np.hypot(x - cx, y - cy) / radius, 1)
        profile = [1 - share, 1 - share**2, (1 - share**2) ** 2][rng.integers(3)]
        damage += rng.choice([-1, 1]) * rng.uniform(0.3, 0.8) * radius * profile
    points = np.column_stack([x - 0.5, y - 0.5, 3 + z + damage + rng.normal(0, noise, len(z))])
    return points * side, damage != 0


CASES = {  # side in metres, points, noise
    "40 mm": (0.04, 22_500, 0.001),
    "100 mm": (0.1, 15_000, 0.001),
    "100 mm, noisy": (0.1, 15_000, 0.003),
    "100 mm, noise-free": (0.1, 15_000, 0.0),
    "100 mm, dense": (0.1, 200_000, 0.0005),
    "300 mm": (0.3, 100_000, 0.0003),
    "2 m": (2.0, 40_000, 0.0005),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=20270104)
    parser.add_argument("--count", type=int, default=12, help="sheets of each case, sound and damaged")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    for name, case in CASES.items():
        scores, verdicts = [], []
        cell = ONE_SURFACE if case[0] > 0.1 else dentpick.Cell()  # bumps over 6 mm high pass for parts
        for i in range(options.count):
            shape = {"relief": (0.0, 0.02, 0.08)[i % 3], "scattered": i % 2}
            points, truth = sheet(rng, *case, **shape)
            scores.append(f1(dentpick.inspect(dentpick.Scan(points), cell).defect_map >= 0.5, truth))
            sound = dentpick.inspect(dentpick.Scan(sheet(rng, *case, **shape, defects=0)[0]), cell)
            verdicts += [part.verdict for part in sound.parts]
        print(
            f"{name:20} point F1 mean {np.mean(scores):.3f}, least {min(scores):.3f};"
            f" sound sheets: {verdicts.count('defective')} defective, {verdicts.count('unsure')} unsure",
            flush=True,
        )
