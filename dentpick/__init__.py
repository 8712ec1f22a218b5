"""Find dents and scratches in 3D scans, and pick the right part."""

from importlib import import_module
from typing import Any

import gymnasium

__version__ = "0.1.0"

# Loaded on first use, so that parsing an instruction does not wait for Numba and SciPy.
_PUBLIC = {
    "Cell": "dentpick.cell.config",
    "DentpickError": "dentpick.cell.errors",
    "InputError": "dentpick.cell.errors",
    "LanguageModel": "dentpick.policies.language.model",
    "NotUnderstood": "dentpick.cell.errors",
    "Scan": "dentpick.cell.scan",
    "fuse": "dentpick.perception.fusion.cameras",
    "inspect": "dentpick.perception.inspection",
    "load_cell": "dentpick.cell.config",
    "parse": "dentpick.policies.language",
    "plan": "dentpick.policies.planning",
    "read_scan": "dentpick.perception.files",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'dentpick' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)


gymnasium.register("dentpick/Pick-v0", entry_point="dentpick.envs.pick:PickEnv")
gymnasium.register("dentpick/Control-v0", entry_point="dentpick.envs.control:ControlEnv")
# With no wrappers, which would hide `compute_reward`.
gymnasium.register(
    "dentpick/ControlGoal-v0", "dentpick.envs.goal:GoalEnv", order_enforce=False, disable_env_checker=True
)
