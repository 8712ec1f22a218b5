"""Simulated parts that no primitive fits, sound and damaged, inspected with no reference."""

import argparse
import math
from collections import Counter

import numpy as np
from manifold3d import Manifold

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.transforms import Z, apply, invert, rigid, rotation, unit
from dentpick.objects.defects import Defect, draw_size
from dentpick.objects.mesh import Mesh
from dentpick.objects.sites import Site
from dentpick.sim.camera import camera_stage
from dentpick.sim.sensor import PRESETS, Sensor
from dentpick.sim.stage import Prop


def block(x, y, z, at=(0, 0, 0)):
    return Manifold.cube((x, y, z)).translate((at[0] - x / 2, at[1] - y / 2, at[2]))


def rod(radius, height, at=(0, 0, 0), top=None):
    return Manifold.cylinder(height, radius, radius if top is None else top, 96).translate(at)


def pebble():
    def warp(v):
        return v * (1 + 0.12 * np.sin(v[:, :1] / 14 + 1) * np.cos(v[:, 1:2] / 17)) * (1.4, 1, 0.7)

    return Manifold.sphere(35, 200).warp_batch(warp).translate((0, 0, 15)).trim_by_plane((0, 0, 1), 0)


def rounded(radius):
    corners = [(x * (42 - radius), y * (30 - radius), 30 - radius) for x in (-1, 1) for y in (-1, 1)]
    balls = [Manifold.sphere(radius, 64).translate(corner) for corner in corners]
    return Manifold.batch_hull([*balls, block(84 - 2 * radius, 60 - 2 * radius, 1)])


def wavy():
    def warp(v):
        return v + np.outer(v[:, 2] / 20 * 4 * np.sin(v[:, 0] / 13) * np.cos(v[:, 1] / 20), Z)

    return block(100, 70, 20).refine_to_length(1.2).warp_batch(warp)


BODIES = {  # in millimetres
    "ball": lambda: Manifold.sphere(32, 200).translate((0, 0, 32)),
    "pebble": pebble,
    "wavy": wavy,
    "filleted": lambda: rounded(10),
    "bracket": lambda: block(80, 50, 8) + block(8, 50, 45, (-36, 0, 0)) - rod(5, 20, (22, 0, -1)),
    "stepped": lambda: block(90, 50, 15) + block(60, 50, 16, (15, 0, 0)) + block(30, 50, 30, (30, 0, 0)),
    "flange": lambda: rod(45, 8) + rod(20, 30) - rod(8, 40) - rod(3, 9, (33, 0, 0)) - rod(3, 9, (-33, 0, 0)),
    "roof": lambda: Manifold.batch_hull([block(80, 60, 14), block(80, 1, 19), block(86, 20, 2)]),
    "knob": lambda: rod(36, 12) + rod(36, 10, (0, 0, 12), 24) + rod(12, 14, (0, 0, 22), 0),
    "pocketed": lambda: (
        block(90, 60, 12) + block(20, 60, 30, (35, 0, 0)) - rod(6, 9, (-25, 12, 9)) + rod(5, 14, (0, -12, 0))
    ),
}


def scan_of(body, kind, stage, model, rng):
    """The body somewhere on the table, with a defect of that kind on surface that faces the camera."""
    pose = rigid(rotation(Z, rng.uniform(0, math.tau)), (*rng.uniform(-0.08, 0.08, 2), 0))
    body, numbers = body.scale([1e-3] * 3), {}
    if kind:
        size = draw_size(kind, rng)
        site = _open_site(Mesh.of(body), pose, stage, size.length / 2, rng)
        profile = rng.choice(["round", "pointed", "flat", "soft"][: 4 if kind == "dent" else 2])
        cutter = Defect(kind, site, size.length, size.width, size.depth, str(profile)).cutter()
        body, numbers = body - cutter, {cutter.original_id(): 1}
    frame = stage.render([Prop(Mesh.of(body, numbers), pose, (190, 194, 200), 1)])
    return Sensor(model, rng).scan(frame), frame.defects.ravel() > 0


def _open_site(mesh, pose, stage, radius, rng):
    """A spot within 60° of facing the camera, with no edge within `radius`."""
    frame = stage.render([Prop(mesh, pose, (0, 0, 0), 1)])
    T_part_camera = invert(pose) @ stage.T_world_camera
    seen = apply(T_part_camera, stage.intrinsics.back_project(frame.depth)[frame.instances.ravel() == 1])
    while True:
        point = rng.choice(seen)
        near = seen[np.linalg.norm(seen - point, axis=1) < radius] - point
        spreads, axes = np.linalg.eigh(np.cov(near.T)) if len(near) > 20 else (np.ones(3), np.eye(3))
        facing = axes[:, 0] @ unit(T_part_camera[:3, 3] - point)
        is_whole = spreads[1] > 0.23 * radius**2 and spreads[0] < (radius**2 / 0.15) ** 2
        if abs(facing) > 0.5 and is_whole:
            return Site(point, axes[:, 0] * np.sign(facing), False, rng.uniform(0, math.tau))
        radius *= 0.999


def verdict_of(scan, truth):
    """Defective only if the damage itself is marked, where there is any."""
    inspection = dentpick.inspect(scan)
    verdicts, marked = {part.verdict for part in inspection.parts}, inspection.defect_map >= 0.5
    if marked.any():
        return "defective" if not truth.any() or (marked & truth).any() else "misplaced"
    return "clean" if verdicts == {"clean"} else "unsure"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=20270104)
    parser.add_argument("--count", type=int, default=10, help="scans of each body in each state")
    parser.add_argument("--sensor", default="laser", choices=PRESETS)
    options = parser.parse_args()
    stage, rng = camera_stage(DEFAULT_CELL), np.random.default_rng(options.seed)
    totals = {kind: Counter() for kind in (None, "dent", "scratch")}
    for name, build in BODIES.items():
        body = build()
        for kind, total in totals.items():
            scans = (scan_of(body, kind, stage, PRESETS[options.sensor], rng) for _ in range(options.count))
            counts = Counter(verdict_of(*each) for each in scans)
            total += counts
            print(f"{name:9} {kind or 'sound':8} {dict(counts)}", flush=True)
    for kind, total in totals.items():
        print(f"all {kind or 'sound':8} {dict(total)}")
