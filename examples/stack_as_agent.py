"""Run the built-in stack as a Gymnasium agent. Swap `dentpick.plan` for your own policy."""

import gymnasium

import dentpick

env = gymnasium.make("dentpick/Pick-v0")
for seed in range(5):
    observation, info = env.reset(seed=seed)
    finished = False
    while not finished:
        plan = dentpick.plan(info["scan"], info["instruction"])
        observation, reward, terminated, truncated, info = env.step(env.unwrapped.action_for(plan.grasp))
        finished = terminated or truncated
    print(f"reward {reward:+.0f}, {info['result']}: {info['instruction']}")
env.close()
