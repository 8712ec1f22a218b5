"""Names and verdicts for a cell's named parts, from one simulated scan of each scene. Nothing is picked.

python benchmarks/named_parts.py examples/parts/cell.toml --count 100 --seed 1
"""

import argparse
from collections import Counter

from dentpick.cell.config import load_cell
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.summary import defect_f1
from dentpick.evaluation.trial import part_records
from dentpick.perception.inspection import inspect

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cell")
parser.add_argument("--count", type=int, default=50)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--scenario", default="paper")
parser.add_argument("--sensor", default="laser")
parser.add_argument("--spawn", nargs="*", default=[], help="shapes and names to draw the scenes from")
arguments = parser.parse_args()

cell = load_cell(arguments.cell).replace(
    camera={"sensor": arguments.sensor}, simulation={"spawn": arguments.spawn}
)
simulator, records = Simulator(cell, arguments.scenario), []
for index in range(arguments.count):
    episode = Episode(simulator, arguments.seed, index)
    scan = episode.camera.capture()
    found = [part.moved(scan.T_world_scan) for part in inspect(scan, cell).parts]
    for workpiece, record in zip(episode.scene.workpieces, part_records(episode, found), strict=True):
        records.append(record)
        if record["seen_as"] != record["shape"] or record["verdict"] != (
            "defective" if record["defect"] else "clean"
        ):
            nearest = min(found, key=lambda part: sum((part.center - workpiece.solid.center) ** 2))
            print(f"scene {index}: {record['shape']} with {record['defect']}: {nearest.describe()}")

named = Counter(
    "right" if r["seen_as"] == r["shape"] else "unnamed" if r["seen_as"] in (None, "other") else "wrong"
    for r in records
)
verdicts = Counter(f"{'defective' if r['defect'] else 'sound'} as {r['verdict']}" for r in records)
print(f"{len(records)} parts, defect F1 {defect_f1(records):.3f}", dict(named), dict(verdicts), sep="\n")
