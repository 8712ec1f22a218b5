"""A frame, a grasp and a whole trial, beside their peers, turn about, on one thread each."""

import statistics
import time
from dataclasses import replace

import numpy as np
from paper_cues import defect_scores
from sizes import shuffled
from threadpoolctl import threadpool_limits

from dentpick.cell.config import DEFAULT_CELL as CELL
from dentpick.cell.task import Task
from dentpick.cell.transforms import invert, rigid
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.trial import record_of, run_episode
from dentpick.policies.planning import geometric_policy
from dentpick.sim.bullet import Bullet, position_and_quaternion, pybullet
from dentpick.sim.sensor import PRESETS, Sensor
from dentpick.sim.stage import furniture

SEED, SCENES, REPEATS = 20270402, 20, 3
OVER_THE_PARTS = np.array([0.0, 0.0, 0.13])
CLOUDS = {
    "organised, with colour": lambda scan: scan,
    "organised, depth alone": lambda scan: replace(scan, colors=None),
    "unordered": shuffled,
}


def medians(jobs):
    """Median milliseconds of each job, after one call to warm it."""
    times = {name: [] for name in jobs}
    for _ in range(REPEATS + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(1e3 * (time.perf_counter() - start))
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def tiny_renderer(simulator):
    """`getCameraImage` on the same meshes, poses and lens."""
    bullet, lens = Bullet(), simulator.stage.intrinsics
    for mesh, pose, color, _ in furniture(CELL) + simulator.world.props():
        shape = bullet.createVisualShape(
            pybullet.GEOM_MESH,
            vertices=mesh.vertices.tolist(),
            indices=mesh.faces.ravel().tolist(),
            rgbaColor=[*np.divide(color, 255), 1],
        )
        bullet.createMultiBody(0, -1, shape, *position_and_quaternion(pose))
    view = (np.diag([1, -1, -1, 1]) @ invert(simulator.stage.T_world_camera)).T.ravel().tolist()
    vertical_fov = np.degrees(2 * np.arctan(lens.height / 2 / lens.fy))
    projection = pybullet.computeProjectionMatrixFOV(vertical_fov, lens.width / lens.height, 0.05, 3)
    return lambda: bullet.getCameraImage(
        lens.width, lens.height, view, projection, renderer=pybullet.ER_TINY_RENDERER
    )


def time_frame(simulator, index):
    arm = Episode(simulator, SEED, index).devices.arm
    arm.move_linear(rigid(arm.state().T_world_tool[:3, :3], OVER_THE_PARTS))
    sensor = Sensor(PRESETS["laser"], np.random.default_rng(index))

    def render():
        return simulator.stage.render(simulator.world.props())

    assert (render().instances == 255).mean() > 0.02, "the arm must be in view"
    return medians(
        {
            "peer": tiny_renderer(simulator),
            "noise-free": render,
            "with the sensor model": lambda: sensor.measure(render()),
        }
    )


def time_grasp(simulator, index, as_cloud):
    episode = Episode(simulator, SEED, index, parts=4)
    scan, task = as_cloud(episode.camera.capture()), episode.instruction.task
    return medians(
        {
            "peer": lambda: defect_scores(scan.points),
            "the trial's instruction": lambda: geometric_policy(scan, task, CELL),
            "any part": lambda: geometric_policy(scan, Task(), CELL),
        }
    )


def report(title, rows):
    means = {name: statistics.mean(row[name] for row in rows) for name in rows[0]}
    peer = means.pop("peer")
    print(f"{title}: {peer:.1f} ms")
    for name, mine in means.items():
        print(f"  dentpick, {name}: {mine:.1f} ms, {peer / mine:.2f}×")


@threadpool_limits.wrap(1)
def main():
    simulator = Simulator(CELL)
    report("640×480 frame by getCameraImage", [time_frame(simulator, i) for i in range(SCENES)])
    for name, as_cloud in CLOUDS.items():
        rows = [time_grasp(simulator, i, as_cloud) for i in range(2 * SCENES)]
        report(f"The paper's preprocessing and cues, {name}", rows)
    run_episode(Episode(simulator, SEED, 0))
    start, simulated = time.perf_counter(), []
    for index in range(3 * SCENES):
        episode = Episode(simulator, SEED, index)
        simulated.append(record_of(episode, run_episode(episode))["simulated_time"])
    speed = sum(simulated) / (time.perf_counter() - start)
    print(f"Whole trials: {speed:.1f}× real time, the longest {max(simulated):.1f} s")
