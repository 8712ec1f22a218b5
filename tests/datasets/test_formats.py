"""Each format is read back by a library that had no hand in writing it."""

import io
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
import tifffile
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO

import dentpick
from dentpick.cli.main import run
from dentpick.datasets.encoding import png, streamed
from dentpick.datasets.formats.coco import _counts
from dentpick.datasets.record import Patch

NAMED = Path(__file__).parents[2] / "examples/parts/cell.toml"
HIDDEN = "--count 10 --seed 4 --scenario hidden"
SIDES = st.integers(1, 9)


def image(path):
    return np.array(Image.open(path))


def read(path):
    return json.loads(path.read_text())


@given(
    arrays(np.uint8, st.tuples(SIDES, SIDES, st.just(3)))
    | arrays(st.sampled_from(["u1", "u2"]), st.tuples(SIDES, SIDES))
)
def test_pillow_reads_our_png(pixels):
    Image.open(io.BytesIO(png(pixels))).verify()
    assert np.array_equal(image(io.BytesIO(png(pixels))), pixels)
    assert np.array_equal(image(io.BytesIO(png(pixels[:, ::-1]))), pixels[:, ::-1])


@given(
    arrays(bool, st.tuples(SIDES, SIDES)).filter(np.any),
    arrays(int, (2, 2), elements=st.sampled_from([0, 3, 700])),
)
def test_our_runs_are_those_of_pycocotools(mask, margins):
    mask = np.pad(mask, margins)
    theirs = coco_masks.encode(np.asfortranarray(mask, np.uint8))
    assert _counts(Patch.of(mask), *mask.shape) == theirs["counts"].decode()
    assert Patch.of(mask).box == coco_masks.toBbox(theirs).tolist()


@given(st.dictionaries(st.text(), st.lists(st.text() | st.integers())))
def test_streamed_json_is_json(content):
    assert json.loads(b"".join(streamed({key: iter(values) for key, values in content.items()}))) == content


def test_coco_masks_are_disjoint_and_hidden_defects_have_none(dataset):
    folder, scenes = dataset(f"--format coco {HIDDEN}")
    hidden = shown = 0
    for split in "train", "val", "test":
        coco = COCO(folder / f"annotations/instances_{split}.json")
        assert len(coco.imgs) == sum(scene["split"] == split for scene in scenes) > 0
        assert len(coco.anns) == len(coco.dataset["annotations"])
        for id, entry in coco.imgs.items():
            assert image(folder / split / entry["file_name"]).shape == (480, 640, 3)
            parts, defects = (
                coco.loadAnns(coco.getAnnIds(id, coco.getCatIds(supNms=[g]))) for g in ("part", "defect")
            )
            masks = {part["part"]: coco.annToMask(part) for part in parts}
            assert sum(masks.values()).max() == 1
            assert [part["area"] for part in parts] == [mask.sum() for mask in masks.values()]
            assert all((coco.annToMask(each) <= masks[each["part"]]).all() for each in defects)
            listed = [
                (part["part"], each["kind"])
                for part in parts
                for each in part["defects"]
                if not each["hidden"]
            ]
            assert listed == [(each["part"], coco.cats[each["category_id"]]["name"]) for each in defects]
            hidden, shown = (
                hidden + sum(len(part["defects"]) for part in parts) - len(listed),
                shown + len(listed),
            )
    totals = read(folder / "statistics.json")
    assert (totals["hidden_defects"], totals["defects"]) == (hidden, hidden + shown)
    assert min(hidden, shown) > 3


@pytest.mark.parametrize("options", ["--scenario clutter", f"--cell {NAMED}"], ids=["shapes", "named"])
def test_bop_poses_render_to_the_stored_depth(dataset, options):
    open3d = pytest.importorskip("open3d", exc_type=ImportError)
    folder, scenes = dataset(f"--format bop --count 3 --views 2 --sensor ideal {options}")
    models, covered = read(folder / "models/models_info.json"), 0
    for scene in scenes:
        here = folder / scene["split"] / f"{scene['index']:06}"
        cameras, infos = read(here / "scene_camera.json"), read(here / "scene_gt_info.json")
        for number, poses in read(here / "scene_gt.json").items():
            name, K = f"{int(number):06}", np.reshape(cameras[number]["cam_K"], (3, 3))
            stored = image(here / f"depth/{name}.png") * cameras[number]["depth_scale"]
            rays = np.stack([*np.indices(stored.shape)[::-1], np.ones(stored.shape)], -1) @ np.linalg.inv(K).T
            rays = np.dstack([0 * rays, rays]).astype(np.float32)
            for i, (pose, info) in enumerate(zip(poses, infos[number], strict=True)):
                mesh = trimesh.load(folder / f"models/obj_{pose['obj_id']:06}.ply", process=False)
                model = models[str(pose["obj_id"])]
                assert mesh.extents == pytest.approx([model[f"size_{axis}"] for axis in "xyz"], abs=1e-3)
                assert mesh.extents.max() <= model["diameter"] + 1e-3 <= np.linalg.norm(mesh.extents) + 2e-3
                placed = mesh.vertices @ np.reshape(pose["cam_R_m2c"], (3, 3)).T + pose["cam_t_m2c"]
                caster = open3d.t.geometry.RaycastingScene(1)
                caster.add_triangles(placed.astype(np.float32), np.array(mesh.faces, np.uint32))
                depth = caster.cast_rays(rays, 1)["t_hit"].numpy()
                whole, visible = (
                    image(here / f"{kind}/{name}_{i:06}.png") > 0 for kind in ("mask", "mask_visib")
                )
                assert (whole.sum(), visible.sum()) == (info["px_count_all"], info["px_count_visib"])
                covered += info["visib_fract"] < 0.95
                if "name" in model:  # its model is the undamaged part
                    visible &= image(here / f"defects/{name}.png") == 0
                else:
                    assert (np.isfinite(depth) != whole).sum() <= 2
                assert (np.abs(depth - stored)[visible] > 0.06).sum() <= 2
    assert covered or "clutter" not in options
    assert read(folder / "test_targets_bop19.json")[0]["scene_id"] == 1


def test_bop_symmetries_leave_a_sound_model_in_place(dataset):
    folder, _ = dataset("--format bop --count 4", "[simulation.defects]\nshare = 0")
    counts = set()
    for id, model in read(folder / "models/models_info.json").items():
        hull = trimesh.load(folder / f"models/obj_{int(id):06}.ply").convex_hull
        offsets = (hull.face_normals * hull.triangles[:, 0]).sum(axis=1)
        counts.add((len(model["symmetries_discrete"]), "symmetries_continuous" in model))
        for T in np.reshape(model["symmetries_discrete"], (-1, 4, 4)):
            assert (hull.vertices @ T[:3, :3].T @ hull.face_normals.T - offsets).max() < 0.1
    assert counts == {(23, False), (3, False), (1, True), (0, True)}


def test_mvtec_trains_on_good_parts_and_shows_every_defect(dataset):
    folder, scenes = dataset("--format mvtec3d --count 32")
    for category in "cone", "cube", "cylinder", "prism":
        labels = {str(path.relative_to(folder / category)) for path in (folder / category).glob("*/*")}
        assert labels == {"train/good", "validation/good", "test/good", "test/dent", "test/scratch"}
    for picture in folder.glob("*/test/*/rgb/*.png"):
        label = picture.parents[1]
        xyz, mask = tifffile.imread(label / f"xyz/{picture.stem}.tiff"), image(label / "gt" / picture.name)
        assert (xyz.dtype, xyz.shape, image(picture).shape) == (np.float32, (400, 400, 3), (400, 400, 3))
        assert ((xyz[mask > 0, 2] > 0).sum() >= 8) == (label.name != "good") == mask.any()
    for scene in scenes:
        ((x, y, width, height),) = [part["box"] for part in scene["views"][0]["parts"]]
        assert 0 < x < 200 < x + width < 400
        assert 0 < y < 200 < y + height < 400


def test_one_seed_gives_every_format_the_same_scenes(dataset):
    (coco, first), (points, second), (multiview, third) = (
        dataset(f"--format {name} {HIDDEN}") for name in ("coco", "points", "multiview")
    )
    assert [(s["parts"], s["views"]) for s in first] == [(s["parts"], s["views"]) for s in second]
    assert (coco / "train/000000.png").read_bytes() == (multiview / "train/000000/rgb/00.png").read_bytes()
    cloud, depth = dentpick.read_scan(points / "train/000000.ply"), image(coco / "depth/000000.png")
    assert cloud.points[:, 2] == pytest.approx(depth[depth > 0] * 1e-4, abs=5.1e-5)
    assert np.array_equal(cloud.colors, image(coco / "train/000000.png")[depth > 0])
    sizes = [tuple(part["size"]) for scene in third for part in scene["parts"]]
    assert len(set(sizes)) == len(sizes)  # so the splits share no part
    hidden = [read(folder / "statistics.json")["hidden_defects"] for folder in (coco, multiview)]
    assert hidden[0] > hidden[1]


@pytest.mark.parametrize("sensor", ["laser", "vizum"])
def test_labelled_points_lie_on_their_parts_and_defects(dataset, sensor):
    folder, (scene,) = dataset(
        f"--format points --count 1 --seed 2 --sensor {sensor}", "[simulation.defects]\nshare = 1"
    )
    cloud = trimesh.load(folder / "train/000000.ply", process=False)
    labels = cloud.metadata["_ply_raw"]["vertex"]["data"]
    points = trimesh.transform_points(cloud.vertices, scene["views"][0]["T_world_camera"])
    assert abs(np.median(points[labels["part"] == 0, 2])) < 0.001
    for part in scene["parts"]:
        own, (defect,) = labels["part"] == part["id"], part["defects"]
        local = trimesh.transform_points(points[own], np.linalg.inv(part["T_world_part"]))
        assert (np.abs(local) < np.add(part["size"], 0.002) / 2).all(axis=1).mean() > 0.93
        assert set(labels["defect"][own]) <= {0, {"dent": 1, "scratch": 2}[defect["kind"]]}
        if (damaged := own & (labels["defect"] > 0)).sum() > 5:
            assert (
                np.median(np.linalg.norm(points[damaged] - defect["center"], axis=1)) < 0.7 * defect["length"]
            )
    assert (labels["defect"] > 0).sum() > 30


def test_the_views_of_a_scene_agree(dataset):
    folder, _ = dataset(f"--format multiview {HIDDEN}")
    here = folder / "train/000000"
    scene = read(here / "scene.json")
    for number, view in enumerate(scene["views"]):
        depth, parts = (image(here / f"{kind}/{number:02}.png") for kind in ("depth", "parts"))
        lens = dentpick.cell.scan.Intrinsics(
            *(view[name] for name in ("width", "height", "fx", "fy", "cx", "cy"))
        )
        points = trimesh.transform_points(
            lens.back_project(depth * scene["depth_scale"]), view["T_world_camera"]
        )
        for part in scene["parts"]:
            own = points[((parts == part["id"]) & (depth > 0)).ravel()]
            assert np.linalg.norm(np.median(own, axis=0) - np.array(part["T_world_part"])[:3, 3]) < 0.04
    eyes = np.array([view["T_world_camera"] for view in scene["views"]])[:, :2, 3]
    assert np.linalg.norm(eyes - np.roll(eyes, 1, axis=0), axis=1).min() > 0.25


def test_ocid_rectangles_straddle_the_part_meant(dataset):
    folder, _ = dataset("--format ocid-vlg --count 4")
    names = runpy.run_path(folder / "OCID_sub_class_dict.py")["subnames"]
    items = read(folder / "refer/multiple/train_expressions.json")["data"]
    assert [item["question_index"] for item in items] == list(range(len(items)))
    assert {item["program"][0]["type"] for item in items} == {
        "name",
        "attribute",
        "location",
        "relation",
        "mixed",
    }
    for item in items:
        sequence, name = item["image_filename"].split(",")
        mask = image(folder / sequence / "seg_mask_instances_combi" / name) == item["answer"]
        assert item["target"] in names
        assert 700 < np.median(image(folder / sequence / "depth" / name)[mask]) < 1200
        assert item["box"] == coco_masks.toBbox(coco_masks.encode(np.asfortranarray(mask, np.uint8))).tolist()
        for corners in np.array(item["grasps"]):
            pad, opening = corners[1] - corners[0], corners[3] - corners[0]
            assert mask[tuple(corners.mean(axis=0).round().astype(int)[::-1])]
            assert abs(pad @ opening) < 0.03 * np.linalg.norm(pad) * np.linalg.norm(opening)
            assert np.linalg.norm(opening) > 1.5 * np.linalg.norm(pad)


@pytest.mark.parametrize(
    ("options", "cell", "cause"),
    [
        ("--format yolo", "", "choose from mvtec3d"),
        ("--renderer blender", "", "choose from fast"),
        ("--scenario disturbed", "", "disturbs a pick"),
        ("--format mvtec3d --parts 3", "", "one part"),
        ("--format mvtec3d --sensor vizum", "", "pixel grid"),
        ("", "[dataset]\nsplits = [0, 0, 0]", "splits"),
        ("", "[dataset]\nnoise = [2, 1]", "least value first"),
        ("", "[simulation.defects]\ndent_depth = [2, 5]", "dent_depth"),
        ("", "[camera]\nmount_height = 7\nfov_deg = 5", "6.6 m"),
    ],
)
def test_bad_settings_are_named_and_leave_no_folder(tmp_path, capsys, options, cell, cause):
    (tmp_path / "cell.toml").write_text(cell)
    assert (
        run(
            ["dataset", *options.split(), "--cell", str(tmp_path / "cell.toml"), "--out", str(tmp_path / "x")]
        )
        == 2
    )
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "x").exists()
