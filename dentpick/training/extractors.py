"""The first layers of a policy: from an observation of Control-v0 to a vector of features."""

from gymnasium import spaces

from dentpick.cell.extras import needing
from dentpick.envs.state import FIRST_KIND, PART, TOOL

with needing("learn"):
    import torch
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
    from torch import Tensor, nn

TASK_FEATURES, IMAGE_FEATURES, HIDDEN = 16, 256, 64
PART_SIZE, TABLE_SIZE, NEAR = 0.05, 0.2, 0.012  # metres; lengths are divided by these


class Extractor(BaseFeaturesExtractor):
    """The robot's state and the task, beside what a subclass makes of the scene."""

    def __init__(self, observation_space: spaces.Dict, scene_features: int) -> None:
        goal_features = 6 * ("desired_goal" in observation_space.spaces)
        super().__init__(
            observation_space, TOOL["force"].start + TASK_FEATURES + goal_features + scene_features
        )
        self.task_width = spaces.flatdim(observation_space["task"])
        self.task_layer = nn.Linear(self.task_width, TASK_FEATURES)

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        tool, task = observations["tool"], observations["task"].flatten(1)
        features = [
            tool[:, TOOL["position"]] / TABLE_SIZE,
            tool[:, TOOL["closing"].start : TOOL["velocity"].stop],
            tool[:, TOOL["width"]] / NEAR - PART_SIZE / NEAR,
            tool[:, TOOL["contact"]],
            self.task_layer(task),
            self.scene(observations, task),
        ]
        if "desired_goal" in observations:
            way = observations["desired_goal"] - observations["achieved_goal"]
            features += [way / TABLE_SIZE, torch.tanh(way / PART_SIZE)]
        return torch.cat(features, 1)

    def scene(self, observations: dict[str, Tensor], task: Tensor) -> Tensor:
        raise NotImplementedError


class PartAttention(Extractor):
    """Learns to score each part against the task, and passes on the parts' features weighted by score.

    So the order of the parts cannot matter, and what is learnt of one row holds for all.
    """

    def __init__(self, observation_space: spaces.Dict) -> None:
        _, columns = observation_space["parts"].shape or ()
        width = _part_features(torch.zeros(1, 1, columns), torch.zeros(1, 2)).shape[-1]
        super().__init__(observation_space, width)
        self.key = nn.Linear(3 + columns - PART["present"].start, HIDDEN)
        self.query = nn.Linear(self.task_width, HIDDEN)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))

    def scene(self, observations: dict[str, Tensor], task: Tensor) -> Tensor:
        parts = observations["parts"]
        described = torch.cat([parts[..., PART["position"]], parts[..., PART["present"].start :]], -1)
        scores = self.score(self.key(described) + self.query(task)[:, None])
        weights = scores.masked_fill(parts[..., PART["present"]] == 0, -1e9).softmax(1)
        return (weights * _part_features(parts, observations["tool"][:, TOOL["closing"]])).sum(1)


class ImageNetwork(Extractor):
    """One small convolutional network over all the images, stacked as channels."""

    def __init__(self, observation_space: spaces.Dict) -> None:
        super().__init__(observation_space, IMAGE_FEATURES)
        self.keys = sorted(set(observation_space.spaces) - {"tool", "task"})
        blank = self._stacked({key: torch.zeros(1, *observation_space[key].shape or ()) for key in self.keys})
        layers = nn.Sequential(
            *(nn.Conv2d(blank.shape[1], 32, 8, 4, 2), nn.ReLU()),
            *(nn.Conv2d(32, 32, 4, 2, 1), nn.ReLU()),
            *(nn.Conv2d(32, 32, 3, 1, 1), nn.ReLU(), nn.Flatten()),
        )
        self.layers = nn.Sequential(layers, nn.Linear(layers(blank).shape[1], IMAGE_FEATURES), nn.ReLU())

    def scene(self, observations: dict[str, Tensor], task: Tensor) -> Tensor:
        return self.layers(self._stacked(observations))

    def _stacked(self, images: dict[str, Tensor]) -> Tensor:
        """stable-baselines3 has put the colours' channels first, and scaled them."""
        return torch.cat(
            [images[key] if images[key].ndim == 4 else images[key][:, None] for key in self.keys], 1
        )


def _part_features(parts: Tensor, closing: Tensor) -> Tensor:
    """Offsets at three scales, from the long reach to the last millimetres; turns relative to the tool."""
    heading = torch.complex(closing[:, :1], -closing[:, 1:])
    axis, defect = (
        torch.complex(parts[..., PART[name].start], parts[..., PART[name].start + 1]) * heading
        for name in ("x_axis", "defect_at")
    )
    offset, defect = parts[..., PART["offset"]], defect / PART_SIZE
    offset = torch.cat([offset, offset[..., :2].norm(dim=-1, keepdim=True)], -1)
    half_turn = axis * axis  # a box looks the same after half a turn, and a cube after a quarter
    turns = torch.stack([half_turn, half_turn * half_turn, 4 * defect * defect], -1)
    return torch.cat(
        [
            offset / TABLE_SIZE,
            torch.tanh(offset / PART_SIZE),
            torch.tanh(offset / NEAR),
            torch.view_as_real(turns).flatten(-2),
            parts[..., PART["defect_at"]][..., 2:] / PART_SIZE,
            parts[..., PART["z_axis"]],
            parts[..., PART["held"]],
            (parts[..., PART["size"]] - PART_SIZE) / NEAR,
            parts[..., FIRST_KIND:],
        ],
        -1,
    )
