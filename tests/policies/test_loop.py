import numpy as np
import pytest

from dentpick import parse
from dentpick.cell.config import Cell
from dentpick.policies.loop import pick


def run(setup, text, at=None, do=None):
    """`do` happens once, at the first phase named `at`."""
    pending = [do]

    def observer(phase, route):
        if phase == at and pending:
            pending.pop()(route)

    outcome = pick(setup.devices, setup.cell, parse(text), observer=observer)
    setup.world.wait(0.5)
    return outcome.status, [tried.result for tried in outcome.tries]


def in_bin(setup):
    return setup.referee.delivered(setup.cell.places["bin"])


def along_closing(setup, distance):
    return lambda route: setup.world.bump(0, distance * route.grasp.pose[:3, 0])


def test_the_right_part_lands_in_the_bin_and_the_rest_stay(bench, part):
    parts = [
        part("cylinder", -0.1),
        part("cylinder", -0.015, defect="dent"),
        part("cylinder", 0.07, defect="dent"),
    ]
    setup = bench(parts)
    assert run(setup, "put the defective cylinder on the left in the bin") == ("done", ["done"])
    assert in_bin(setup) == [1]
    assert setup.world.solid(1).center[:2] == pytest.approx(setup.cell.places["bin"].center, abs=0.002)
    assert all(np.linalg.norm(setup.world.solid(i).center - parts[i].solid.center) < 0.0005 for i in (0, 2))
    assert setup.world.joints() == pytest.approx(setup.world.kinematics.home, abs=1e-4)
    assert (setup.referee.collision, setup.referee.dropped) == ("", False)


def test_pick_alone_holds_the_part_and_no_match_moves_nothing(bench, part):
    setup = bench([part("cone")])
    assert run(setup, "pick the cube") == ("no_match", [])
    assert setup.world.joints() == pytest.approx(setup.world.kinematics.home, abs=1e-5)
    assert run(setup, "pick up any part") == ("done", ["done"])
    assert setup.referee.delivered(None) == [0]


@pytest.mark.parametrize(("distance", "results"), [(0.007, ["done"]), (0.015, ["moved", "done"])])
def test_a_bumped_part_is_followed_or_looked_at_again(bench, part, distance, results):
    setup = bench([part("cube")])
    assert run(setup, "put the cube in the bin", "planned", along_closing(setup, distance)) == (
        "done",
        results,
    )
    assert (in_bin(setup), setup.referee.collision) == ([0], "")


def test_without_recovery_the_same_bump_is_a_collision(bench, part):
    setup = bench([part("cube")], recovery={"enabled": False})
    assert run(setup, "put the cube in the bin", "planned", along_closing(setup, 0.015)) == (
        "failed",
        ["force"],
    )
    assert setup.referee.collision == "the robot hit a cube"


def test_the_force_alarm_leads_to_another_try(bench, part):
    setup = bench([part("cube")])
    assert run(setup, "put the cube in the bin", "descending", along_closing(setup, 0.015)) == (
        "done",
        ["force", "done"],
    )


def test_a_part_taken_away_gives_an_empty_grip_and_then_another_match(bench, part):
    setup = bench([part("cube", -0.1), part("cube", 0.1), part("cone")])
    taken = []

    def take(route):
        taken.append(int(route.part.center[0] > 0))
        setup.world.bump(taken[0], np.array([0, -0.5, 0]))

    assert run(setup, "put the cube in the bin", "descending", take) == ("done", ["empty", "done"])
    assert in_bin(setup) == [1 - taken[0]]


def test_a_location_is_not_handed_on_to_another_part(bench, part):
    setup = bench([part("cube", -0.1), part("cube", 0.0)])
    away = lambda route: setup.world.bump(0, np.array([0, -0.5, 0]))  # noqa: E731
    assert run(setup, "put the cube on the left in the bin", "descending", away) == ("failed", ["empty"])
    assert in_bin(setup) == []


def test_a_slippery_part_is_tried_twice_and_then_its_twin(bench, part):
    setup = bench([part("cube", -0.1), part("cube", 0.1)])
    oil = lambda route: setup.world.set_friction(int(route.part.center[0] > 0), 0.02)  # noqa: E731
    assert run(setup, "put the cube in the bin", "planned", oil) == ("done", ["slip", "slip", "done"])


def test_three_attempts_at_most(bench, part):
    setup = bench([part("cube")], gripper={"pad_friction": 0.02})
    assert run(setup, "put the cube in the bin") == ("failed", ["slip"] * 3)


def test_a_drop_in_transit_stops_the_job(bench, part):
    setup = bench([part("cube", -0.1), part("cube", 0.1)])
    oil = lambda route: setup.world.set_friction(setup.gripper.held_part(), 0.0)  # noqa: E731
    assert run(setup, "put the cube in the bin", "lifted", oil) == ("dropped", ["dropped"])
    assert setup.referee.dropped


@pytest.mark.parametrize(("height", "status"), [(0.16, "done"), (0.7, "no_grasp")])
def test_a_wall_on_the_way_is_cleared_or_nothing_moves(bench, part, height, status):
    setup = bench([part("cube")], fixtures=[{"center": (0.31, 0.1, height / 2), "size": (0.02, 0.5, height)}])
    assert run(setup, "put the cube in the bin")[0] == status
    assert setup.referee.collision == ""
    if status == "done":
        unaware = bench([part("cube")], fixtures=setup.cell.fixtures)
        pick(unaware.devices, Cell(), parse("put the cube in the bin"))
        assert "fixture" in unaware.referee.collision
