import numpy as np
import pytest

from dentpick.sim.sensor import PRESETS, Sensor


@pytest.fixture(scope="module")
def frame(bench, part):
    setup = bench([part("cylinder", -0.15, 0.05)])
    return setup.stage.render(setup.world.props())


def depths(name, frame, count=2):
    sensor = Sensor(PRESETS[name], np.random.default_rng(1))
    return [sensor.measure(frame)[0] for _ in range(count)]


@pytest.mark.parametrize(
    ("name", "stated"), [("laser", 0.0001), ("structured", 0.0003), ("consumer", 0.0015)]
)
def test_noise_is_no_less_than_stated_partly_correlated_and_grows_with_range(frame, name, stated):
    first, second = depths(name, frame)
    noise = (first - second)[:, 300:] / np.sqrt(2)
    middle = noise[200:280]
    assert stated < np.nanstd(middle) < 1.25 * stated
    assert 0.1 < np.nanmean(middle[:, 1:] * middle[:, :-1]) / np.nanvar(middle) < 0.3
    assert np.nanstd(noise[:40]) > 1.5 * np.nanstd(noise[-40:])


def test_the_warp_stays_from_frame_to_frame_and_within_its_bound(frame):
    error = np.nanmean(
        np.reshape(np.array(depths("laser", frame)) - frame.depth, (2, 12, 40, 16, 40)), axis=(2, 4)
    )[..., 8:]
    assert 0.0002 < np.abs(error).max() < 0.00052
    assert error[0] == pytest.approx(error[1], abs=5e-5)


def test_a_part_casts_a_shadow_to_one_side_and_sheds_flying_pixels(frame):
    depth = depths("structured", frame)[0]
    row, column = (int(each.mean()) for each in np.nonzero(frame.instances))
    left, right = np.flatnonzero(frame.instances[row])[[0, -1]]
    assert left < column < right
    assert np.isnan(depth[row, left - 3 : left]).all()
    assert np.isfinite(depth[row, right + 2 : right + 5]).all()
    assert 10 < (np.abs(depth - frame.depth) > 0.005).sum() < 300


def test_ideal_is_exact_and_consumer_is_quantised(frame):
    assert np.array_equal(depths("ideal", frame)[0], frame.depth)
    assert len(np.unique(depths("consumer", frame)[0])) < 300
