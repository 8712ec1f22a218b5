from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dentpick import Cell, InputError
from dentpick.cell.transforms import invert
from dentpick.envs.control import ControlEnv
from dentpick.envs.state import PART, TOOL

STILL = np.array([0, 0, 0, 0, 1.0])
ADJECTIVES = {"good": [0, 0], "dented": [1, 0], "scratched": [0, 1]}


def only(shape, **sections):
    return Cell().replace(simulation={"spawn": [shape]}, **sections)


def named_row(observation, info):
    flags = observation["parts"][:3, PART["dented"].start : PART["scratched"].stop].tolist()
    return flags.index(ADJECTIVES[info["instruction"].split()[2]])


@pytest.mark.parametrize("shape", ["cone", "cube", "cylinder", "prism"])
def test_a_part_carried_to_the_bin_slips_under_a_millimetre(make, demonstrated, shape):
    env, grips = make(cell=only(shape), scan=True, reward_mode="sparse"), []
    steps = []
    for step in demonstrated(env, 3, instruction=f"put the dented {shape} in the bin"):
        rollout = env.unwrapped.rollout
        (named,) = rollout.named
        steps.append(step)
        if rollout.servo.held == named and rollout.height(named) > 0:
            grips.append((invert(rollout.solids[named].pose) @ rollout.tool)[:3, 3])
    assert (*steps[-1][2:5], steps[-1][5]["is_success"]) == (1, True, False, True)
    assert not any(step[2] for step in steps[:-1])
    assert env.unwrapped.cell.places["bin"].holds(rollout.solids[named].center)
    assert len(grips) > 30
    assert np.linalg.norm(np.subtract(grips, grips[0]), axis=1).max() < 0.001


def test_lifting_the_named_twin_succeeds_and_the_dense_reward_leads_there(make, demonstrated):
    _, observations, rewards, terminated, _, infos = zip(*demonstrated(make(scan=True), 0), strict=True)
    row = named_row(observations[0], infos[0])
    before, after = (each["parts"][row] for each in (observations[0], observations[-1]))
    assert after[PART["position"]][2] - before[PART["position"]][2] > 0.049
    assert after[PART["held"]] == 1
    assert [info["is_success"] for info in infos] == list(terminated) == [False] * (len(infos) - 1) + [True]
    assert min(rewards) > -0.2
    assert 17 < sum(rewards) < 21


def test_lifting_another_twin_is_harm(make, demonstrated):
    env = make(cell=only("cube"), scan=True, reward_mode="sparse")
    *_, (_, _, *ending, info) = demonstrated(env, 0, "pick the good cube", instruction="pick the dented cube")
    assert (ending, info["harm"], info["is_success"]) == ([-1, True, False], "wrong part", False)


def test_without_friction_nothing_is_lifted(make, demonstrated):
    env = make(cell=only("cube", gripper={"pad_friction": 0.02}), scan=True)
    steps = list(demonstrated(env, 0))
    assert any(step[1]["tool"][TOOL["contact"]] for step in steps)
    assert max(step[1]["parts"][:, PART["position"]][:, 2].max() for step in steps) < 0.035
    assert not steps[-1][-1]["is_success"]


def test_letting_go_in_the_air_is_a_drop(make, demonstrated):
    env = make(cell=only("cube"), scan=True)
    for _ in demonstrated(env, 0, instruction="put the good cube in the bin"):
        if env.unwrapped.rollout.height(env.unwrapped.rollout.named[0]) > 0.04:
            break
    assert "drop" in [env.step(STILL)[4]["harm"] for _ in range(8)]


@pytest.mark.parametrize("grip", [-1, -0.5])
def test_landing_the_fingers_on_a_part_is_a_collision(make, grip):
    env = make(cell=only("cube"), reward_mode="sparse")
    (observation, _), ends = env.reset(seed=0), ()
    while not any(ends):
        x, y, _ = observation["parts"][0, PART["offset"]]
        action = [6 * x, 6 * y, -0.3 * (np.hypot(x, y) < 0.03), 0, grip]
        observation, reward, *ends, info = env.step(np.array(action))
    assert (reward, ends, info["harm"]) == (-1, [True, False], "collision")


@pytest.mark.parametrize(("instruction", "success"), [("pick the cube", False), ("pick the cone", True)])
def test_waiting_is_truncated_and_is_right_only_if_no_part_matches(make, instruction, success):
    env = make(cell=only("cube"), max_steps=3)
    env.reset(seed=0, options={"instruction": instruction})
    steps = [env.step(STILL) for _ in range(3)]
    assert [step[2:4] for step in steps] == [(False, False), (False, False), (False, True)]
    assert [step[4]["is_success"] for step in steps] == [False, False, success]


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.floats(-3, 3)] * 5), min_size=1, max_size=4))
def test_the_tool_keeps_to_its_speed_and_workspace_and_points_down(actions):
    low, high = (-0.3, -0.1, 0.12), (0.2, 0.3, 0.4)
    with ControlEnv(Cell().replace(workspace={"low": low, "high": high})) as env:
        path = [env.reset(seed=0)[0]["tool"][TOOL["position"]]]
        for action in np.repeat(actions, 20, axis=0):
            observation = env.step(action)[0]
            assert observation in env.observation_space
            assert env.rollout.tool[2, 2] < -0.9999
            path.append(observation["tool"][TOOL["position"]])
    assert (np.array(path) > np.subtract(low, 1e-3)).all()
    assert (np.array(path) < np.add(high, 1e-3)).all()
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() * 25 < 0.61


def test_the_tool_stops_at_the_edge_of_its_reach_and_can_come_back(make):
    env = make(max_steps=200)
    env.reset(seed=0)
    outwards = [env.step(np.array([0, -1, 0, 0, 1]))[0]["tool"][1] for _ in range(60)]
    assert outwards[-1] == pytest.approx(outwards[-5], abs=0.005)
    assert -0.4 < outwards[-1] < -0.25
    assert [env.step(np.array([0, 1, 0, 0, 1]))[0]["tool"][1] for _ in range(20)][-1] > outwards[-1] + 0.2


def test_twins_differ_only_by_a_visible_defect_and_their_order_tells_nothing(make):
    env, rows = make("Pick-v0", scenario="twins").unwrapped, Counter()
    control = make()
    for seed in range(45):
        observation, info = control.reset(seed=seed)
        looks = observation["parts"][:3, PART["present"].start : PART["color"].stop]
        assert (looks == looks[0]).all()
        assert not observation["parts"][3:].any()
        assert control.unwrapped.rollout.named == (named_row(observation, info),)
        rows[named_row(observation, info)] += 1
    assert min(rows[row] for row in range(3)) >= 8
    for seed in range(10):
        assert env.reset(seed=seed)[1]["instruction"] == control.reset(seed=seed)[1]["instruction"]
        episode = env.site.episode
        frame = episode.camera._stage.render(episode.world.props())
        assert sorted(np.bincount(frame.instances[frame.defects > 0], minlength=4))[2] >= 8


def test_the_instruction_changes_only_the_task(make):
    env = make(cell=only("cube"))
    good, dented = (
        env.reset(seed=0, options={"instruction": f"pick the {word} cube"})[0] for word in ("good", "dented")
    )
    assert [key for key in good if not np.array_equal(good[key], dented[key])] == ["task"]


def test_images_are_measured_and_the_defect_map_lies_on_the_defects(make):
    env = make(obs_mode="rgbd", wrist_camera=True, defect_map=True, render_mode="rgb_array")
    observation, info = env.reset(seed=0)
    assert set(observation) == {"tool", "task", "rgb", "depth", "wrist_rgb", "wrist_depth", "defect_map"}
    assert "scan" not in info
    depth, again = observation["depth"], env.step(STILL)[0]["depth"]
    assert depth.shape == (84, 84)
    assert 0 < (depth == 0).mean() < 0.1
    assert 2e-5 < np.median(np.abs(depth - again)) < 3e-4
    T_camera_world, hot = invert(env.unwrapped.cell.camera.T_world_camera), observation["defect_map"] >= 0.5
    gaps = []
    for workpiece in env.unwrapped.rollout.world.workpieces:
        for defect in workpiece.defects:
            x, y, z, _ = T_camera_world @ workpiece.solid.pose @ [*defect.center, 1]
            pixel = np.array([y, x]) / z * 42 / np.tan(np.radians(17.5)) + 41.5
            gaps.append(np.linalg.norm(np.argwhere(hot) - pixel, axis=1))
    assert np.min(gaps, axis=1).max() < 1.5
    assert np.min(gaps, axis=0).max() < 4
    assert env.render().shape == (480, 640, 3)
    lower = [env.step(np.array([0, 0, -0.5, 0, 1]))[0] for _ in range(10)][-1]
    descent = observation["tool"][2] - lower["tool"][2]
    nearer = np.median(observation["wrist_depth"] - lower["wrist_depth"])
    assert 0.08 < descent < nearer < 1.3 * descent  # it looks down at a slant


def test_the_defect_map_misses_what_the_camera_cannot_see(make):
    env = make(
        cell=Cell().replace(camera={"width": 80, "height": 60}),
        scenario="hidden",
        obs_mode="rgbd",
        defect_map=True,
    )
    observation, _ = env.reset(seed=1)
    assert any(workpiece.defects for workpiece in env.unwrapped.rollout.world.workpieces)
    assert observation["defect_map"].max() < 0.5


def test_the_goal_is_reached_by_lifting_and_rewards_can_be_recomputed(make, demonstrated):
    env = make("ControlGoal-v0", scan=True, max_steps=70)
    _, observations, rewards, terminated, truncated, infos = zip(*demonstrated(env, 0), strict=True)
    achieved, desired = (
        np.array([each[key] for each in observations]) for key in ("achieved_goal", "desired_goal")
    )
    assert env.unwrapped.compute_reward(achieved, desired, infos).tolist() == list(rewards)
    assert env.unwrapped.compute_reward(achieved, achieved, infos).all()
    assert (rewards[0], rewards[-1], infos[-1]["is_success"], any(terminated), truncated[-1]) == (
        0,
        1,
        True,
        False,
        True,
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cell": Path(__file__).parents[2] / "examples" / "emulated.toml", "execute": True}, "real cell"),
        ({"obs_mode": "pixels"}, "state, rgbd"),
        ({"wrist_camera": True}, "rgbd"),
        ({"obs_mode": "rgbd", "image_size": 0}, "image_size"),
        ({"scenario": "moon"}, "twins"),
        ({"cell": {"gripper": {"force": -1}}}, "gripper.force"),
        ({"name": "ControlGoal-v0", "obs_mode": "rgbd"}, "ground truth"),
    ],
)
def test_bad_options_are_named(make, options, words):
    with pytest.raises(InputError, match=words):
        make(**options)


def test_bad_actions_and_instructions_are_named(make):
    env = make()
    with pytest.raises(InputError, match="is a job"):
        env.reset(options={"instruction": "sort the parts"})
    env.reset(seed=0)
    for action in [0] * 4, [np.nan] * 5, "up", None:
        with pytest.raises(InputError, match="5 finite numbers"):
            env.unwrapped.step(action)
