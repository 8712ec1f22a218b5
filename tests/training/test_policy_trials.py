import json
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

MINE = """
import dentpick
from dentpick.envs.demonstrator import Demonstrator

def stack(scan, task, cell):
    return dentpick.plan(scan, task, cell)

def steer(observation, info):
    if info["step"] == 0:
        steer.stack = Demonstrator(info["scan"], info["instruction"], dentpick.Cell())
    return steer.stack.act(observation)

def refuse(observation, info):
    return [0] * 7 + [-1]

def forget(scan, task, cell):
    pass

def crash(observation, info):
    return 1 / 0
"""
TWINS = "trials --scenario twins --seed 2 --count 3"


@pytest.fixture(autouse=True)
def _own_module(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("mine", None)


def results(folder):
    records = [json.loads(line) for line in Path(folder, "trials.jsonl").read_text().splitlines()]
    return (
        records,
        json.loads(Path(folder, "summary.json").read_text()),
        Path(folder, "report.html").read_text(),
    )


def scenes(records):
    return [
        (r["instruction"], [(p["shape"], p["defect"], p["satisfies"]) for p in r["parts"]]) for r in records
    ]


@pytest.mark.parametrize(
    ("policy", "rate", "failures"),
    [
        ("mine:stack", 1, {}),
        ("mine:steer --policy-kind control", 1, {}),
        ("mine:refuse --policy-kind pick", 0, {"refused": 3}),
        ("random", 0, {"not reached": 3}),
    ],
)
def test_every_kind_of_policy_meets_the_stack_s_own_trials(dentpick, policy, rate, failures):
    assert dentpick(f"{TWINS} --out own")[0] == dentpick(f"{TWINS} --policy {policy} --out other")[0] == 0
    (own, own_summary, _), (other, summary, report) = results("own"), results("other")
    assert scenes(other) == scenes(own)
    assert set(summary) == set(own_summary)
    assert (summary["success_rate"], summary["failures"]) == (rate, failures)
    assert (summary["defect_f1"] is None) == (summary["grounding_top1"] is None) == (policy != "mine:stack")
    assert report.count("<img") == sum(failures.values())
    assert "dentpick demo" not in report


def test_the_example_agent_lifts_the_named_twin(dentpick):
    sys.path.append(str(Path(__file__).parents[2] / "examples"))
    assert dentpick(f"{TWINS} --policy own_policies:scripted --policy-kind control --out run")[0] == 0
    assert results("run")[1]["success_rate"] == 1


def test_workers_and_resuming_change_nothing(dentpick):
    command = "trials --policy mine:steer --policy-kind control --seed 1"
    for options in "--count 3 --workers 2 --out shared", "--count 1 --out resumed", "--count 3 --out resumed":
        assert dentpick(f"{command} {options}")[0] == 0
    assert results("shared") == results("resumed")
    assert results("shared")[1]["placement_error"] < 0.01


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--policy absent.zip", 'there is no "absent.zip"'),
        ("--policy mine.py", "no zip file"),
        ("--policy empty.zip", "not a stable-baselines3 model|pip install"),
        ("--policy absent:act", "cannot be imported"),
        ("--policy mine:absent", "no function"),
        ("--policy mine:steer", "--policy-kind"),
        ("--policy mine:forget", "must return a Plan"),
        ("--policy mine:crash --policy-kind control", "ZeroDivisionError at"),
        ("--policy mine:refuse --policy-kind control", "5 finite numbers"),
        ("--policy random --policy-kind agent", "stack, pick, control"),
        ("--policy-kind pick", "needs a --policy"),
        ("--policy random --scenario tray", "a job"),
    ],
)
def test_bad_policies_are_named_and_leave_nothing(dentpick, options, words):
    ZipFile("empty.zip", "w").close()
    status, _, error = dentpick(f"trials --count 1 {options} --out run")
    assert any(each in error for each in words.split("|"))
    assert (status, Path("run").exists()) == (2, False)
