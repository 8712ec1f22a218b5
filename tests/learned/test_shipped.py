"""The weights that come with dentpick. Their encoders are downloaded on first use."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
import trimesh
from PIL import Image

import dentpick as api
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.shipped import SHIPPED
from dentpick.cell.transforms import apply, invert
from dentpick.datasets.drawing import draw_record
from dentpick.datasets.recipe import Recipe
from dentpick.policies.advice import VETO, Advice, learned_adviser
from dentpick.policies.learned.encoders import ImageEncoder
from dentpick.policies.learned.models import load_locator
from dentpick.policies.loop import pick
from dentpick.policies.planning import advised_policy
from dentpick.real.records.layout import save_scan

both = pytest.mark.parametrize("model", ["geolang", "triangulang"])


@pytest.fixture
def table(bench, part):
    return bench(
        [
            part("cylinder", -0.14, 0.05),
            part("cylinder", -0.03, -0.06, defect="dent"),
            part("cylinder", 0.14, 0.04, defect="dent"),
            replace(part("cube", 0.03, 0.08), color=(200, 40, 40)),
            part("cone", 0.09, -0.09),
        ]
    )


def test_each_model_is_under_ten_megabytes():
    sizes = {path.stem: path.stat().st_size for path in SHIPPED.glob("*.safetensors")}
    assert sizes.keys() == {"geolang", "triangulang", "pointnet"}
    assert max(sizes.values()) < 10e6


@both
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("put the defective cylinder on the left in the bin", 1),
        ("could you drop the leftmost can into the bin?", 0),
        ("把红色的方块放进箱子", 3),
        ("move the cylinder that is to the right of the cone to the bin", 2),
    ],
)
def test_the_part_meant_is_delivered(table, model, text, meant):
    task = api.parse(text)
    policy = partial(advised_policy, learned_adviser(model, text, task))
    assert pick(table.devices, table.cell, task, policy).status == "done"
    table.world.wait(0.1)
    assert table.referee.delivered(table.cell.places["bin"]) == [meant]


@both
@pytest.mark.parametrize("text", ["pick the dented cone", "pick the prism", "pick the white cube"])
def test_nothing_is_picked_that_is_not_there(table, model, text):
    assert api.plan(table.camera.capture(), text, policy=model).status == "no_match"


def test_no_adviser_overrides_a_verdict(table):
    def takes_the_sound_one(task, workspace, in_condition):
        return Advice([next(part for part in workspace.parts if part.verdict == "clean")])

    plan = advised_policy(
        takes_the_sound_one, table.camera.capture(), api.parse("pick a dented part"), table.cell
    )
    assert (plan.status, VETO in plan.message) == ("no_match", True)


def test_a_qualifier_that_training_never_met_is_refused_or_left_to_the_resolver(table):
    plan = partial(api.plan, table.camera.capture(), "pick the cylinder nearest to the cone")
    assert "not trained on relation=nearest_to" in plan(policy="geolang").message
    assert plan(policy="triangulang").target.id == plan().target.id


@both
def test_what_a_model_cannot_take_is_refused(table, model):
    scan = table.camera.capture()
    for cloud, text, cause in [
        (replace(scan, colors=None), "pick the cone", "no colour"),
        (replace(scan, grid=None), "pick the cone", "no pixel grid"),
        (scan, "sort the parts", "picks one part"),
    ]:
        with pytest.raises(api.InputError, match=cause):
            api.plan(cloud, text, policy=model)


@both
def test_another_resolution_gives_the_same_part(bench, part, model):
    rig = bench([part("cube", -0.08), part("cone", 0.08)], camera={"width": 1024, "height": 768})
    assert api.plan(rig.camera.capture(), "pick the cone", policy=model).target.shape == "cone"


@both
def test_a_run_is_recorded_with_its_policy_and_replays(dentpick, tmp_path, model):
    (tmp_path / "cell.toml").write_text('[simulation]\nscenario = "paper"')
    line = f"run 'put the defective cube in the bin' --cell cell.toml --policy {model}"
    assert dentpick(f"{line} --out look")[0] == 0
    assert dentpick(f"plan look/scan.npz 'pick the defective cube' --policy {model}")[0] == 0
    assert dentpick(f"{line} --execute --out run")[0] == 0
    assert json.loads((tmp_path / "run/run.json").read_text())["policy"] == model
    assert dentpick("replay run")[0] == 0


def test_locate_gives_masks_a_centroid_and_a_mesh(dentpick, tmp_path):
    pytest.importorskip("open3d", reason="the open3d extra is not installed")
    record = draw_record(Recipe.of(DEFAULT_CELL, "multiview", 9), 0)
    kinds = [each.shape for each in record.workpieces]
    number = next(i for i, kind in enumerate(kinds) if kinds.count(kind) == 1)
    for i, view in enumerate(record.views):
        scan = api.Scan(
            view.lens.back_project(view.depth), view.depth.shape, view.rgb.reshape(-1, 3), view.lens
        )
        save_scan(scan, tmp_path / f"{i}.npz")
    status, out, _ = dentpick(
        f"locate 'find the {kinds[number]}' 0.npz 1.npz 2.npz 3.npz --json --out o --mesh m.ply"
    )
    assert status == 0
    solid = record.workpieces[number].solid.moved(invert(record.views[0].T_world_camera))
    assert np.linalg.norm(json.loads(out)["centroid"] - solid.center) < 0.005
    for i, view in enumerate(record.views):
        found, true = (
            np.array(Image.open(tmp_path / f"o/{i + 1}-{i}.mask.png")) > 0,
            view.frame.instances == number + 1,
        )
        assert (found & true).sum() >= 0.85 * (found | true).sum()
    mesh = trimesh.load(tmp_path / "m.ply")
    assert np.median(np.abs(solid.distance(np.array(mesh.vertices)))) < 0.001
    assert mesh.area > 0.5 * solid.area


def test_another_source_of_geometry_can_be_given():
    record = draw_record(Recipe.of(DEFAULT_CELL, "multiview", 9, views=2), 1)
    pictures = [
        api.Scan(np.full((640 * 480, 3), np.nan), (480, 640), v.rgb.reshape(-1, 3)) for v in record.views
    ]

    def geometry(scans):
        return [
            replace(scan, points=view.lens.back_project(view.depth), T_world_scan=view.T_world_camera)
            for scan, view in zip(scans, record.views, strict=True)
        ]

    locator = load_locator()
    targets, _ = locator.locate(locator.look(pictures, geometry=geometry), "a part", api.parse("pick a part"))
    found = apply(record.views[0].T_world_camera, np.array([each.centroid for each in targets]))
    true = np.array([each.solid.center for each in record.workpieces])
    assert np.linalg.norm(found[:, None] - true, axis=2).min(axis=0).max() < 0.005


def test_pointnet_finds_the_dents_and_where_they_are(table):
    scan = table.camera.capture()
    learned, measured = (
        api.inspect(scan, table.cell.replace(inspection={"detector": d})) for d in ("pointnet", "residual")
    )
    assert [part.verdict for part in learned.parts] == [part.verdict for part in measured.parts]
    for ours, theirs in zip(learned.parts, measured.parts, strict=True):
        assert (ours.defect_map.max() >= 0.5) == bool(theirs.defects)
        assert all(np.linalg.norm(each.center - theirs.defects[0].center) < 0.006 for each in ours.defects)


def test_timms_resnet_under_other_names_computes_what_its_layers_say():
    from safetensors.torch import load_file
    from torch.nn import functional as F
    from transformers.utils import cached_file

    w = load_file(cached_file("timm/resnet18.a1_in1k", "model.safetensors"))

    def layer(x, conv, norm, stride=1):
        x = F.conv2d(x, w[f"{conv}.weight"], None, stride, w[f"{conv}.weight"].shape[-1] // 2)
        return F.batch_norm(
            x, *(w[f"{norm}.{each}"] for each in ("running_mean", "running_var", "weight", "bias"))
        )

    picture = np.random.default_rng(0).integers(256, size=(1, 64, 64, 3), dtype=np.uint8)
    x = (torch.from_numpy(picture) / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor(
        [0.229, 0.224, 0.225]
    )
    x = F.max_pool2d(layer(x.permute(0, 3, 1, 2), "conv1", "bn1", 2).relu(), 3, 2, 1)
    for stage, level in enumerate(ImageEncoder("timm/resnet18.a1_in1k")(picture), 1):
        for block in (f"layer{stage}.{i}." for i in range(2)):
            stride = 1 + (f"{block}downsample.0.weight" in w)
            y = layer(layer(x, f"{block}conv1", f"{block}bn1", stride).relu(), f"{block}conv2", f"{block}bn2")
            x = (
                y + (layer(x, f"{block}downsample.0", f"{block}downsample.1", 2) if stride > 1 else x)
            ).relu()
        torch.testing.assert_close(level.float().cpu(), x.permute(0, 2, 3, 1), atol=0.01, rtol=0.002)


def test_a_vision_transformer_gives_four_levels():
    levels = ImageEncoder("facebook/dinov2-small")(np.zeros((1, 192, 256, 3), np.uint8))
    assert [level.shape for level in levels] == [(1, 13, 18, 384)] * 4
