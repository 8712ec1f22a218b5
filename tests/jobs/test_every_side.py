import numpy as np
import pytest

from dentpick.cell.transforms import apply, rigid, rotation, unit
from dentpick.evaluation.exposure import Exposure

UNDER, BEHIND, LEFT, RIGHT = (0.1, 0.2, -1), (0.2, 1, 0.1), (-1, 0, 0), (1, 0, 0)


@pytest.mark.parametrize("shape", ["cone", "cube", "cylinder", "prism"])
def test_a_part_passes_only_once_all_of_it_has_truly_been_seen(bench, part, do, shape):
    setup = bench([part(shape, 0.05, -0.03)])
    exposure = Exposure(setup.world, setup.gripper, setup.cameras)
    outcome, places = do(setup, "sort the parts")
    assert (outcome.status, places, outcome.records[0].grips) == ("done", ["good"], 2)
    assert exposure.seen(0) >= 0.98
    assert setup.gripper.release_heights[0] < 0.0007


@pytest.mark.parametrize("kind", ["dent", "scratch"])
@pytest.mark.parametrize("toward", [UNDER, BEHIND, LEFT, RIGHT])
def test_a_hidden_defect_is_found_where_it_is_and_one_look_passes_it(bench, part, do, kind, toward):
    workpiece = part("cube", yaw=0.0, defect=kind, toward=toward)
    outcome, places = do(bench([workpiece]), "sort the parts")
    (found,), (true,) = outcome.records[0].part.defects, workpiece.defects
    assert (places, found.kind) == (["bin"], kind)
    # A pad may have hidden half of it.
    assert np.linalg.norm(found.center - apply(workpiece.solid.pose, true.center)) < true.length / 2
    assert do(bench([workpiece], inspection={"every_side": False}), "sort the parts")[1] == ["good"]


def test_the_turning_stops_at_the_first_defect(bench, part, do):
    grips = [
        do(bench([part("cylinder", defect="dent", toward=toward)]), "sort the parts")[0].records[0].grips
        for toward in ((0, 0, 1), UNDER)
    ]
    assert grips == [0, 1]


def test_a_part_lifted_only_to_be_looked_at_goes_back(bench, part, do):
    parts = [part("prism", -0.1, defect="dent", toward=UNDER), part("prism", 0.0), part("prism", 0.1)]
    outcome, places = do(bench(parts), "put the clean prism on the left in the bin")
    assert (outcome.status, places) == ("done", [None, "bin", None])
    assert {record.number: record.grips for record in outcome.records} == {1: 1, 2: 2, 3: 0}


def test_a_defect_asked_for_is_sought_on_hidden_sides_only_if_none_shows(bench, part, do):
    hidden, sound = part("cone", -0.1, defect="scratch", toward=UNDER), part("cone", 0.0)
    assert do(bench([hidden, sound]), "pick the scratched cone")[1] == ["gripper", None]
    outcome, places = do(bench([sound]), "pick the scratched cone")
    assert (outcome.status, places) == ("no_match", [None])
    shown = part("cone", 0.1, defect="scratch", toward=(0, -1, -0.1))
    outcome, places = do(bench([hidden, sound, shown]), "put the scratched cone in the bin")
    assert (places, sum(record.grips for record in outcome.records)) == ([None, None, "bin"], 0)


@pytest.mark.parametrize(("hidden", "places"), [("dent", ["bin", None, None]), (None, [None, "bin", None])])
def test_the_dented_one_on_the_left_may_be_one_that_shows_no_dent(bench, part, do, hidden, places):
    parts = [part("cube", -0.16, defect=hidden, toward=UNDER), part("cube", -0.05, defect="dent")]
    outcome, ended = do(bench([*parts, part("cube", 0.1)]), "put the dented cube on the left in the bin")
    assert ended == places
    assert {record.number: record.grips > 0 for record in outcome.records} == {1: True, 2: False, 3: False}


def test_no_dents_lets_a_scratch_pass_but_not_a_hidden_dent(bench, part, do):
    parts = [part("cube", -0.06, defect="dent", toward=UNDER), part("cube", 0.06, defect="scratch")]
    assert do(bench(parts), "put all the cubes with no dents in the bin")[1] == [None, "bin"]


def test_an_ordinal_counts_only_parts_that_are_truly_clean(bench, part, do):
    parts = [part("cube", -0.12, defect="dent", toward=UNDER), part("cube", 0.0), part("cube", 0.12)]
    assert do(bench(parts), "put the second clean cube from the left in the bin")[1] == [None, None, "bin"]


def test_a_part_that_cannot_be_shown_is_unsure_and_never_good(bench, part, do):
    outcome, places = do(bench([part("cube")], inspection={"nearest_look": 2.0}), "sort the parts")
    assert places == ["unsure"]
    assert "of its surface was seen" in outcome.records[0].part.reason
    outcome, places = do(bench([part("cube")], inspection={"nearest_look": 2.0}), "pick the clean cube")
    assert (outcome.status, places) == ("no_match", [None])


def test_a_poor_calibration_neither_hides_a_defect_nor_invents_one(bench, part, do):
    setup = bench([part("cylinder", -0.08), part("cube", 0.08, defect="scratch", toward=UNDER)])
    error = rigid(
        rotation(unit(np.array([1.0, 2, 2])), np.radians(0.5)), 0.003 * unit(np.array([2.0, -1, 1]))
    )
    setup.camera.calibration = setup.camera.calibration @ error
    assert [
        record.place for record in sorted(do(setup, "sort the parts")[0].records, key=lambda r: r.number)
    ] == [
        "good",
        "bin",
    ]


def test_an_overhead_camera_sees_the_underside_too(bench, part, do):
    parts = [part("cylinder", -0.07), part("cylinder", 0.07, defect="scratch", toward=UNDER)]
    assert do(bench(parts, camera={"tilt_deg": 0}), "sort the parts")[1] == ["good", "bin"]


def test_a_part_that_falls_while_it_is_turned_stops_the_job(bench, part, do):
    setup = bench([part("cube", -0.1), part("prism", 0.1)])

    def grease(phase, route):
        if phase == "lifted":
            setup.world.set_friction(0, 0.01)

    outcome, places = do(setup, "sort the parts", observer=grease)
    assert (outcome.status, places[1]) == ("dropped", None)
    assert [record.went for record in outcome.records] == ["lost", "stayed"]
