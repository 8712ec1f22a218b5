"""Gymnasium environments."""

import gymnasium

gymnasium.register("dentpick/Pick-v0", entry_point="dentpick.envs.pick:PickEnv")
gymnasium.register("dentpick/Control-v0", entry_point="dentpick.envs.control:ControlEnv")
# With no wrappers, which would hide `compute_reward`.
gymnasium.register(
    "dentpick/ControlGoal-v0", "dentpick.envs.goal:GoalEnv", order_enforce=False, disable_env_checker=True
)
