from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dentpick import parse
from dentpick.cell.config import DEFAULT_CELL as CELL
from dentpick.cell.transforms import Z
from dentpick.evaluation.instructions import satisfying_parts
from dentpick.evaluation.scenes import GAP, defects_in_view
from dentpick.perception.separation.clusters import components
from dentpick.policies.paper.regions import region_grasps
from dentpick.policies.planning import geometric_policy
from dentpick.policies.workspace import Workspace
from dentpick.study.protocol import VALIDATION, Protocol
from dentpick.study.variants import DEFAULT, PAPER, picking

PROTOCOL = Protocol(CELL.replace(inspection={"every_side": False}), seed=3)
METHODS = picking(dict.fromkeys(("mask", "box", "single_cue"), 0.5))


def test_the_split_is_16_and_64_and_balanced():
    scenes = [PROTOCOL.inspection_scene(0, number) for number in range(20)]
    parts = {number: part for scene in scenes for number, part in zip(*scene, strict=True)}
    assert sorted(parts) == list(range(80))
    counts = Counter((n < VALIDATION, part.shape, bool(part.defects)) for n, part in parts.items())
    assert len(counts) == 16
    assert all(count == (2 if is_validation else 8) for (is_validation, *_), count in counts.items())
    for number, part in zip(*PROTOCOL.inspection_scene(1, 7), strict=True):
        assert part.defects == parts[number].defects
        assert not np.allclose(part.solid.pose, parts[number].solid.pose)


def test_there_are_15_commands_of_each_type():
    tasks = [PROTOCOL.command(number)[1] for number in range(60)]
    assert list(Counter((task.defect == "any", not task.location) for task in tasks).values()) == [15] * 4


@pytest.mark.parametrize("trial", range(4))
def test_a_scene_is_spread_out_and_has_an_answer(trial):
    parts = PROTOCOL.pick_scene(0, trial)
    assert satisfying_parts(PROTOCOL.command(trial)[1], parts, CELL)
    assert all(defects_in_view(parts, PROTOCOL.simulator.stage))
    for i, part in enumerate(parts):
        skin = part.solid.surface(0.002)[0]
        assert all(other.solid.distance(skin).min() > GAP - 0.001 for other in parts[:i])


@pytest.fixture(scope="module")
def cubes(bench, part):
    """A sound one on the left and a dented one on the right."""
    return bench(
        [part("cube", -0.08, 0.0, scale=1.1), part("cube", 0.08, 0.0, scale=1.1, defect="dent")]
    ).camera.capture()


def test_the_default_method_is_the_default_policy(cubes):
    task = parse("put the dented cube in the bin")
    assert DEFAULT(cubes, task, CELL).to_dict() == geometric_policy(cubes, task, CELL).to_dict()


def test_the_papers_score_never_refuses(cubes):
    task = parse("pick the scratched cube")
    assert DEFAULT(cubes, task, CELL).status == "no_match"
    assert len(PAPER(cubes, task, CELL).wanted) == 2


@pytest.mark.parametrize("method", ["paper", "language_only", "default"])
def test_a_location_decides_unless_it_is_taken_out(cubes, method):
    def first(method, side):
        return method(cubes, parse(f"pick the cube on the {side}"), CELL).wanted[0].id

    assert [first(METHODS[method], side) for side in ("left", "right")] == [1, 2]
    deaf = replace(METHODS[method], assumes=METHODS["no_location"].assumes)
    assert first(deaf, "left") == first(deaf, "right")


def test_the_papers_clusters_are_open3ds(cubes):
    open3d = pytest.importorskip("open3d", reason="needs the `open3d` extra")
    points = cubes.points[np.isfinite(cubes.points[:, 2])].astype(float)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points)).voxel_down_sample(0.005)
    open3d.utility.random.seed(0)
    rest = cloud.select_by_index(cloud.segment_plane(0.010, 3, 200)[1], invert=True)
    labels, voxels = np.array(rest.cluster_dbscan(0.008, 1)), np.asarray(rest.points)
    for part in (found := PAPER.inspect(cubes, CELL).parts):
        cluster = voxels[labels == labels[np.linalg.norm(voxels - part.center, axis=1).argmin()]]
        assert np.ptp(part.points, axis=0) == pytest.approx(np.ptp(cluster, axis=0), abs=0.008)
    assert len(found) == 2


def test_a_region_grasp_is_centred_on_the_top_and_closes_across_the_short_side(bench, part):
    prism = part("prism", yaw=0.7, scale=1.2)
    workspace = Workspace.of(PAPER.inspect(bench([prism]).camera.capture(), CELL), CELL)
    pose = region_grasps(workspace.parts[0], workspace).grasps[0].pose
    assert pose[:3, 3] == pytest.approx(prism.solid.size[2] * Z, abs=0.003)
    assert pose[:3, 2] == pytest.approx(-Z, abs=0.03)
    assert abs(pose[:3, 0] @ prism.solid.pose[:3, 1]) > 0.98


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=30))
def test_components_are_scipys(links):
    first, second = np.array(links, int).reshape(-1, 2).T.copy()
    theirs = connected_components(coo_array((np.ones(len(links)), (first, second)), (20, 20)), directed=False)
    assert (components(20, first, second) == theirs[1] + 1).all()
