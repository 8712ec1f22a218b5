import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import dentpick


@pytest.fixture
def env():
    with gymnasium.make("dentpick:dentpick/Pick-v0") as env:
        yield env


@pytest.mark.filterwarnings("error")
def test_gymnasium_checker(env):
    check_env(env.unwrapped)
    env.close()


def test_the_example_agent_earns_every_reward(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "stack_as_agent.py"))
    assert capsys.readouterr().out.count("reward +1") == 5


def test_a_wrong_part_costs_and_a_wrong_refusal_earns_nothing(env):
    _, info = env.reset(seed=1)
    first, *others = dentpick.inspect(info["scan"]).parts
    other = next(part for part in others if part.shape != first.shape)
    task = {"instruction": f"put the {first.shape} in the bin"}
    _, info = env.reset(seed=1, options=task)
    wrong = dentpick.plan(info["scan"], f"pick the {other.shape}").grasp
    assert env.step(env.unwrapped.action_for(wrong))[1:4] == (-1, True, False)
    env.reset(seed=1, options=task)
    assert env.step(env.unwrapped.action_for(None))[1:4] == (0, True, False)


def test_grasps_into_the_table_are_blocked_until_the_attempts_run_out(env):
    env.reset(seed=0)
    steps = [env.step(np.array([0, 0, -1, 0, 0, 0, 0, 1], np.float32)) for _ in range(3)]
    assert [(step[4]["result"], step[3]) for step in steps] == [
        ("blocked", False),
        ("blocked", False),
        ("blocked", True),
    ]


def test_interleaved_envs_match_and_unseeded_resets_follow_the_seed(env):
    with gymnasium.make("dentpick/Pick-v0") as twin:
        twin.reset(seed=9)
        finals = []
        for each, (_, info) in [(each, each.reset(seed=0)) for each in (env, twin)]:
            action = each.unwrapped.action_for(dentpick.plan(info["scan"], info["instruction"]).grasp)
            finals.append([each.step(action)[0]["depth"], each.reset()[0]["depth"]])
    assert np.array_equal(*finals)
    assert not np.array_equal(*finals[0])


def test_resets_leak_neither_memory_nor_files(env):
    def usage():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 2**20, len(
            list(Path("/proc/self/fd").iterdir())
        )

    readings = []
    for seeds in range(50), range(50, 350):
        for seed in seeds:
            env.reset(seed=seed)
        readings.append(usage())
    assert readings[1][0] - readings[0][0] < 15
    assert readings[1][1] <= readings[0][1]


def test_an_unordered_cloud_is_observed_as_images_and_can_be_picked_from():
    with gymnasium.make("dentpick/Pick-v0", cell=dentpick.Cell().replace(camera={"sensor": "vizum"})) as env:
        observation, info = env.reset(seed=0, options={"instruction": "pick any part"})
        assert observation in env.observation_space
        middle = observation["depth"][200:280, 280:360]
        assert np.median(middle[middle > 0]) == pytest.approx(0.92, abs=0.03)
        grasp = dentpick.plan(info["scan"], info["instruction"]).grasp
        assert env.step(env.unwrapped.action_for(grasp))[1] == 1
