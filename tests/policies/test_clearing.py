import math
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

import dentpick
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.policies.loop import pick
from dentpick.policies.planning import geometric_policy


def run(setup, text):
    outcome = pick(setup.devices, setup.cell, dentpick.parse(text))
    setup.world.wait(0.5)
    assert (setup.referee.collision, setup.referee.dropped) == ("", False)
    return outcome


def in_bin(setup):
    return setup.referee.delivered(setup.cell.places["bin"])


@pytest.fixture
def stack(part, tipped):
    return [part("cube", 0.02), tipped(part("cylinder", 0.02, scale=0.8), 0, height=0.05)]


def test_what_lies_on_top_is_set_down_first(bench, stack):
    setup = bench(stack)
    outcome = run(setup, "put the cube in the bin")
    assert (outcome.status, len(outcome.cleared), in_bin(setup)) == ("done", 1, [0])
    assert setup.world.solid(1).center[2] == pytest.approx(0.028, abs=0.001)
    assert not any(1 in setup.referee.delivered(place) for place in setup.cell.places.values())


def test_the_top_part_is_picked_without_disturbing_the_one_beneath(bench, stack):
    setup = bench(stack)
    assert (run(setup, "put the cylinder in the bin").cleared, in_bin(setup)) == ([], [1])
    assert setup.world.solid(0).center == pytest.approx(stack[0].solid.center, abs=0.001)


def test_one_plan_gives_no_grasp_on_a_buried_part(bench, stack):
    plan = dentpick.plan(bench(stack).camera.capture(), "put the cube in the bin")
    assert (plan.status, plan.grasp) == ("no_grasp", None)
    assert "must be moved first" in plan.message


def test_the_first_look_says_which_part_is_on_the_left(bench, part, tipped):
    """The cube on top stands farther right than the one beneath, and is set down to the left of it."""
    parts = [
        part("cube", 0.12, yaw=0, scale=1.2),
        tipped(part("cube", 0.138, yaw=0.3, scale=0.8), 0, height=0.06),
    ]
    setup = bench([*parts, part("cone", 0.21, 0.08), part("cone", 0.2, -0.08), part("cone", 0.11, 0.12)])
    outcome = run(setup, "put the leftmost cube in the bin")
    assert outcome.cleared[0].route.place.center[0] < 0.1
    assert in_bin(setup) == [0]


def test_a_part_hemmed_in_is_freed_by_moving_few_others(bench, part):
    ring = [part("cube", 0.05 * x, 0.05 * y, 0, scale=0.96) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    setup = bench([part("cylinder", scale=1.02, defect="dent"), *ring])
    outcome = run(setup, "put the dented cylinder in the bin")
    assert in_bin(setup) == [0]
    assert len(outcome.cleared) <= 3


def test_nothing_is_moved_for_a_part_too_big_to_grip(bench, part, tipped):
    setup = bench([part("cube", scale=1.8), tipped(part("prism"), 0, height=0.09)])
    outcome = run(setup, "put the cube in the bin")
    assert (outcome.status, outcome.cleared) == ("no_grasp", [])


@pytest.mark.parametrize(
    ("shape", "angle"), [("cylinder", math.pi / 2), ("cone", math.pi / 2 + math.atan(0.5))]
)
def test_a_lying_part_is_picked(bench, part, tipped, shape, angle):
    setup = bench([tipped(part(shape), angle, heading=0.7)])
    run(setup, f"put the {shape} in the bin")
    assert in_bin(setup) == [0]


def test_a_leaning_part_is_laid_flat(bench, part, tipped):
    leaning = tipped(part("prism", 0, 0, 0), -0.3)
    setup = bench([leaning, part("cube", 0.033, 0, 0, scale=0.29)])
    setup.world.wait(0.5)
    assert abs(setup.world.solid(0).pose[2, 2]) < 0.98
    run(setup, "put the prism in the bin")
    assert in_bin(setup) == [0]


def test_the_referee_lets_touching_parts_rest_but_not_be_knocked(bench, stack):
    setup = bench(stack)
    setup.world.wait(0.2)
    assert setup.referee.collision == ""
    setup.world.bump(1, np.array([0.008, 0, 0]))
    setup.world.wait(0.2)
    assert "hit" in setup.referee.collision


def test_clutter_scenes_rest_and_every_part_touches_another():
    simulator = Simulator(dentpick.load_cell(None), "clutter")
    for index in range(6):
        episode = Episode(simulator, 7, index)
        world = episode.world
        for body in world.parts:
            assert any(
                world.bullet.getClosestPoints(body, other, 0.002) for other in world.parts if other != body
            )
        world.wait(1)
        assert (
            max(
                np.linalg.norm(world.solid(i).center - w.solid.center) for i, w in enumerate(world.workpieces)
            )
            < 0.002
        )


def test_a_cylinder_lying_on_a_narrow_prism_does_not_creep_off():
    world = Episode(Simulator(dentpick.load_cell(None), "clutter"), 4, 132).world
    world.wait(8)
    assert world.workpieces[2].solid.center[2] > 0.06
    assert world.solid(2).center == pytest.approx(world.workpieces[2].solid.center, abs=0.001)


@pytest.mark.parametrize(("blind_looks", "status"), [(2, "done"), (3, "no_match")])
def test_a_part_that_a_later_scan_loses_is_looked_for_again(bench, stack, blind_looks, status):
    setup, looks = bench(stack), count()

    def forgetful(scan, task, cell):
        return geometric_policy(
            scan, replace(task, shape="cone") if 1 <= next(looks) <= blind_looks else task, cell
        )

    assert (
        pick(setup.devices, setup.cell, dentpick.parse("put the cube in the bin"), forgetful).status == status
    )
