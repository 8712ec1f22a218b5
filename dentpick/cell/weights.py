"""A trained network as one safetensors file, with the settings that rebuild it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dentpick.cell.errors import InputError
from dentpick.cell.extras import needing

with needing("learn"):
    import torch
    from safetensors import SafetensorError, safe_open
    from safetensors.torch import load_file, save

FORMAT_VERSION = 1


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def weights_file(network: torch.nn.Module, description: dict[str, Any]) -> bytes:
    """`description` has the "model"'s name and its "design". Matrices are kept at half precision."""
    tensors = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    return save(tensors, {"dentpick": json.dumps(description | {"format_version": FORMAT_VERSION})})


def description_of(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            description = dict(json.loads(file.metadata()["dentpick"]))
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} holds no weights from `dentpick train`: {error}") from error
    if description.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path} is in a later format: upgrade dentpick")
    return description


def load_network[Network: torch.nn.Module](path: Path, model: str, build: Callable[..., Network]) -> Network:
    """Ready to answer. `build` takes the design's fields."""
    description = description_of(path)
    if description["model"] != model:
        raise InputError(f"{path} holds {description['model']}, not {model}")
    try:
        network = build(**description["design"])
        network.load_state_dict(load_file(path))
    except (TypeError, RuntimeError) as error:
        raise InputError(f"{path} does not fit its own description: {str(error).splitlines()[0]}") from error
    return network.to(best_device()).eval().requires_grad_(False)
