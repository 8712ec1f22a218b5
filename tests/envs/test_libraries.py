import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from dentpick import Cell

SMALL_CAMERA = {"cell": Cell().replace(camera={"width": 320, "height": 240})}
FORMS = [
    ("Control-v0", {}),
    ("Control-v0", {"obs_mode": "rgbd", "wrist_camera": True, "defect_map": True}),
    ("ControlGoal-v0", {}),
    ("Pick-v0", SMALL_CAMERA),
]
BOTH = [("Control-v0", {"max_steps": 2, "obs_mode": "rgbd", "scan": True}), ("Pick-v0", SMALL_CAMERA)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "options"), FORMS[:3])
def test_gymnasium_checker(make, name, options):
    check_env(make(name, **options).unwrapped)


@pytest.mark.filterwarnings("ignore:.*unconventional shape")
@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("name", "options"), FORMS)
def test_stable_baselines_checker(make, name, options):
    pytest.importorskip("stable_baselines3.common.env_checker").check_env(make(name, **options))


@pytest.mark.parametrize(("name", "options"), BOTH)
def test_every_vector_environment_gives_the_same_episodes(name, options):
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    maker, seen = partial(gymnasium.make, f"dentpick:dentpick/{name}", **options), []
    for mode in "sync", "async":
        env = gymnasium.make_vec(f"dentpick/{name}", 2, mode, **options)
        env.reset(seed=3)
        actions = np.full(env.action_space.shape, -0.2, np.float32)
        ends = np.zeros(2, bool)
        while not ends.all():
            ends = np.logical_or(*env.step(actions)[2:4])
        seen.append(env.step(actions)[0]["depth"])
        env.close()
    for kind in vec_env.DummyVecEnv, partial(vec_env.SubprocVecEnv, start_method="fork"):
        env = kind([maker] * 2)
        env.seed(3)
        env.reset()
        ends = np.zeros(2, bool)
        while not ends.all():
            observation, _, ends, _ = env.step(actions)
        seen.append(observation["depth"])
        env.close()
    assert all(np.array_equal(depth, seen[0]) for depth in seen)
    assert not np.array_equal(*seen[0])


def test_the_environments_need_no_learning_library():
    script = """
import sys, gymnasium
class Absent:
    def find_spec(name, path, target=None):
        if name in ("torch", "stable_baselines3", "minari", "matplotlib"):
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent)
env = gymnasium.make("dentpick:dentpick/Control-v0")
env.reset(seed=0)
env.step(env.action_space.sample())
from dentpick.cli.main import run
sys.exit(run(["train", "--out", "unused"]))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 2
    assert "pip install '.[learn]'" in result.stderr
