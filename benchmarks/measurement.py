"""How well simulated defects in the `paper` scenario are outlined, named and measured."""

import argparse

import numpy as np

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.transforms import apply, unit
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.measures import auroc
from dentpick.evaluation.summary import defect_f1
from dentpick.evaluation.trial import part_records

GROUPS = {  # kind, and the range of the cosine of incidence
    "dents": ("dent", -1, 1),
    "dents within 60° of head on": ("dent", 0.5, 1),
    "dents on steeper faces": ("dent", -1, 0.5),
    "scratches": ("scratch", -1, 1),
}


def pairs(episode, found):
    """Each true defect on a part found defective, the nearest one reported, and its cosine of incidence."""
    for workpiece in episode.scene.workpieces:
        for part in found:
            if (
                workpiece.defects
                and part.defects
                and np.linalg.norm(part.center - workpiece.solid.center) < 0.015
            ):
                center = apply(workpiece.solid.pose, workpiece.defects[0].center)
                normal = workpiece.solid.pose[:3, :3] @ workpiece.defects[0].site.normal
                facing = normal @ unit(episode.camera.calibration[:3, 3] - center)
                nearest = min(part.defects, key=lambda defect: np.linalg.norm(defect.center - center))
                yield workpiece.defects[0], nearest, facing


def main(sensor, seed, scenes):
    simulator = Simulator(DEFAULT_CELL.replace(camera={"sensor": sensor}))
    records, matched, heat, damaged = [], [], [], []
    for index in range(scenes):
        episode = Episode(simulator, seed, index)
        scan, frame = episode.camera.capture(), simulator.stage.render(simulator.world.props())
        inspection = dentpick.inspect(scan, simulator.cell)
        found = [part.moved(scan.T_world_scan) for part in inspection.parts]
        records += part_records(episode, found)
        matched += pairs(episode, found)
        on_part = np.isin(frame.instances.ravel(), range(1, 255)) & np.isfinite(scan.points[:, 2])
        heat.append(inspection.defect_map[on_part])
        damaged.append(frame.defects.ravel()[on_part] > 0)
    sound = [record["verdict"] for record in records if not record["defect"]]
    print(f"part F1 {defect_f1(records):.3f}; sound rejected {sound.count('defective')}/{len(sound)}")
    print(f"point AUROC {auroc(np.concatenate(heat), np.concatenate(damaged)):.4f}")
    right = [true.kind == seen.kind for true, seen, _ in matched]
    print(f"dent or scratch {np.mean(right):.3f} of {len(right)}")
    for flag, name in (False, "measured"), (True, "flagged as estimates"):
        dents = [(true, seen) for true, seen, _ in matched if true.kind == "dent"]
        sizes = [abs(seen.depth - true.depth) for true, seen in dents if seen.depth_is_estimate == flag]
        print(f"depth of {len(sizes)} dents {name}, mm: mean error {np.mean(sizes) * 1e3:.2f}")
    for name, (kind, low, high) in GROUPS.items():
        group = [(true, seen) for true, seen, facing in matched if true.kind == kind and low < facing <= high]
        errors = np.array([seen.depth - true.depth for true, seen in group]) * 1e3
        sizes = np.abs(errors)
        print(
            f"depth of {len(errors)} {name}, mm: bias {np.median(errors):+.2f},"
            f" mean error {sizes.mean():.2f}, median {np.median(sizes):.2f},"
            f" within 0.3 mm {(sizes <= 0.3).mean():.2f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sensor", default="laser", choices=["ideal", "laser", "structured"])
    parser.add_argument("--seed", type=int, default=20270104)
    parser.add_argument("--scenes", type=int, default=300)
    main(**vars(parser.parse_args()))
