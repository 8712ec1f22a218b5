"""Regression tests of your own cell, with no hardware. Copy this file, and run pytest in a folder with:

cell.toml      the cell file
scans/good/    scans in which every part is sound
scans/bad/     scans in which at least one is defective
runs/          records of `dentpick run --execute` whose decisions should stand
baseline/      from `dentpick trials --cell cell.toml --count 100 --out baseline`
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import dentpick

CELL = dentpick.load_cell("cell.toml")


def each_in(folder):
    return pytest.mark.parametrize("path", sorted(Path(folder).glob("[!.]*")), ids=str)


def verdicts(path):
    return {part.verdict for part in dentpick.inspect(dentpick.read_scan(path), CELL).parts}


def succeeds(*arguments):
    command = [sys.executable, "-m", "dentpick", *map(str, arguments), "--cell", "cell.toml"]
    return subprocess.run(command).returncode == 0


@each_in("scans/good")
def test_sound_parts_pass(path):
    assert verdicts(path) == {"clean"}


@each_in("scans/bad")
def test_defects_are_found(path):
    assert "defective" in verdicts(path)


@each_in("runs")
def test_recorded_decisions_stand(path):
    assert succeeds("replay", path)


def test_simulated_picks_are_no_worse(tmp_path):
    count = json.loads(Path("baseline/summary.json").read_text())["count"]
    assert succeeds("trials", "--count", count, "--baseline", "baseline", "--out", tmp_path / "trials")
