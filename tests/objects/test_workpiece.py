import math
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from dentpick.objects.defects import draw_defect, draw_size
from dentpick.objects.workpiece import NOMINAL, Workpiece, draw_solid


def as_trimesh(workpiece):
    return trimesh.Trimesh(workpiece.mesh.vertices, workpiece.mesh.faces, process=False)


@given(st.sampled_from(list(NOMINAL)), st.sampled_from(["dent", "scratch"]), st.integers(0, 2**32))
def test_a_defect_is_cut_into_a_watertight_part_where_the_truth_says(shape, kind, seed):
    rng = np.random.default_rng(seed)
    solid = draw_solid(shape, rng)
    defect = draw_defect(solid, draw_size(kind, rng), rng)
    workpiece = Workpiece(shape, solid, (defect,))
    assert as_trimesh(workpiece).is_volume
    mesh = workpiece.mesh
    damaged = mesh.vertices[mesh.faces[mesh.face_defects == 1].ravel()]
    assert np.linalg.norm(damaged - defect.center, axis=1).max() < 0.75 * defect.length + defect.depth
    deepest = -solid.distance(damaged).min()  # less where another face is nearer than the dented one
    assert 0.5 * defect.depth < deepest < defect.depth + 2e-5
    assert np.abs(solid.distance(mesh.vertices[mesh.faces[mesh.face_defects == 0].ravel()])).max() < 2e-4


@pytest.mark.parametrize(("profile", "share"), [("round", 1 / 2), ("pointed", 1 / 3)])
def test_a_dent_removes_its_analytic_volume(part, profile, share):
    dented = part("cube", defect="dent", profile=profile)
    removed = as_trimesh(replace(dented, defects=())).volume - as_trimesh(dented).volume
    assert removed == pytest.approx(share * math.pi * 0.0055**2 * 0.003, rel=0.03)


def test_a_rim_stands_above_the_surface(part):
    assert part("cube", defect="dent", rim_height=0.0004).mesh.vertices[:, 2].max() == pytest.approx(0.0254)
