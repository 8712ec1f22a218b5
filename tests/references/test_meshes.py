import numpy as np
import pytest
import trimesh
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from dentpick.cell.config import load_cell
from dentpick.cell.errors import InputError, NotUnderstood
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.model import Model, load_model
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import rigid, rotation, unit
from dentpick.objects.defects import draw_size
from dentpick.objects.draping import draw_draped_defect
from dentpick.objects.pieces import convex_cover
from dentpick.objects.resting import resting_poses
from dentpick.objects.workpiece import Workpiece
from dentpick.policies.language import parse

SIZE = np.array([0.06, 0.04, 0.02])


def model_in(folder, settings):
    (folder / "cell.toml").write_text("[parts.block]\n" + settings)
    return load_model("block", load_cell(folder / "cell.toml").parts["block"])


@given(st.integers(0, 1000))
@example(360)  # a ray misses by half a micrometre
def test_a_meshed_box_agrees_with_the_formulae(seed):
    rng = np.random.default_rng(seed)
    pose = rigid(rotation(unit(rng.normal(size=3)), rng.uniform(0, 6)), rng.normal(size=3))
    exact = Solid.box(SIZE, (0, 0, 0)).at(pose)
    mesh = MeshSolid.of(Model(trimesh.creation.box(SIZE).subdivide())).at(pose)
    points, way = exact.center + rng.normal(size=(200, 3)) * 0.025, unit(rng.normal(size=3))
    starts, ways = points - 0.3 * way, np.tile(way, (200, 1))
    assert mesh.distance(points) == pytest.approx(exact.distance(points), abs=1e-9)
    local, heading = (starts - exact.center) @ pose[:3, :3], way @ pose[:3, :3]
    crossings = (np.array([-SIZE, SIZE])[:, None] / 2 - local) / heading
    enters, leaves = crossings.min(axis=0).max(axis=1), crossings.max(axis=0).min(axis=1)
    assert mesh.trace(starts, ways, 1.0) == pytest.approx(np.where(enters < leaves, enters, np.inf), abs=1e-9)
    assert mesh.extreme(way) == pytest.approx(exact.extreme(way))


@pytest.mark.parametrize(
    ("name", "scale", "units"),
    [("a.stl", 1000, ""), ("a.obj", 1, ""), ("a.PLY", 1000, ""), ("a.stl", 1 / 0.0254, 'units = "in"')],
)
def test_formats_and_units_give_the_same_part_even_inside_out(tmp_path, name, scale, units):
    box = trimesh.creation.box(SIZE * scale)
    box.invert()
    box.export(tmp_path / name)
    model = model_in(tmp_path, f'mesh = "{name}"\n{units}')
    assert model.is_closed
    assert model.mesh.volume == pytest.approx(SIZE.prod(), rel=1e-4)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('mesh = "absent.stl"', "no such file"),
        ('mesh = "cell.toml"', "not an STL, OBJ or PLY"),
        ('mesh = "empty.stl"', "no triangles"),
        ('mesh = "cut.stl"', "cut short|not a whole"),
        ('mesh = "cloud.ply"', "point cloud"),
        ('mesh = "inches.stl"', "set `units`"),
        ('mesh = "good.stl"\nunits = "m"', "check `units`"),
        ('units = "mm"', "either `mesh`"),
        ('mesh = "good.stl"\nignore = [{low = [20, 5, 5], high = [30, 9, 9]}]', "misses the part"),
        ('mesh = "good.stl"\nignore = [{low = [-9, -9, -9], high = [9, 9, 9]}]', "covers the whole"),
        ('mesh = "good.stl"\n[parts.cube]\nmesh = "good.stl"', "taken by a built-in shape"),
        ('mesh = "good.stl"\n[simulation]\nspawn = ["blok"]', "choose from"),
    ],
)
def test_a_bad_part_is_named_with_its_cause(tmp_path, settings, cause):
    trimesh.creation.box(SIZE * 1000).export(tmp_path / "good.stl")
    trimesh.creation.box(SIZE / 0.0254).export(tmp_path / "inches.stl")
    trimesh.PointCloud(np.eye(3)).export(tmp_path / "cloud.ply")
    (tmp_path / "cut.stl").write_bytes((tmp_path / "good.stl").read_bytes()[:300])
    (tmp_path / "empty.stl").touch()
    with pytest.raises(InputError, match=cause):
        model_in(tmp_path, settings)


def test_names_join_the_grammar(example_cell):
    def naming(*names):
        return example_cell.replace(parts=dict.fromkeys(names, example_cell.parts["bracket"]))

    names = naming("Left_Bracket")
    task = parse("put the scratched left bracket on the right in the bin", names)
    assert (task.name, task.shape, task.defect, task.location) == ("Left_Bracket", "any", "scratch", "right")
    assert parse("pick the bracket on the left", names).name == "bracket"
    with pytest.raises(NotUnderstood, match="bracket"):
        parse("pick the bracket")
    with pytest.raises(InputError, match="rename"):
        parse("pick the cube", naming("bin"))


def test_convex_pieces_leave_an_inner_corner_empty(designs):
    body = designs["bracket"](holes=()).scale([1e-3] * 3)
    assert sum(ConvexHull(piece).volume for piece in convex_cover(body)) == pytest.approx(
        body.volume(), rel=0.001
    )


def test_every_resting_pose_is_stable_in_the_physics(example_cell, bench):
    world = bench([]).world
    for name, count in ("bracket", 5), ("bushing", 2), ("clamp", 6):
        solids, _ = resting_poses(load_model(name, example_cell.parts[name]))
        assert len(solids) == count
        for solid in solids:
            solid = solid.at(rigid(position=(0, 0, solid.size[2] / 2)))
            assert solid.underside() == pytest.approx([0, 0, -1], abs=1e-3)
            world.reset([Workpiece(name, solid)])
            world.wait(0.5)
            assert np.abs(world.solid(0).corners - solid.corners).max() < 0.0006


@pytest.mark.parametrize("kind", ["dent", "scratch"])
def test_a_defect_on_a_mesh_is_as_deep_as_its_truth_says(example_cell, kind):
    solid, rng = (
        MeshSolid.of(load_model("bushing", example_cell.parts["bushing"])).at(np.eye(4)),
        np.random.default_rng(1),
    )
    for _ in range(8):
        defect = draw_draped_defect(solid, draw_size(kind, rng), rng)
        mesh = Workpiece("bushing", solid, (defect,)).mesh
        damaged = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        assert damaged.is_watertight
        run = MeshSolid.of(Model(damaged)).trace(defect.center[None], -defect.site.normal[None], 1.0)
        assert run[0] == pytest.approx(defect.depth, abs=0.0001)
