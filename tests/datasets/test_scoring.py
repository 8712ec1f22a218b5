import json
import sys

import numpy as np
import pytest

from dentpick.cli.main import run

DETECTORS = """
import numpy as np
def everything(scan): return np.ones(len(scan.points))
def height(scan): return scan.points[:, 2] / 0.01
def short(scan): return [1.0]
"""


@pytest.fixture
def score(tmp_path, monkeypatch):
    (tmp_path / "my_detectors.py").write_text(DETECTORS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "my_detectors", raising=False)

    def run_score(folder, *options, out="scores"):
        status = run(["score", str(folder), "--out", out, "--workers", "1", *options])
        return status or json.loads((tmp_path / out / "summary.json").read_text())

    return run_score


@pytest.fixture
def sorted_scans(tmp_path):
    """Flat patches, each with one point raised by so many millimetres."""
    for name, rise in {"Good/a": 1, "Good/b": 6, "bent/a": 9, "bent/b": 8, "cracked/a": 3}.items():
        points = np.c_[np.indices((10, 10)).reshape(2, -1).T * 0.01 + 0.01, np.zeros(100)]
        points[7, 2] = rise / 1000
        (tmp_path / "scans" / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / f"scans/{name}.npy", points)
    np.save(tmp_path / "scans/bent/a.mask.npy", np.isin(np.arange(100), (7, 8)))
    (tmp_path / "scans/bent/notes.md").touch()
    return tmp_path / "scans"


def test_a_users_detector_is_scored_as_by_hand(score, sorted_scans):
    summary = score(sorted_scans, "--detector", "my_detectors:height", "--units", "m")
    measures = [
        summary[name] for name in ("count", "precision", "recall", "auroc", "point_f1", "point_auroc")
    ]
    assert measures == pytest.approx([5, 2 / 3, 2 / 3, 5 / 6, 2 / 3, 0.75])


@pytest.mark.parametrize("options", ["--format mvtec3d --count 32", "--format points --count 4 --seed 1"])
def test_the_built_in_detector_beats_flagging_everything(score, dataset, options):
    folder, scenes = dataset(options)
    parts = [bool(part["defects"]) for scene in scenes if scene["split"] == "test" for part in scene["parts"]]
    ours, blind = score(folder), score(folder, "--detector", "my_detectors:everything", out="blind")
    assert (blind["parts"], blind["recall"], blind["point_auroc"]) == (len(parts), 1, 0.5)
    assert blind["precision"] == pytest.approx(np.mean(parts))
    assert ours["f1"] > max(blind["f1"], 0.9)
    assert ours["point_auroc"] > 0.95


@pytest.mark.parametrize(
    ("folder", "detector", "cause"),
    [
        ("scans", "my_detectors:short", "one number for each"),
        ("scans", "math:sqrt", "math:sqrt raised TypeError"),
        ("scans", "my_detectors:absent", "no function"),
        ("scans", "nowhere:f", "cannot be imported"),
        ("scans", "a b:c", "module:function"),
        ("scans/bent", "residual", 'folder "good"'),
        ("missing", "residual", "not a folder"),
    ],
)
def test_bad_input_is_named(score, sorted_scans, capsys, folder, detector, cause):
    assert score(folder, "--detector", detector, "--units", "m") == 2
    assert cause in capsys.readouterr().err
