"""Whether a scan gets the same verdicts in the table's frame as in the camera's."""

import argparse

import numpy as np

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.transforms import Z, apply, rigid, rotation, unit
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.trial import part_records

CAMERAS = {
    "laser": {},
    "structured": {"sensor": "structured"},
    "vizum": {"sensor": "vizum", "mount_height": 0.4},
}


def compare(name, seed, scenes):
    simulator, rng = Simulator(DEFAULT_CELL.replace(camera=CAMERAS[name])), np.random.default_rng(seed)
    same, angles = {}, {}
    for index in range(scenes):
        episode = Episode(simulator, seed, index)
        scan, turn = episode.camera.capture(), rigid(rotation(Z, rng.uniform(0, 2 * np.pi)))
        T_file_camera = turn @ scan.T_world_scan
        points = apply(T_file_camera, scan.points)
        expected = verdicts(
            episode, dentpick.inspect(dentpick.Scan(scan.points, scan.grid)), scan.T_world_scan
        )
        forms = {
            "shuffled": (rng.permutation(points),),
            "shuffled, to 0.1 mm": (rng.permutation(points).round(4),),
        }
        for form, cloud in ({"organised": (points, scan.grid)} | forms if scan.grid else forms).items():
            found = dentpick.inspect(dentpick.Scan(*cloud))
            same.setdefault(form, []).extend(
                a == b for a, b in zip(verdicts(episode, found, turn.T), expected, strict=True)
            )
            angles.setdefault(form, []).append(
                np.arccos(min(1, unit(found.scan.origin) @ unit(T_file_camera[:3, 3])))
            )
    for form, matches in same.items():
        typical, worst = np.degrees(np.percentile(angles[form], [50, 100]))
        print(
            f"{name:10} {form:20} same {sum(matches)}/{len(matches)}",
            f" sensor off by {typical:.2f}° (at most {worst:.2f}°)",
        )


def verdicts(episode, inspection, T_world_scan):
    records = part_records(episode, [part.moved(T_world_scan) for part in inspection.parts])
    return [(record["seen_as"], record["verdict"]) for record in records]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=20270104)
    parser.add_argument("--scenes", type=int, default=60)
    options = parser.parse_args()
    for name in CAMERAS:
        compare(name, options.seed, options.scenes)
