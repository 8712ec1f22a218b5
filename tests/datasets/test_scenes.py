from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import binary_dilation

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Intrinsics
from dentpick.cell.transforms import invert, rigid
from dentpick.datasets.drawing import draw_record
from dentpick.datasets.expressions import draw_expressions
from dentpick.datasets.grasp_labels import true_grasps
from dentpick.datasets.looks import Finish, draw_look
from dentpick.datasets.recipe import Recipe
from dentpick.evaluation.instructions import satisfying_parts
from dentpick.sim.raster import Frame, unpacked

IDEAL = DEFAULT_CELL.replace(camera={"sensor": "ideal"})


@pytest.fixture(scope="module")
def pbr():
    try:
        from dentpick.datasets import pbr

        pbr._renderer()
    except InputError as error:
        pytest.skip(str(error))
    return pbr


@given(st.tuples(*[st.integers(0, 9)] * 3).filter(any))
def test_splits_keep_their_portions(portions):
    recipe = Recipe.of(DEFAULT_CELL.replace(dataset={"splits": portions}), "coco")
    places = [recipe.place_in_split(number) for number in range(2 * sum(portions))]
    for split, portion in zip(("train", "val", "test"), portions, strict=True):
        assert [place for name, place in places if name == split] == list(range(2 * portion))


def test_everything_varies_unless_the_cell_file_fixes_it():
    def traits(cell):
        views = [draw_record(Recipe.of(cell, "coco"), index).views[0] for index in range(4)]
        table = [np.median(view.frame.rgb[view.frame.instances == 0]) for view in views]
        columns = table, *zip(*((v.noise, v.lens.fx, v.T_world_camera.tobytes()) for v in views), strict=True)
        return [len(set(column)) for column in columns]

    fixed = dict.fromkeys(("azimuth_deg", "tilt_deg", "roll_deg"), 0) | {"vary_look": False}
    fixed |= dict.fromkeys(("distance", "focal_length", "noise"), (1, 1))
    assert traits(DEFAULT_CELL) == [4] * 4
    assert traits(DEFAULT_CELL.replace(dataset=fixed)) == [1] * 4


def test_the_cell_file_sets_the_defects():
    ranges = {"share": 1, "kinds": ["scratch"], "scratch_depth": (0.0001, 0.0002)}
    record = draw_record(Recipe.of(DEFAULT_CELL.replace(simulation={"defects": ranges}), "coco"), 0)
    assert all(w.defects[0].kind == "scratch" and w.defects[0].depth <= 0.0002 for w in record.workpieces)


@pytest.mark.parametrize("renderer", ["fast", "pbr"])
def test_defects_show_in_colour(request, renderer):
    if renderer == "pbr":
        request.getfixturevalue("pbr")
    contrasts = []
    for index in range(5):
        (view,) = draw_record(Recipe.of(IDEAL, "coco", renderer=renderer), index).views
        for number in np.unique(view.frame.instances[view.frame.defects > 0]):
            own = view.frame.instances == number
            damage = own & (view.frame.defects > 0)
            around = np.median(view.rgb[binary_dilation(damage, iterations=2) & own & ~damage], axis=0)
            contrasts.append(np.abs(view.rgb[damage] - around).max(axis=1).mean())
    assert len(contrasts) >= 8
    assert min(contrasts) > 6  # twice the camera's grain


def test_pbr_colour_lies_on_the_exact_depth(pbr, part):
    """With fx ≠ fy and the principal point off centre. A black body's coverage is read from the backdrop."""
    lens, T = Intrinsics(320, 200, 1900.0, 2100.0, 148.3, 107.6), DEFAULT_CELL.camera.T_world_camera
    look = replace(draw_look(DEFAULT_CELL, np.random.default_rng(0)), ambient=0.0)
    look, offsets = replace(look, light_colors=np.full((2, 3), 1e-9)), []
    for yaw in np.linspace(0, 3, 6):
        body, frame = part("cube", y=-0.012, yaw=yaw, scale=0.7), Frame.empty(lens)
        frame.draw(body.mesh, invert(T) @ body.solid.pose, (0, 0, 0), 1)
        red = unpacked(
            pbr.render_colors([(body.mesh, body.solid.pose, Finish(*np.zeros((2, 3))))], look, lens, T)
        )[..., 0]
        cover, pixels = 1 - red / red[0, 0], np.indices(red.shape).reshape(2, -1)
        assert cover.sum() == pytest.approx(frame.instances.sum(), rel=0.01)
        offsets.append(
            np.subtract(*(np.average(pixels, 1, each.ravel()) for each in (cover, frame.instances)))
        )
    assert np.abs(np.mean(offsets, axis=0)).max() < 0.05


def test_pbr_changes_nothing_but_the_colour(pbr):
    fast, rich = (
        draw_record(Recipe.of(DEFAULT_CELL, "coco", renderer=each), 1).views[0] for each in ("fast", "pbr")
    )
    assert np.array_equal(fast.depth, rich.depth, equal_nan=True)
    assert 2 < np.abs(fast.rgb.astype(int) - rich.rgb).mean() < 40


@pytest.mark.parametrize("scenario", ["hidden", "clutter"])
def test_an_expression_means_its_part_by_what_the_view_shows(scenario):
    types = Counter()
    for index in range(6):
        record = draw_record(Recipe.of(DEFAULT_CELL, "multiview", 8, scenario, views=2), index)
        view = record.views[1]
        cell = record.cell.replace(camera={"pose": view.T_world_camera.tolist()})
        shown = [
            w if s.defects and s.defects[0].pixels else replace(w, defects=())
            for w, s in zip(view.workpieces, view.sightings, strict=True)
        ]
        for expression in draw_expressions(record, view):
            task, meant = (
                dentpick.parse(expression.text),
                () if expression.part is None else (expression.part,),
            )
            assert satisfying_parts(task, record.workpieces, cell) == meant, expression.text
            assert satisfying_parts(task, shown, cell) == meant, expression.text
            types[expression.type if meant else "absent"] += 1
    assert len(types) >= (6 if scenario == "hidden" else 5)  # in a heap few lie plainly beside another


def test_labelled_grasps_lift_their_part_and_spare_its_damage(bench):
    record = draw_record(
        Recipe.of(DEFAULT_CELL.replace(simulation={"defects": {"share": 1}}), "ocid-vlg", 5), 0
    )
    for number, grasps in enumerate(true_grasps(record.workpieces, record.cell)):
        for grasp in grasps[0], grasps[-1]:
            rig = bench(record.workpieces)
            kinematics, above = rig.world.kinematics, rigid(position=(0, 0, 0.1)) @ grasp.pose
            rig.gripper.open(grasp.width + 2 * grasp.jaw_room)
            rig.arm.move_joints(kinematics.inverse(above[None], kinematics.home)[0])
            rig.arm.move_linear(grasp.pose)
            rig.gripper.close(rig.cell.gripper.force)
            rig.arm.move_linear(above, 0.5)
            assert (rig.referee.delivered(None), rig.referee.collision, rig.gripper.patch_lost) == (
                [number],
                "",
                0,
            )
