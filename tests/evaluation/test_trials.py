import itertools
from functools import partial

import numpy as np
import pytest

from dentpick import Cell, parse
from dentpick.batches.workers import Workers
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.report import render_report
from dentpick.evaluation.runner import Run, run_trial
from dentpick.evaluation.summary import summarise, summarise_jobs


def run_trials(run, count, workers=1):
    return Workers(workers).map(partial(run_trial, run), range(count))


@pytest.fixture(scope="module")
def records():
    return [trial.record for trial in run_trials(Run(Cell(), "disturbed"), 24)]


def test_scenes_keep_to_the_paper_scenario():
    simulator, defective, refusals = Simulator(Cell()), [], []
    for index in range(100):
        episode = Episode(simulator, 3, index)
        workpieces, frame = episode.scene.workpieces, simulator.stage.render(simulator.world.props())
        assert 3 <= len(workpieces) <= 6
        for a, b in itertools.combinations(workpieces, 2):
            assert a.solid.distance(b.solid.surface(0.002)[0]).min() >= 0.0299
        for number, workpiece in enumerate(workpieces, 1):
            assert (np.count_nonzero(frame.defects[frame.instances == number]) >= 8) == bool(
                workpiece.defects
            )
        assert parse(episode.instruction.text) == episode.instruction.task
        defective += [bool(workpiece.defects) for workpiece in workpieces]
        refusals.append(not episode.instruction.satisfying)
    assert np.mean(defective) == pytest.approx(0.5, abs=0.07)
    assert np.mean(refusals) == pytest.approx(0.1, abs=0.07)


def test_trials_are_identical_in_other_processes(records):
    assert [trial.record for trial in run_trials(Run(Cell(), "disturbed"), 24, workers=2)] == records


def test_the_stack_copes_with_disturbances(records):
    summary = summarise(records)
    assert {record["disturbance"] for record in records} == {"calibration", "bump", "friction"}
    assert summary["success_rate"] >= 0.85
    assert summary["defect_f1"] >= 0.95
    assert summary["wrong_part"] == 0


def test_with_no_friction_every_pick_fails_and_is_pictured():
    trials = [
        t for t in run_trials(Run(Cell().replace(gripper={"pad_friction": 0.02})), 4) if t.record["has_match"]
    ]
    assert trials
    assert all(not trial.record["success"] and trial.files for trial in trials)


def test_measures_by_hand(records):
    verdicts = [("dent", "defective")] * 3 + [
        ("scratch", "unsure"),
        ("dent", "clean"),
        (None, "defective"),
        (None, "clean"),
    ]
    parts = [
        {"shape": "cube", "seen_as": "cube", "defect": defect, "verdict": verdict}
        for defect, verdict in verdicts
    ]
    cases = [(True, True, parts), (True, False, []), (False, True, [])]
    summary = summarise(
        [records[0] | {"has_match": match, "success": ok, "parts": parts} for match, ok, parts in cases]
    )
    assert summary["defect_f1"] == pytest.approx(2 * 3 / (2 * 3 + 1 + 2))
    assert (summary["success_rate"], summary["no_match_refused"]) == (0.5, 1.0)
    assert summary["intervals"]["success_rate"]["low"] == pytest.approx(0.0945, abs=1e-4)


def test_text_in_the_report_stays_text(records, tmp_path):
    failed = records[0] | {"success": False, "cause": "slip", "instruction": "<script>alert(1)</script>"}
    summary = summarise([failed]) | {
        "cell": Cell().model_dump(),
        "seed": 0,
        "scenario": "paper",
        "version": "0",
    }
    (tmp_path / "0.jpg").write_bytes(b"picture")
    page = render_report(
        summary, [failed | {"files": ["0.jpg"]}], tmp_path, "dentpick demo --cell '<b>.toml' --trial"
    )
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<b>.toml" not in page


def test_one_look_passes_hidden_defects_and_turning_does_not():
    turned, glanced = (
        summarise_jobs([trial.record for trial in run_trials(Run(cell, "hidden", 1), 3)])
        for cell in (Cell(), Cell().replace(inspection={"every_side": False}))
    )
    assert (turned["success_rate"], turned["escape_rate"], turned["false_reject_rate"]) == (1, 0, 0)
    assert turned["least_seen"] >= 0.98
    assert glanced["escape_rate"] > 0.2
    assert glanced["least_seen"] < 0.6
    assert glanced["cycle_time"] < turned["cycle_time"]
