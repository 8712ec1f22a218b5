from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import dentpick
from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.transforms import apply
from dentpick.evaluation.episode import Episode, Simulator
from dentpick.perception.defects.measurement import measure_defect
from dentpick.perception.defects.residuals import measure_residuals
from dentpick.perception.defects.surfaces import PrimitiveSurface

SIDE, FRONT = (1, 0, 0), (0, -1, 0)


def kinds_in(scan):
    (found,) = dentpick.inspect(scan).parts
    return [defect.kind for defect in found.defects]


@pytest.mark.parametrize(("yaw", "length"), [(-0.2, 0.024), (-0.26, 0.024), (-0.3, 0.012)])
def test_a_scratch_seen_edge_on_is_no_dent(bench, part, yaw, length):
    scratched = part("cube", yaw=yaw, defect="scratch", toward=SIDE, length=length, width=0.0028)
    assert kinds_in(bench([scratched]).camera.capture()) == ["scratch"]


@pytest.mark.parametrize("yaw", [-0.1, -0.14, -0.2])
def test_a_dent_seen_edge_on_is_a_dent(bench, part, yaw):
    dented = part("prism", yaw=yaw, defect="dent", toward=(1, 0, -0.15), rim_height=0.0004)
    assert kinds_in(bench([dented]).camera.capture()) == ["dent"]


def test_a_dent_that_reaches_the_table_is_no_scratch(bench, part):
    dented = part("cone", yaw=0, defect="dent", toward=(0, -1, -0.95), length=0.01, width=0.01, depth=0.0045)
    (found,) = dentpick.inspect(bench([dented]).camera.capture()).parts
    (dent,) = found.defects
    assert (dent.kind, dent.depth) == ("dent", pytest.approx(0.0045, abs=0.0005))


def test_the_brim_of_a_hidden_dent_is_no_scratch(bench, part):
    scan = bench([part("cube", yaw=0, defect="dent", length=0.014, width=0.014)]).camera.capture()
    x, y, _ = apply(scan.T_world_scan, scan.points).T
    points = scan.points.copy()
    points[(np.abs(x) < 0.012) & (y > -0.012) & (y < 0.004)] = np.nan
    assert kinds_in(replace(scan, points=points)) == ["other"]


def test_strays_beside_a_scratch_do_not_make_it_a_dent(bench, part):
    scan = bench([part("cube", yaw=0, defect="scratch", depth=0.0006)]).camera.capture()
    (found,) = dentpick.inspect(scan).parts
    residuals = measure_residuals(PrimitiveSurface(found.solid), found.points, scan.origin)
    gaps = cdist(found.points[residuals.indices], found.defects[0].footprint).min(axis=1)
    aside = np.flatnonzero((gaps > 0.006) & (gaps < 0.009))
    strays = aside[np.argsort(-residuals.sigmas[aside])[:6]]
    defect = measure_defect(residuals, np.append(np.flatnonzero(gaps < 0.0007), strays))
    assert (defect.kind, defect.width < 0.003) == ("scratch", True)


def test_a_rim_is_no_sign_of_a_noisy_strip(bench, part):
    sizes = {"length": 0.014, "width": 0.014, "rim_height": 0.0004}
    dented = part("cylinder", 0, 0.08, yaw=0.3, defect="dent", toward=FRONT, profile="pointed", **sizes)
    assert kinds_in(bench([dented]).camera.capture()) == ["dent"]


@pytest.mark.parametrize(("seed", "index"), [(20270202, 435), (20270301, 35)])
def test_a_scratch_that_is_seen_at_a_slant_is_not_called_a_dent(seed, index):
    episode = Episode(Simulator(DEFAULT_CELL), seed, index)
    parts = dentpick.inspect(episode.camera.capture()).parts
    found = [defect.kind for part in parts for defect in part.defects]
    true = [defect.kind for each in episode.scene.workpieces for defect in each.defects]
    assert (found.count("dent"), "other" in found) == (true.count("dent"), True)
