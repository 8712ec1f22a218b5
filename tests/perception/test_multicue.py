import importlib.util
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

import dentpick
from dentpick.cell.voxels import centroids
from dentpick.perception.defects import cues

MULTICUE = dentpick.Cell().replace(inspection={"detector": "multicue"})


@pytest.fixture(scope="module")
def scan(bench, part):
    return bench([part("cube", -0.08, defect="dent"), part("cylinder", 0.08)]).camera.capture()


@pytest.fixture(scope="module")
def peer():
    pytest.importorskip("open3d")
    spec = importlib.util.spec_from_file_location(
        "peer", Path(__file__).parents[2] / "benchmarks/paper_cues.py"
    )
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.mark.parametrize("radius", cues.RADII)
def test_the_cues_match_a_separate_implementation(peer, radius, monkeypatch):
    monkeypatch.setattr(cues, "POINTS_AT_ONCE", 700)
    x, y = np.random.default_rng(0).uniform(-0.03, 0.03, (2, 2000))
    points = np.column_stack([x, y, 0.8 + 0.003 * np.sin(150 * x) * np.cos(90 * y)])
    theirs = peer.cues(points, KDTree(points), radius)
    np.testing.assert_allclose(cues.five_cues(points, np.zeros(3), radius), theirs, atol=1e-4)


def test_the_score_is_equation_6_and_decides_the_verdict(peer, scan):
    inspection = dentpick.inspect(scan, MULTICUE)
    assert len(inspection.parts) == 2
    for found in inspection.parts:
        voxels, _ = centroids(found.moved(inspection.table.T_table_scan).points, 0.005)
        assert found.score == pytest.approx(peer.part_score(voxels), abs=0.02)
        assert (found.verdict == "defective") == bool(found.defects) == (found.score > 0.45)


def test_the_cues_single_out_a_pit_in_a_plane():
    x, y = np.indices((60, 60)).reshape(2, -1) * 0.001 - 0.03
    points = np.column_stack([x, y, -0.003 * np.exp(-(x**2 + y**2) / 0.005**2)])
    shape_cues = cues.five_cues(points, np.array([0, 0, 1.0]), 0.005)[:4]
    assert shape_cues[:, np.hypot(x, y) < 0.003].mean(axis=1).min() > 0.9
    assert shape_cues[:, np.hypot(x, y) > 0.022].max() < 0.01


def test_a_defect_is_explained_only_when_asked(scan, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(cues, "five_cues")
        (dent,) = dentpick.inspect(scan).parts[0].defects
    explanation = dent.to_dict()["cues"]
    assert tuple(explanation) == cues.NAMES
    assert min(explanation["curvature"], explanation["plane_residual"]) > 0.4
    assert pickle.loads(pickle.dumps(dent)).cues == explanation


def test_a_defect_with_no_place_has_no_cues(scan):
    cube = dentpick.inspect(scan).parts[0]
    wrong_size = replace(cube.defects[0], footprint=np.empty((0, 3)), cues={})
    assert cues.explained(replace(cube, defects=(wrong_size,)), scan.origin).defects[0].cues == {}
