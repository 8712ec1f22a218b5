import csv
import gc
import json

import numpy as np
import pytest
from PIL import Image

from dentpick import Cell, Scan
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.errors import InputError
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.job_trial import run_job_episode
from dentpick.evaluation.runner import Run, run_trial
from dentpick.policies.jobs.records import RecordFolder

ONE_LOOK = {"every_side": False}


def in_rows(part, shapes, **options):
    return [
        part(shape, 0.1 * (i % 4) - 0.15, 0.1 * (i // 4) - 0.1, **options) for i, shape in enumerate(shapes)
    ]


def test_all_means_those_with_hidden_defects_too(bench, part, do):
    parts = [
        part("cube", -0.1, defect="dent"),
        part("cone"),
        part("prism", 0.1, defect="dent", toward=(0, 0, -1)),
    ]
    outcome, places = do(bench(parts), "把所有不良品放进废料箱")
    assert (outcome.status, places) == ("done", ["bin", None, "bin"])


def test_inspecting_leaves_every_part_where_it_lay(bench, part, do):
    parts = [part("cube", -0.1, defect="scratch", toward=(0, 1, 0)), part("cylinder", 0.1)]
    outcome, places = do(bench(parts), "inspect everything")
    assert (outcome.status, places) == ("done", [None, None])
    assert {record.number: record.part.verdict for record in outcome.records} == {1: "defective", 2: "clean"}


def test_counts_are_kept_and_a_shortage_moves_nothing(bench, part, do):
    parts = in_rows(part, ["cube"] * 3 + ["cone"])
    assert do(bench(parts), "put the two rightmost cubes in the bin")[1] == [None, "bin", "bin", None]
    assert do(bench(parts), "put two cubes in the bin")[1].count("bin") == 2
    for text in "put four cubes in the bin", "pick two cubes":
        outcome, places = do(bench(parts), text)
        assert outcome.status != "done"
        assert places == [None] * 4


def test_each_kind_of_defect_has_its_route(bench, part, do):
    parts = [part("cube", -0.1, defect="dent"), part("cube", defect="scratch"), part("cube", 0.1)]
    setup = bench(parts, inspection=ONE_LOOK, sorting={"scratch": "left"})
    assert do(setup, "sort the parts")[1] == ["bin", "left", "good"]


def test_the_job_stops_when_a_place_is_full(bench, part, do):
    tray = {"center": (-0.55, 0.42), "size": (0.2, 0.1), "slots": (2, 1), "divider_height": 0.008}
    setup = bench(in_rows(part, ["cube"] * 4), inspection=ONE_LOOK, places={"good": tray})
    outcome, places = do(setup, "sort the parts")
    assert (outcome.status, places.count("good"), places.count(None)) == ("full", 2, 2)
    assert [record.slot for record in outcome.records] == [1, 2, None, None]
    for index in setup.referee.delivered(setup.cell.places["good"]):
        offsets = setup.cell.places["good"].slot_centers - setup.world.solid(index).center[:2]
        assert np.linalg.norm(offsets, axis=1).min() < 0.002


def test_a_part_found_good_with_no_room_for_it_goes_back(bench, part, do):
    tray = {"center": (-0.55, 0.42), "size": (0.1, 0.1), "slots": (1, 1)}
    outcome, places = do(bench(in_rows(part, ["prism"] * 2), places={"good": tray}), "sort the parts")
    assert (outcome.status, set(places)) == ("full", {"good", None})


def test_a_dozen_large_parts_are_packed_in_the_bin(bench, part, do):
    parts = in_rows(part, ["cylinder", "prism", "cone"] * 4, yaw=0.0)
    assert do(bench(parts), "put everything in the bin")[1] == ["bin"] * 12


def test_parts_that_a_place_in_view_already_holds_stay_and_are_avoided(bench, part, do):
    bin = {"center": (0.13, 0.0), "size": (0.12, 0.25)}
    setup = bench([part("cube", -0.1), part("cube", 0.13, -0.07)], places={"bin": bin})
    assert do(setup, "put all the cubes in the bin")[1] == ["bin", None]


def test_parts_delivered_within_view_are_not_taken_for_those_still_to_come(bench, part, do):
    tray = {"center": (-0.15, 0.0), "size": (0.1, 0.3), "slots": (1, 3)}
    parts = [part("cylinder", 0.0, -0.05), part("cube", 0.1), part("prism", 0.19)]
    outcome, places = do(bench(parts, inspection=ONE_LOOK, places={"good": tray}), "sort the parts")
    assert (outcome.status, places, len(outcome.records)) == ("done", ["good"] * 3, 3)


def test_a_route_to_no_place_is_refused_before_anything_moves(bench, part, do):
    with pytest.raises(InputError, match="rework"):
        do(bench([part("cube")], sorting={"dent": "rework"}), "sort the parts")
    with pytest.raises(InputError, match="share a place"):
        DEFAULT_CELL.replace(sorting={"unsure": "good"})


def test_a_tray_is_emptied():
    _, record = run_job_episode(Episode(Simulator(DEFAULT_CELL, "tray"), 0, 0, "sort the parts", parts=8))
    assert (record["success"], record["emptied"]) == (True, True)


def test_records_are_on_disk_as_the_job_goes(bench, part, do, tmp_path):
    folder, lines_so_far = RecordFolder(tmp_path), []

    def keep(record):
        folder(record)
        lines_so_far.append(len((tmp_path / "parts.jsonl").read_text(encoding="utf-8").splitlines()))

    parts = [part("cube", -0.1, defect="dent", depth=0.0025), part("cone", 0.1)]
    places = {"良品": DEFAULT_CELL.places["good"], "good": {"center": (-0.44, -0.2)}}
    do(bench(parts, places=places, sorting={"clean": "良品"}), "sort the parts", on_record=keep)
    dented, sound = map(json.loads, (tmp_path / "parts.jsonl").read_text(encoding="utf-8").splitlines())
    rows = list(csv.DictReader((tmp_path / "parts.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert lines_so_far == [1, 2]
    assert (dented["place"], sound["place"], sound["slot"], sound["verdict"]) == ("bin", "良品", 1, "clean")
    assert dented["defects"][0]["depth_mm"] == pytest.approx(2.5, abs=0.3)
    assert dented["defects"][0]["center_mm"] == pytest.approx([0, 0, 25], abs=1)
    assert [(row["defect_kind"], row["place"]) for row in rows] == [("dent", "bin"), ("", "良品")]
    for record, has_red in (dented, True), (sound, False):
        pixels = np.array(Image.open(tmp_path / record["picture"])).astype(int)
        assert (pixels[..., 0] > pixels[..., 1] + 150).any() == has_red
    with pytest.raises(InputError, match="another job"):
        RecordFolder(tmp_path)


def test_a_finished_job_leaves_no_scan_for_the_collector():
    run = Run(Cell(), "hidden", parts=1)
    gc.collect()
    gc.disable()
    try:
        counts = []
        for index in range(3):
            run_trial(run, index)
            counts.append(sum(type(each) is Scan for each in gc.get_objects()))
    finally:
        gc.enable()
    assert counts[0] == counts[-1]
