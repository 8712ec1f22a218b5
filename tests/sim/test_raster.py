import numpy as np
import pytest

from dentpick.cell.scan import Intrinsics
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import X, Y, apply, invert, rigid, rotation, unit
from dentpick.objects.mesh import Mesh, solid_body
from dentpick.sim.raster import Frame

ODD_LENS = Intrinsics(200, 130, fx=310.0, fy=260.0, cx=83.25, cy=71.5)
GREY = (200, 200, 200)


@pytest.mark.parametrize("axis", [X, Y])
@pytest.mark.parametrize("size", [0.3, 30.0])
def test_a_tilted_plane_back_projects_onto_itself(axis, size):
    """A twentieth of a pixel would show as 0.1 mm. The large plane runs behind the camera."""
    pose, frame = rigid(rotation(axis, 0.7), (0, 0, 0.9)), Frame.empty(ODD_LENS)
    frame.draw(Mesh.of(solid_body(Solid.box((size, size, 1e-7), (0, 0, 0)))), pose, GREY)
    hit = np.isfinite(frame.depth)
    assert hit.all() if size > 1 else 0.05 < hit.mean() < 0.5
    points = ODD_LENS.back_project(np.where(hit, frame.depth, 0))[hit.ravel()]
    assert np.abs(apply(invert(pose), points)[:, 2]).max() < 1e-6


@pytest.mark.parametrize("shape", ["cone", "cube", "cylinder", "prism"])
def test_a_part_matches_analytic_ray_casting_without_pinholes(bench, part, shape):
    setup = bench([part(shape, 0.05, -0.03, defect="scratch", toward=(0, -1, 0.4))])
    frame, camera = setup.stage.render(setup.world.props()), setup.stage.T_world_camera
    rays = frame.intrinsics.back_project(np.ones_like(frame.depth)).astype(float)
    runs = setup.world.solid(0).trace(
        np.tile(camera[:3, 3], (len(rays), 1)), unit(rays) @ camera[:3, :3].T, 2.0
    )
    drawn, sound = frame.instances.ravel() == 1, frame.defects.ravel() == 0
    assert (drawn != np.isfinite(runs)).sum() < 0.004 * drawn.sum()
    both = drawn & np.isfinite(runs)
    behind = frame.depth.ravel()[both] * np.linalg.norm(rays[both], axis=1) - runs[both]
    assert np.median(np.abs(behind[sound[both]])) < 2e-5
    assert behind[~sound[both]].mean() > 0.0003
    assert drawn[~sound].all()


def test_each_reset_shows_its_own_defects_and_hidden_ones_have_no_pixels(bench, part):
    setup, counts = bench([]), []
    for toward in (0, 0, 1), (0, 1, 0), (0, -1, 0):
        setup.world.reset([part("cube", yaw=0, defect="dent", toward=toward)])
        counts.append(np.count_nonzero(setup.stage.render(setup.world.props()).defects))
    pitch = 0.9 / setup.stage.intrinsics.fx
    assert counts == pytest.approx(np.array([0.87, 0, 0.5]) * np.pi * 0.0055**2 / pitch**2, rel=0.12)


def test_the_arm_is_out_of_view_at_home_and_in_view_over_the_table(bench):
    setup = bench([])
    assert not setup.stage.render(setup.world.props()).instances.any()
    setup.arm.move_linear(rigid(setup.arm.state().T_world_tool[:3, :3], (0, 0, 0.1)))
    assert (setup.stage.render(setup.world.props()).instances == 255).mean() > 0.03
