"""How much the process grows over 2,000 resets of the environment."""

import resource
from pathlib import Path

import gymnasium

WARM_UP, RESETS = 50, 2000


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


env = gymnasium.make("dentpick:dentpick/Pick-v0")
for seed in range(WARM_UP + RESETS):
    if seed == WARM_UP:
        before = resident_megabytes()
    env.reset(seed=seed)
print(f"{before:.0f} MB, then {resident_megabytes() - before:+.1f} MB over {RESETS} resets")
