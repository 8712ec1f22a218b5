import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dentpick.evaluation.baseline import compare
from dentpick.evaluation.measures import holm
from dentpick.real.records.layout import save_scan

EXAMPLE = Path(__file__).parents[2] / "examples/test_cell.py"


def trials(failed=(), count=60, error=0.001):
    return [
        {"index": i, "instruction": "", "success": i not in failed, "wrong_part": 0, "parts": []}
        | {"simulated_time": 5.0, "grasp_error": error * (1 + i / 100)}
        for i in range(count)
    ]


@pytest.mark.parametrize(
    ("before", "after", "p"),
    [
        ((), range(4), 1 / 16),
        ((), range(5), 1 / 32),
        ((9,), range(7), 9 / 256),
        (range(20), range(25), 1 / 32),
    ],
)
def test_only_the_trials_that_changed_count(before, after, p):
    result = compare(trials(before), trials(after))
    assert result["measures"]["failures"]["p"] == pytest.approx(p)
    assert result["losses"] == ["failures"] * (p < 0.05)
    assert result["newly_failed"] == sorted({*after} - {*before})


def test_a_gain_or_a_trifle_is_no_loss_but_a_millimetre_is():
    assert compare(trials(range(20)), trials(count=40, error=0.0011))["losses"] == []
    assert compare(trials(), trials(error=0.002))["losses"] == ["grasp error, m"]


def test_runs_that_are_equally_good_seldom_differ(monkeypatch):
    monkeypatch.setattr("gc.collect", int)  # statsmodels calls it every time, and the tests' heap is large
    rng = np.random.default_rng(0)
    runs = [trials(np.flatnonzero(rng.random(60) < 0.2)) for _ in range(400)]
    assert 0 < sum(bool(compare(a, b)["losses"]) for a, b in zip(runs[::2], runs[1::2], strict=True)) <= 10


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.7]) == pytest.approx([0.09, 0.04, 0.09, 0.7])


def test_a_worse_cell_fails_and_the_same_one_passes(dentpick, tmp_path):
    line = "trials --count 12 --workers 1"
    assert dentpick(f"{line} --out before")[0] == 0
    assert dentpick(f"{line} --baseline before --out same")[0] == 0
    (tmp_path / "cell.toml").write_text("[gripper]\nstroke = 0.03")
    status, _, error = dentpick(f"{line} --baseline before --cell cell.toml --out worse")
    assert (status, "worse than before: failures" in error) == (1, True)
    comparison = json.loads((tmp_path / "worse/summary.json").read_text())["baseline"]
    assert (comparison["other_scenes"], len(comparison["newly_failed"]) > 5) == (0, True)
    assert "Against the baseline" in (tmp_path / "worse/report.html").read_text()

    for options, cause in [
        ("--seed 1 --baseline before --out no", "--seed is 0"),
        ("--baseline . --out no", "no finished run"),
        ("--baseline before --out ./before", "its own baseline"),
    ]:
        status, _, error = dentpick(f"{line} {options}")
        assert (status, cause in error, (tmp_path / "no").exists()) == (2, True, False)


def test_the_pytest_example_passes_and_then_notices_a_blinded_cell(dentpick, bench, part, tmp_path):
    for folder, defect in ("good", None), ("bad", "dent"):
        (tmp_path / "scans" / folder).mkdir(parents=True)
        save_scan(
            bench([part("cube", defect=defect)]).camera.capture(), tmp_path / f"scans/{folder}/cube.npz"
        )
    (cell := tmp_path / "cell.toml").write_text('[simulation]\nscenario = "paper"\n')
    (tmp_path / "test_cell.py").write_bytes(EXAMPLE.read_bytes())
    assert (
        dentpick("run 'put the dented cube in the bin' --cell cell.toml --execute --out runs/first")[0] == 0
    )
    assert dentpick("trials --cell cell.toml --count 8 --workers 1 --out baseline")[0] == 0

    def outcome():
        return subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True).stdout

    assert "4 passed" in outcome()
    cell.write_text(cell.read_text() + "[inspection]\nreject_dent_depth = 0.02\nreject_scratch_depth = 0.02")
    assert "3 failed, 1 passed" in outcome()
