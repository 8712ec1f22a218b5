import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pypcd4 import PointCloud

from dentpick.cell.scan import Intrinsics
from dentpick.cell.transforms import Z, rigid, rotation
from dentpick.sim.stage import Stage

DETECTOR = "def find_defects(scan):\n    return scan.points[:, 2] * 0\n"
NOTHING_TO_TURN = '[simulation]\nscenario = "paper"\n[simulation.defects]\nshare = 1.0\n'
SIMULATED_CELL = '[inspection]\nevery_side = false\n[simulation]\nscenario = "paper"\n'


def write_pcd(path, scan):
    rows = np.column_stack([scan.points, PointCloud.encode_rgb(scan.colors)])
    cloud = PointCloud.from_xyzrgb_points(rows)
    cloud.metadata.height, cloud.metadata.width = scan.grid
    cloud.save(path)


@pytest.fixture(scope="session")
def readers_files(tmp_path_factory, bench, part):
    """What the examples take a reader to have."""
    folder = tmp_path_factory.mktemp("reader")
    parts = [
        part("cube", -0.11, 0.02, defect="dent"),
        part("cone", 0.0, -0.03, yaw=0, defect="dent", toward=(0, -1, 0)),
        part("cube", 0.11, 0.04, defect="scratch"),
        part("cylinder", 0.0, 0.09),
    ]
    for turns, name in enumerate(["front", "right", "back", "left"]):
        turn = rigid(rotation(Z, -turns * np.pi / 2))
        setup = bench([replace(each, solid=each.solid.moved(turn)) for each in parts])
        write_pcd(folder / f"{name}.pcd", setup.camera.capture())
    (folder / "scan.pcd").symlink_to("front.pcd")
    for label, workpiece in ("good", parts[3]), ("dented", parts[0]):
        (folder / "my_scans" / label).mkdir(parents=True)
        write_pcd(folder / "my_scans" / label / "1.pcd", bench([workpiece]).camera.capture())
    setup = bench(parts)
    stage = Stage(setup.cell, Intrinsics(640, 480, 616.5, 616.5, 311.4, 231.1), setup.stage.T_world_camera)
    depth = np.nan_to_num(stage.render(setup.world.props()).depth, posinf=0)
    Image.fromarray((1000 * depth).round().astype(np.uint16)).save(folder / "depth.png")
    (folder / "my_module.py").write_text(DETECTOR)
    (folder / "cell.toml").write_text(SIMULATED_CELL)
    shutil.copytree(Path(__file__).parents[2] / "examples", folder / "examples")
    with (folder / "examples" / "emulated.toml").open("a") as file:
        file.write(NOTHING_TO_TURN)
    return folder
