"""Control-v0 beside panda-gym's PickAndPlace, on one core, and how far a carried part slips.

Both take random actions of 40 ms, and resets are counted. They take turns, so that a change in the
machine's load meets both. The time is the process's own.
"""

import time
from collections import defaultdict
from collections.abc import Iterator

import gymnasium
import numpy as np
import panda_gym  # noqa: F401
from threadpoolctl import threadpool_limits

import dentpick  # noqa: F401
from dentpick.cell.transforms import X, apply, invert
from dentpick.envs.demonstrator import Demonstrator
from dentpick.envs.rollout import Rollout
from dentpick.sim.robot import FINGERS

TURNS, GRASPS, CARRIES = 7, 40, 100
IMAGES = {"obs_mode": "rgbd"}
CASES = {  # Control-v0's options and its steps a turn; the same for panda-gym
    "state, each with its own episodes (100 and 50 steps)": ({}, 1500, {}, 700),
    "state, 100 steps an episode": ({}, 1500, {"max_episode_steps": 100}, 700),
    "state, 50 steps an episode": ({"max_steps": 50}, 1500, {}, 700),
    "84×84 RGB-D, each with its own episodes": (IMAGES, 700, {}, 50),
    "84×84 RGB-D, 50 steps an episode": (IMAGES | {"max_steps": 50}, 700, {}, 50),
    "84×84 RGB-D, wrist camera and defect map": (
        IMAGES | {"wrist_camera": True, "defect_map": True},
        400,
        {},
        50,
    ),
}


def steps_a_second(env: gymnasium.Env, steps: int, render: bool = False) -> float:
    """panda-gym has no image observations: `render` is how its users get one."""
    start = time.process_time()
    for _ in range(steps):
        *_, terminated, truncated, _ = env.step(env.action_space.sample())
        if render:
            env.render()
        if terminated or truncated:
            env.reset()
    return steps / (time.process_time() - start)


def compare(options: dict, steps: int, panda_options: dict, panda_steps: int) -> str:
    with (
        gymnasium.make("dentpick/Control-v0", **options) as ours,
        gymnasium.make("PandaPickAndPlace-v3", render_width=84, render_height=84, **panda_options) as panda,
    ):
        assert panda.unwrapped.sim.dt == 1 / ours.metadata["render_fps"]
        for env in ours, panda:
            env.reset(seed=0)
            env.action_space.seed(0)
            steps_a_second(env, 100)
        rates = np.array(
            [
                (steps_a_second(ours, steps), steps_a_second(panda, panda_steps, "obs_mode" in options))
                for _ in range(TURNS)
            ]
        )
    (own, theirs), ratios = np.median(rates, axis=0), rates[:, 0] / rates[:, 1]
    least, middle, most = np.percentile(ratios, [0, 50, 100])
    return f"{own:.0f} against {theirs:.1f} steps/s: {middle:.2f}× ({least:.2f}–{most:.2f})"


def while_grasping() -> float:
    """Steps a second through the stack's own actions: random ones seldom touch a part, which costs more."""
    with (
        gymnasium.make("dentpick/Control-v0", scan=True) as env,
        gymnasium.make("dentpick/Control-v0") as plain,
    ):
        episodes = [[action for action, _ in demonstrated(env, seed)] for seed in range(GRASPS)]
        start = time.process_time()
        for seed, actions in enumerate(episodes):
            plain.reset(seed=seed)
            for action in actions:
                plain.step(action)
        return sum(map(len, episodes)) / (time.process_time() - start)


def demonstrated(env: gymnasium.Env, seed: int) -> Iterator[tuple[np.ndarray, Rollout]]:
    (observation, info), ends = env.reset(seed=seed), ()
    stack = Demonstrator(info["scan"], info["instruction"], env.unwrapped.cell)
    while not any(ends):
        observation, _, *ends, _ = env.step(action := stack.act(observation))
        yield action, env.unwrapped.rollout


def slips() -> dict[str, list[np.ndarray]]:
    """How far the part's centre strays on its way to a place: from the pads, and from the tool.

    The second includes the play of the geared fingers, which carry the part along with them.
    """
    by_shape = defaultdict(list)
    with gymnasium.make("dentpick/Control-v0", scenario="paper", scan=True) as env:
        for seed in range(CARRIES):
            grips = []
            for _, rollout in demonstrated(env, seed):
                world, held = rollout.world, rollout.servo.held
                if held is not None and (grips or rollout.height(held) > 0):
                    shape, center = world.workpieces[held].shape, rollout.solids[held].center
                    first, second = (state[0] for state in world.bullet.getJointStates(world.robot, FINGERS))
                    from_tool = apply(invert(rollout.tool), center)
                    grips.append((from_tool - (first - second) / 2 * X, from_tool))
            if grips:
                by_shape[shape].append(np.linalg.norm(np.subtract(grips, grips[0]), axis=2).max(axis=0))
    return by_shape


@threadpool_limits.wrap(1)
def main():
    lines = [f"{name}: {compare(*case)}" for name, case in CASES.items()]  # PyBullet prints as it connects
    print(*lines, f"state, grasping in every episode: {while_grasping():.0f} steps/s", sep="\n")
    for shape, each in sorted(slips().items()):
        (median, _), (most, with_play) = np.median(each, axis=0) * 1e3, np.max(each, axis=0) * 1e3
        print(
            f"slip, {len(each)} {shape}s: median {median:.2f} mm, most {most:.2f}, with play {with_play:.2f}"
        )
