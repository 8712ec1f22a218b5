import math
from dataclasses import replace

import numpy as np
import pytest
from manifold3d import Manifold

from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.errors import InputError
from dentpick.cell.transforms import X, Y, rotation
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.evaluation.trial import run_episode
from dentpick.perception.inspection import inspect
from dentpick.policies.language import parse
from dentpick.policies.loop import pick
from dentpick.policies.planning import plan


def box(size, corner):
    return Manifold.cube(size).translate(corner)


def dimple(x, y, z):
    return Manifold.sphere(6, 32).translate((x, y, z + 3.5))


@pytest.fixture
def look(bench):
    """One scan of the workpieces."""
    return lambda *workpieces, seed=0: bench(list(workpieces), seed).camera.capture()


@pytest.fixture
def bracket_cell(example_cell):
    def build(**settings):
        return DEFAULT_CELL.replace(parts={"bracket": example_cell.parts["bracket"].model_dump() | settings})

    return build


def test_sound_parts_are_named_in_any_pose_and_primitives_are_not(example_cell, designs, made, part, look):
    workpieces = [
        made(designs["bracket"](), -0.15, yaw=1.6),  # its back hides half of its foot
        made(designs["bracket"](), -0.05, 0.08, tip=rotation(X, math.pi / 2)),
        made(designs["bushing"](), 0.0, -0.05, tip=rotation(Y, math.pi)),
        made(designs["clamp"](), 0.08, 0.06),
        part("prism", 0.16, -0.04),
    ]
    parts = inspect(scan := look(*workpieces), example_cell).parts
    assert [p.to_dict()["name"] for p in parts] == ["bracket", "bracket", "bushing", "clamp", None]
    assert [p.shape for p in parts] == ["other"] * 4 + ["prism"]
    assert {p.verdict for p in parts} == {"clean"}
    for found, workpiece in zip(parts, workpieces, strict=True):
        assert found.moved(scan.T_world_scan).center == pytest.approx(workpiece.solid.center, abs=0.001)


@pytest.mark.parametrize(
    ("spoil", "departure", "depth"),
    [
        pytest.param(lambda b: b() + box((1.5, 12, 1.5), (8.5, 14, 37.8)), "extra", 0.0013, id="burr"),
        pytest.param(lambda b: b(holes=(11,)), "extra", 0.0035, id="missing hole"),
        pytest.param(lambda b: b() - box((9, 9, 9), (56, -5, 6)), None, None, id="chipped edge"),
        pytest.param(lambda b: b().scale((62 / 60, 1, 1)), "size", 0.002, id="too long"),
        pytest.param(lambda b: b().scale((1, 1, 36 / 38)), "size", 0.002, id="too low"),
    ],
)
def test_departures_from_the_mesh_are_defects(bracket_cell, designs, made, look, spoil, departure, depth):
    (found,) = inspect(look(made(spoil(designs["bracket"]))), bracket_cell()).parts
    assert (found.name, found.verdict, len(found.defects)) == ("bracket", "defective", 1)
    if departure:
        assert found.defects[0].departure == departure
        assert found.defects[0].depth == pytest.approx(depth, abs=0.0005)


def test_tolerances_and_zones_excuse_only_what_they_cover(bracket_cell, designs, made, look):
    body = designs["bracket"]()
    long, stamped, dented = (
        look(made(each))
        for each in (body.scale((1.03, 1, 1)), body - dimple(22, 12, 10), body - dimple(24, 29, 10))
    )
    zone = {"ignore": [{"low": (0.015, 0.005, 0.006), "high": (0.029, 0.019, 0.012)}]}
    for scan, settings, verdict in (
        (long, {"size_tolerance": 0.0025}, "clean"),
        (stamped, {}, "defective"),
        (stamped, zone, "clean"),
        (stamped, {"reject_dent_depth": 0.004, "surface_tolerance": 0.004}, "clean"),
        (dented, zone, "defective"),
    ):
        assert [p.verdict for p in inspect(scan, bracket_cell(**settings)).parts] == [verdict]


def test_similar_references_are_told_apart_or_left_in_doubt(tmp_path, designs, made, look):
    bodies = {"two_holes": designs["bracket"](), "one_hole": designs["bracket"](holes=(11,))}
    bodies["long"] = bodies["two_holes"].scale((1.06, 1, 1))
    for name, body in bodies.items():
        designs["save"](body, tmp_path / f"{name}.stl")
    cell = DEFAULT_CELL.replace(parts={name: {"mesh": tmp_path / f"{name}.stl"} for name in bodies})
    parts = inspect(
        look(*(made(body, x) for body, x in zip(bodies.values(), (-0.12, 0, 0.12), strict=True))), cell
    ).parts
    assert [(p.name, p.verdict) for p in parts] == [(name, "clean") for name in bodies]

    holes_hidden = look(made(bodies["one_hole"], yaw=0.2, tip=rotation(X, math.pi / 2)))
    (found,) = inspect(holes_hidden, cell).parts
    assert found.verdict != "defective"
    assert found.name in (None, "one_hole")


def test_a_blank_of_the_very_size_is_unsure(example_cell, made, look):
    scan = look(made(Manifold.cube((58, 36, 26))))
    (found,) = inspect(scan, example_cell).parts
    assert (found.name, found.verdict) == (None, "unsure")
    assert "clamp or a prism" in found.reason
    assert {plan(scan, f"pick the {kind}", example_cell).status for kind in ("clamp", "prism")} == {
        "no_match"
    }


def test_a_good_scan_serves_as_the_reference(tmp_path, designs, made, look):
    bracket = designs["bracket"]
    np.save(tmp_path / "good.npy", look(made(bracket()), seed=7).points)
    cell = DEFAULT_CELL.replace(parts={"bracket": {"scans": [tmp_path / "good.npy"]}})
    bodies = bracket(), bracket() - dimple(24, 20, 10), bracket(holes=(11,))
    parts = inspect(
        look(*(made(body, 0.02, y, 0.55) for body, y in zip(bodies, (-0.09, 0, 0.09), strict=True))), cell
    ).parts
    parts.sort(key=lambda found: found.center[2])
    assert [(p.name, p.verdict) for p in parts] == [
        ("bracket", v) for v in ("clean", "defective", "defective")
    ]
    (turned,) = inspect(look(made(bracket(), yaw=2.0)), cell).parts
    assert turned.verdict == "unsure" or turned.name is None


def test_a_good_scan_must_show_one_part(tmp_path, part, look):
    np.save(tmp_path / "two.npy", (scan := look(part("cube", -0.1), part("cone", 0.1))).points)
    with pytest.raises(InputError, match=r"parts\.pair\.scans.*one part alone"):
        inspect(scan, DEFAULT_CELL.replace(parts={"pair": {"scans": [tmp_path / "two.npy"]}}))


def test_the_scratched_bracket_is_picked(example_cell):
    simulator = Simulator(example_cell)
    episodes = (
        Episode(simulator, 1, i, instruction="put the scratched bracket in the bin") for i in range(50)
    )
    episode = next(each for each in episodes if each.instruction.satisfying)
    assert run_episode(episode).status == "done"
    episode.world.wait(0.2)
    assert episode.succeeded()


@pytest.mark.parametrize("name", ["bracket", "clamp", "bushing"])
def test_a_part_with_no_reference_is_picked_by_its_own_points(designs, made, bench, name):
    rig = bench([made(designs[name]())])
    outcome = pick(rig.devices, rig.cell, parse("pick the part"))
    assert (outcome.status, outcome.plans[0].target.name) == ("done", None)
    assert (rig.referee.delivered(None), rig.referee.collision) == ([0], "")


def test_a_part_that_runs_out_of_the_picture_is_left(designs, made, look):
    scan = look(made(designs["clamp"](), x=0.28))
    refusal = plan(replace(scan, T_world_scan=None), "pick the part")
    assert refusal.status == "no_match"
    assert "out of the picture" in refusal.message
