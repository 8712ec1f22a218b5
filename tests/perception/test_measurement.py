import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import dentpick


@pytest.mark.parametrize("profile", ["round", "pointed", "flat", "soft"])
@pytest.mark.parametrize(
    ("shape", "toward"), [("cube", (0, 0, 1)), ("cube", (0, -1, 0)), ("cone", (0, -1, -0.3))]
)
def test_a_dent_has_its_depth_whatever_its_profile(bench, part, shape, toward, profile):
    workpiece = part(shape, yaw=0, defect="dent", toward=toward, profile=profile, length=0.013, width=0.013)
    (found,) = dentpick.inspect(bench([workpiece]).camera.capture()).parts
    assert [defect.depth for defect in found.defects] == pytest.approx([0.003], abs=0.0003)


@pytest.mark.parametrize("kind", ["dent", "scratch"])
def test_the_defect_map_ranks_damaged_points_above_sound_ones(bench, part, kind):
    setup = bench([part("prism", defect=kind, profile="soft" if kind == "dent" else "pointed")])
    inspection = dentpick.inspect(setup.camera.capture())
    damaged = setup.stage.render(setup.world.props()).defects.ravel() > 0
    hot, cold = (inspection.defect_map[(inspection.labels > 0) & side] for side in (damaged, ~damaged))
    assert mannwhitneyu(hot, cold).statistic / (len(hot) * len(cold)) > 0.99
    assert not np.any(inspection.defect_map[inspection.labels == 0])


@pytest.mark.parametrize(
    ("toward", "yaw", "depth", "is_hidden"),
    [((0, 0, 1), 0, 0.004, False), ((0, -1, 0), 0.8, 0.004, True), ((0, -1, 0), 0.8, 0.001, False)],
    ids=["head on", "deep and oblique", "shallow and oblique"],
)
def test_a_depth_is_an_estimate_only_where_the_lip_hides_the_floor(
    bench, part, toward, yaw, depth, is_hidden
):
    workpiece = part("cube", yaw=yaw, defect="dent", toward=toward, depth=depth)
    (found,) = dentpick.inspect(bench([workpiece]).camera.capture()).parts
    (dent,) = found.defects
    assert dent.to_dict()["depth_is_estimate"] is is_hidden
    assert ("estimated" in dent.describe()) is is_hidden
    assert dent.depth == pytest.approx(depth, abs=0.001 if is_hidden else 0.0003)
