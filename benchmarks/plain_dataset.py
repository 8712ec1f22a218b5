"""The peer: scenes from PyBullet's camera, saved by Pillow. Usage: COUNT WORKERS FOLDER [bare]

Half its parts have a dent, and its depth has noise. `bare` leaves out both, and takes PyBullet's own shapes.
Either way it has one camera, one light and no shadows, and does not check that a defect shows.
"""

import json
import multiprocessing
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pybullet
from PIL import Image

WIDTH, HEIGHT, NEAR, FAR = 640, 480, 0.05, 3.0


def draw_shape(rng, is_bare):
    half, is_round, color = rng.uniform(0.02, 0.03), rng.random() < 0.5, [*rng.random(3), 1]
    if is_bare:
        form = pybullet.GEOM_CYLINDER if is_round else pybullet.GEOM_BOX
        sizes = {"halfExtents": [half] * 3, "radius": half, "length": 2 * half}
        return pybullet.createVisualShape(form, rgbaColor=color, **sizes), half
    import trimesh

    mesh = trimesh.creation.cylinder(half, 2 * half, 96) if is_round else trimesh.creation.box([2 * half] * 3)
    if rng.random() < 0.5:
        ball = trimesh.creation.icosphere(2, 0.007).apply_translation((0, -half - 0.003, 0))
        mesh = mesh.difference(ball)
    triangles = {"vertices": mesh.vertices.tolist(), "indices": mesh.faces.ravel().tolist()}
    return pybullet.createVisualShape(pybullet.GEOM_MESH, rgbaColor=color, **triangles), half


def write_scene(folder, is_bare, index):
    if not pybullet.isConnected():
        pybullet.connect(pybullet.DIRECT)
    rng, parts = np.random.default_rng(index), []
    pybullet.resetSimulation()
    table = pybullet.createVisualShape(pybullet.GEOM_BOX, halfExtents=(1.2, 1.0, 0.05))
    pybullet.createMultiBody(0, -1, table, (0, 0.2, -0.05))
    for _ in range(rng.integers(3, 7)):
        shape, half = draw_shape(rng, is_bare)
        position = [*rng.uniform((-0.2, -0.15), (0.2, 0.15)), half]
        turn = pybullet.getQuaternionFromEuler((0, 0, rng.uniform(0, 6.28)))
        parts.append([pybullet.createMultiBody(0, -1, shape, position, turn), position, turn])
    view = pybullet.computeViewMatrix((0, -0.46, 0.8), (0, 0, 0), (0, 0, 1))
    projection = pybullet.computeProjectionMatrixFOV(26.6, WIDTH / HEIGHT, NEAR, FAR)
    *_, rgba, buffer, masks = pybullet.getCameraImage(WIDTH, HEIGHT, view, projection)
    depth = FAR * NEAR / (FAR - (FAR - NEAR) * np.reshape(buffer, (HEIGHT, WIDTH)))
    if not is_bare:
        depth += rng.normal(0, 1e-4, depth.shape)
    Image.fromarray(np.reshape(rgba, (HEIGHT, WIDTH, 4))[..., :3]).save(folder / f"{index}_rgb.png")
    Image.fromarray((depth * 1e4).astype(np.uint16)).save(folder / f"{index}_depth.png")
    Image.fromarray(np.reshape(masks, (HEIGHT, WIDTH)).astype(np.uint8)).save(folder / f"{index}_mask.png")
    (folder / f"{index}.json").write_text(json.dumps(parts))


if __name__ == "__main__":
    count, workers, folder = int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
    folder.mkdir()
    with multiprocessing.Pool(workers) as pool:
        pool.map(partial(write_scene, folder, "bare" in sys.argv[4:]), range(count))
