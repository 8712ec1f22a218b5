import pickle
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from dentpick import InputError
from dentpick.envs.state import TOOL

EVERY_IMAGE = {"obs_mode": "rgbd", "wrist_camera": True, "defect_map": True}


def test_a_grasp_repeats_in_a_fresh_env_a_used_one_and_another_process(make, demonstrated):
    used = make(scan=True)
    list(demonstrated(used, 5))
    steps = list(demonstrated(used, 0))
    assert steps[-1][-1]["is_success"]
    fresh = make()
    elsewhere = gymnasium.vector.AsyncVectorEnv(
        [partial(gymnasium.make, "dentpick:dentpick/Control-v0")], context="spawn"
    )
    fresh.reset(seed=0)
    elsewhere.reset(seed=0)
    for action, observation, reward, *_ in steps:
        assert data_equivalence(fresh.step(action)[:2], (observation, reward), exact=True)
        assert np.array_equal(elsewhere.step(action[None])[0]["parts"][0], observation["parts"])
    following = used.reset()[0]["parts"]
    assert np.array_equal(elsewhere.reset()[0]["parts"][0], following)
    assert not np.array_equal(following, steps[0][1]["parts"])
    elsewhere.close()


@pytest.mark.parametrize("options", [{"scenario": "disturbed"}, EVERY_IMAGE, {"name": "ControlGoal-v0"}])
def test_a_state_saved_in_the_grip_repeats_exactly_wherever_it_is_restored(make, demonstrated, options):
    env, saved, rest = make(scan=True, **options), None, []
    for action, *results in demonstrated(env, 0):
        if saved:
            rest.append((action, tuple(results)))
        elif results[0]["tool"][TOOL["contact"]]:
            saved, seen = pickle.dumps(env.unwrapped.save_state()), results[0]
    assert len(rest) > 4
    following = env.reset()[0]
    for each in env.unwrapped, make(**options).unwrapped:
        assert data_equivalence(each.restore_state(pickle.loads(saved)), seen, exact=True)
        for action, results in rest:
            assert data_equivalence(each.step(action), results, exact=True)
        assert data_equivalence(each.reset()[0], following, exact=True)
    with pytest.raises(InputError, match="not saved with this cell"):
        make(scenario="clutter").unwrapped.restore_state(pickle.loads(saved))


def test_memory_stays_flat_over_resets(make):
    env, readings = make(), []
    for count in 20, 100:
        for seed in range(count):
            env.reset(seed=seed)
            env.step(np.zeros(5, np.float32))
        readings.append(int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 2**20)
    assert readings[1] - readings[0] < 4
