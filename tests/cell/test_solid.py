from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from dentpick.cell.distance import BOX, CONE, CYLINDER
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import angle_between, rigid, rotation, unit
from dentpick.objects.mesh import Mesh, solid_body

seeds, forms = st.integers(0, 2**32), st.sampled_from([BOX, CYLINDER, CONE])


def random_solid(form, rng):
    size = rng.uniform(0.03, 0.08, 3)
    size[1] = size[1] if form == BOX else size[0]
    pose = rigid(Rotation.random(rng=rng).as_matrix(), rng.uniform(-1, 1, 3))
    return Solid(form, size, rng.uniform(0.0003, 0.002), pose)


@given(forms, seeds)
def test_distance_agrees_with_the_nearest_point_on_a_mesh(form, seed):
    rng = np.random.default_rng(seed)
    solid = random_solid(form, rng)
    mesh = Mesh.of(solid_body(solid))
    points = solid.center + rng.uniform(-0.05, 0.05, (8, 3))
    # In millimetres, where trimesh's absolute tolerances are harmless.
    _, expected, _ = trimesh.proximity.closest_point_naive(
        trimesh.Trimesh(mesh.vertices * 1e3, mesh.faces), points * 1e3
    )
    assert np.abs(solid.distance(points)) * 1e3 == pytest.approx(expected, abs=0.2)


@given(forms, seeds)
def test_the_silhouette_is_the_area_of_the_projected_mesh(form, seed):
    solid = replace(random_solid(form, np.random.default_rng(seed)), edge_radius=0.0)
    outline = ConvexHull(Mesh.of(solid_body(solid)).vertices[:, :2])
    assert solid.silhouette(np.array([0, 0, 1.0])) == pytest.approx(outline.volume, rel=0.003)


@given(forms, seeds)
def test_normals_are_the_gradient_of_distance(form, seed):
    rng = np.random.default_rng(seed)
    solid = random_solid(form, rng)
    points = solid.center + rng.uniform(-0.05, 0.05, (50, 3))
    signed, normals = solid.distance_and_normal(points)
    assert solid.distance(points + 1e-7 * normals) - signed == pytest.approx(1e-7, rel=1e-3)


@given(forms, seeds)
def test_rays_stop_on_the_surface_and_no_point_passes_the_extreme(form, seed):
    rng = np.random.default_rng(seed)
    solid, directions = random_solid(form, rng), unit(rng.normal(size=(20, 3)))
    starts = solid.centroid - 0.2 * directions
    assert solid.distance(starts + solid.trace(starts, directions, 1)[:, None] * directions) == pytest.approx(
        0, abs=2e-6
    )
    assert np.isinf(solid.trace(starts, -directions, 1)).all()
    farthest = (solid.surface(0.002)[0] @ directions[0]).max()
    assert -1e-9 < solid.extreme(directions[0]) - farthest < (0.011 if form == CONE else 0.001)


@given(seeds)
def test_rotations_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    axis, angle = unit(rng.normal(size=3)), rng.uniform(0.01, 3.1)
    assert rotation(axis, angle) == pytest.approx(Rotation.from_rotvec(axis * angle).as_matrix())
    assert angle_between(np.eye(3), rotation(axis, angle)) == pytest.approx(angle)
