import json
from pathlib import Path

import pytest

pytest.importorskip("torch", reason="needs the `learn` extra")


def test_the_quick_study_fills_every_table_and_resumes(dentpick):
    status, printed, _ = dentpick("reproduce --quick --workers 1 --out study")
    assert status == 0
    assert "simulated" in printed
    tables = json.loads(summary := Path("study/summary.json").read_bytes())["tables"]
    for name in "sweep", "detection", "grounding", "by_type", "execution":
        assert all(row[0]["paper"] for row in tables[name]["rows"].values()), name
    assert len(tables["comparisons"]["rows"]) == 11
    assert all(cell["default"][0] > cell["paper"][0] for cell in tables["ablation"]["rows"]["paper"])
    page = Path("study/report.html").read_text()
    assert all(f"Table {number}:" in page for number in (2, *range(6, 13)))
    assert "figures mean nothing" in page

    trials = Path("study/trials.jsonl")
    trials.write_bytes(trials.read_bytes()[:-50])
    assert dentpick("reproduce --quick --workers 1 --out study")[0] == 0
    assert Path("study/summary.json").read_bytes() == summary


def test_a_cell_without_the_papers_places_is_refused(dentpick):
    Path("cell.toml").write_text("[places.chute]\ncenter = [0.0, 0.35]\nsize = [0.1, 0.1]\n")
    status, _, error = dentpick("reproduce --quick --cell cell.toml")
    assert (status, Path("out").exists()) == (2, False)
    assert "the places bin, left, right" in error
