"""Rectangles, their measures and the registration of views, against analytic answers."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dentpick import InputError, Scan
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.transforms import Z, apply, invert, rigid, rotation
from dentpick.datasets.drawing import draw_record
from dentpick.datasets.grasp_labels import rectangle
from dentpick.datasets.recipe import Recipe
from dentpick.evaluation.referring import grasp_marks, is_good_grasp, location_marks
from dentpick.perception.fusion.registration import registered
from dentpick.perception.pointnet.grouping import CENTERS, RADII, cloud_of
from dentpick.policies.grasps import Grasp
from dentpick.policies.learned.geolang import Maps
from dentpick.policies.learned.meshing import fused_mesh
from dentpick.policies.learned.rectangles import lifted, rectangles_from
from dentpick.policies.learned.sight import COLUMNS

RECORD = draw_record(Recipe.of(DEFAULT_CELL, "multiview", 4), 0)
BOX = np.array([(-30, -10), (-30, 10), (30, 10), (30, -10)], float)


def scans_of(record):
    return [
        Scan(view.lens.back_project(view.depth), view.depth.shape, intrinsics=view.lens)
        for view in record.views
    ]


def turned(corners, degrees):
    return corners @ rotation(Z, math.radians(degrees))[:2, :2].T


@given(st.floats(-0.15, 0.15), st.floats(-0.1, 0.1), st.floats(0, math.pi), st.booleans())
def test_a_grasps_rectangle_lifts_back_to_it(x, y, heading, is_in_world):
    view, scan = RECORD.views[0], replace(scans_of(RECORD)[0], intrinsics=None)
    T_world_scan = view.T_world_camera
    if is_in_world:
        scan, T_world_scan = (
            Scan(apply(T_world_scan, scan.points), scan.grid, origin=T_world_scan[:3, 3]),
            np.eye(4),
        )
    pose = rigid(rotation(Z, heading) * (1, -1, -1), (x, y, 0.03))
    corners = rectangle(Grasp(pose, 0.05), view, DEFAULT_CELL)
    (center,), (closing,) = lifted(corners[None], scan, T_world_scan, pose[:3, 3])
    assert center == pytest.approx(pose[:3, 3], abs=1e-5)
    assert abs(closing @ pose[:3, 0]) == pytest.approx(1, abs=1e-6)


def test_rectangles_come_from_the_peaks_of_the_maps_and_scale_to_the_scan():
    blocks, doubled = (
        torch.tensor([10 * COLUMNS + 20, 10 * COLUMNS + 21, 50]),
        torch.tensor([math.pi / 3, 0, 0]),
    )
    maps = Maps(None, torch.tensor([0.9, 0.8, 0.5]), doubled.sin(), doubled.cos(), torch.full((3,), 0.6))
    first, second = rectangles_from(maps, blocks, torch.ones(3), (960, 1280))
    assert first == pytest.approx(2 * turned(BOX, 30) + (163.5, 83.5), abs=1e-3)
    assert second.mean(axis=0) == pytest.approx((403.5, 3.5))


@pytest.mark.parametrize(
    ("degrees", "shift", "is_good"),
    [(0, 35, True), (0, 37, False), (29, 0, True), (31, 0, False), (180, 0, True), (90, 0, False)],
)
def test_a_good_grasp_overlaps_a_quarter_and_turns_under_30_degrees(degrees, shift, is_good):
    assert is_good_grasp(turned(BOX, degrees) + np.array([shift, 0]), [BOX + 500, BOX]) == is_good


def test_marks():
    found, true, nothing = np.arange(10) < 7, np.arange(10) < 10, np.zeros(10, bool)
    marks = grasp_marks(found, [BOX + 500, BOX], true, [BOX])
    assert [marks[name] for name in ("IoU", "Pr@70", "Pr@80", "J@1", "J@5")] == [0.7, 1, 0, 0, 1]
    marks = location_marks(([found, nothing, found], 0.006 * Z), [true, nothing, nothing], 0 * Z)
    assert marks == {"mIoU": 0.35, "centroid within 5 mm": 0, "centroid, mm": 6}


@pytest.mark.parametrize("scenario", ["paper", "clutter"])
def test_views_are_registered_with_no_poses(scenario):
    for index in range(2):
        record = draw_record(Recipe.of(DEFAULT_CELL, "multiview", 6, scenario), index)
        posed, centers = (
            registered(scans_of(record)),
            np.array([each.solid.center for each in record.workpieces]),
        )
        first, *others = (
            apply(scan.T_world_scan @ invert(view.T_world_camera), centers)
            for scan, view in zip(posed, record.views, strict=True)
        )
        assert np.linalg.norm(others - first, axis=2).max() < 0.003


def test_a_view_of_other_parts_is_refused():
    for index in range(1, 6):
        other = draw_record(Recipe.of(DEFAULT_CELL, "multiview", 4, views=1), index)
        with pytest.raises(InputError, match="view 2 shares too little"):
            registered([scans_of(RECORD)[0], *scans_of(other)])


def test_a_mesh_fused_from_true_masks_lies_on_the_part_and_a_view_without_it_does_no_harm():
    pytest.importorskip("open3d", reason="the open3d extra is not installed")
    pairs = list(zip(scans_of(RECORD), RECORD.views, strict=True))
    scans = [
        replace(scan, colors=view.rgb, intrinsics=None, T_world_scan=view.T_world_camera)
        for scan, view in pairs
    ]
    masks = [(view.frame.instances == 1) & (number != 2) for number, view in enumerate(RECORD.views)]
    vertices, _ = fused_mesh(scans, masks)
    assert np.percentile(np.abs(RECORD.workpieces[0].solid.distance(vertices)), 80) < 0.001
    with pytest.raises(InputError, match="camera's frame"):
        fused_mesh([replace(scans[0], points=apply(scans[0].T_world_scan, scans[0].points) + Z)], masks[:1])


def test_a_cloud_has_a_spheres_normals_and_evenly_spread_groups():
    directions = np.random.default_rng(0).normal(size=(12_000, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    directions = directions[directions[:, 2] > 0.3]
    cloud, chosen = cloud_of(0.03 * directions, Z)
    assert (cloud.normals * directions[chosen]).sum(axis=1).min() > 0.98
    for groups, count, radius in zip((cloud.fine, cloud.coarse), CENTERS, RADII, strict=True):
        assert (
            np.linalg.norm(cloud.points[groups] - cloud.points[:count, None], axis=2).max() <= radius + 1e-6
        )
        gaps = np.linalg.norm(cloud.points[:, None] - cloud.points[:count], axis=2)
        assert gaps.min(axis=1).max() <= np.sort(gaps[:count], axis=1)[:, 1].min()
