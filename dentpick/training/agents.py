"""What `trials --policy` names: a saved model, `random`, or a user's function."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import gymnasium
import numpy as np
from gymnasium import spaces

from dentpick.batches.functions import source_digest
from dentpick.cell.errors import InputError, no_such
from dentpick.cell.extras import needing
from dentpick.cell.shipped import weights_path
from dentpick.evaluation.user_policy import STACK_ARGUMENTS, checked_function

Act = Callable[[Any, dict[str, Any]], Any]  # from an observation and its info to an action
Environment = tuple[str, dict[str, Any]]  # an id, and options for `gymnasium.make`
PICK, CONTROL, GOAL = "dentpick/Pick-v0", "dentpick/Control-v0", "dentpick/ControlGoal-v0"
ENVIRONMENTS: dict[str, Environment] = {
    "pick": (PICK, {}),
    "control": (CONTROL, {"scan": True}),
    "control-rgbd": (CONTROL, {"scan": True, "obs_mode": "rgbd", "wrist_camera": True, "defect_map": True}),
}
KINDS = "stack", *ENVIRONMENTS
ARGUMENTS = "observation", "info"


@dataclass(frozen=True)
class Agent:
    """It carries a model's bytes, so that a worker needs no access to the file."""

    name: str
    kind: str
    digest: str | None = None  # of the model, or of the function's module
    model: bytes = field(default=b"", repr=False, compare=False)

    @classmethod
    def named(cls, name: str, kind: str | None) -> Agent:
        if kind not in (None, *KINDS):
            raise no_such("policy kind", kind, KINDS)
        if name == "random":
            if kind == "stack":
                raise InputError(f"the random policy is an agent: choose from {', '.join(ENVIRONMENTS)}")
            return cls(name, kind or "control")
        if ":" in name and not (name.endswith(".zip") or Path(name).exists()):
            kind = kind or "stack"
            checked_function(name, STACK_ARGUMENTS if kind == "stack" else ARGUMENTS)
            return cls(name, kind, source_digest(name))
        if kind:
            raise InputError("--policy-kind is for a function or `random`: a saved model knows its own")
        if (weights := weights_path(name)).suffix == ".safetensors" and weights.is_file():
            return cls(name, "learned", hashlib.sha256(weights.read_bytes()).hexdigest())
        file = Path(name, "model.zip") if Path(name).is_dir() else Path(name)
        if not file.is_file():
            raise InputError(
                "--policy takes geolang, triangulang, a saved model, module:function or random: "
                f'there is no "{file}"'
            )
        model = file.read_bytes()
        agent = cls(name, "model", hashlib.sha256(model).hexdigest(), model)
        _network(agent)
        return agent

    @property
    def environment(self) -> Environment:
        return _environment_of(_network(self).observation_space) if self.model else ENVIRONMENTS[self.kind]

    def start(self, env: gymnasium.Env, rng: np.random.Generator) -> Act:
        if self.model:
            network = _network(self)
            _require_fit(network, env, self.name)
            return lambda observation, info: network.predict(observation, deterministic=True)[0]
        if self.name == "random":
            return lambda observation, info: rng.uniform(-1, 1, env.action_space.shape)
        return checked_function(self.name, ARGUMENTS)


@lru_cache(maxsize=1)
def _network(agent: Agent) -> Any:
    """Only the policy is rebuilt, so it does not matter which algorithm trained it."""
    if not is_zipfile(io.BytesIO(agent.model)):
        raise InputError(f"{agent.name} is not a stable-baselines3 model: it is no zip file")
    with needing("learn"):
        import torch
        from stable_baselines3.common.save_util import load_from_zip_file

    torch.set_num_threads(1)
    try:
        data, weights, _ = load_from_zip_file(io.BytesIO(agent.model), device="cpu")
        if not data:
            raise ValueError("it has no description")
        options = data["policy_kwargs"] | ({"use_sde": True} if data.get("use_sde") else {})
        network = data["policy_class"](
            data["observation_space"], data["action_space"], lambda _: 0, **options
        )
        network.load_state_dict(weights["policy"])
    except Exception as error:  # unpickling can raise anything
        raise InputError(
            f"{agent.name} is not a stable-baselines3 model that can be loaded: {error}"
        ) from error
    if not (
        isinstance(network.observation_space, spaces.Dict) and "task" in network.observation_space.spaces
    ):
        raise InputError(f"{agent.name} was not trained on the observations of a dentpick environment")
    return network


def _environment_of(space: spaces.Dict) -> Environment:
    seen = space.spaces
    if "tool" not in seen:
        return ENVIRONMENTS["pick"]
    if "depth" not in seen:
        return GOAL if "desired_goal" in seen else CONTROL, {}
    extras = {"wrist_camera": "wrist_depth" in seen, "defect_map": "defect_map" in seen}
    return CONTROL, {"obs_mode": "rgbd", "image_size": (seen["depth"].shape or (0,))[0], **extras}


def _require_fit(network: Any, env: Any, name: str) -> None:
    """By size, since stable-baselines3 stores an image's space with its channels first."""
    known, given = (
        {"action": spaces.flatdim(each.action_space)}
        | {key: spaces.flatdim(space) for key, space in each.observation_space.items()}
        for each in (network, env)
    )
    for key in known | given:
        if known.get(key) != given.get(key):
            raise InputError(
                f'{name} was trained with {known.get(key, 0)} numbers of "{key}", not {given.get(key, 0)}: '
                "give the --cell, --scenario and --parts that it was trained with"
            )
