"""The frozen, pretrained encoders of pictures and of text, by hub name or folder."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, layer_norm, pad

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.extras import needing
from dentpick.cell.weights import best_device

with needing("learn"):
    import transformers
    from safetensors.torch import load_file
    from transformers.utils import cached_file

LEVELS = 4
FINEST = 24, 32  # larger feature maps are pooled to this
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
MOST_WORDS = 40  # tokens
TIMM_DEPTHS = {"resnet18": [2, 2, 2, 2], "resnet34": [3, 4, 6, 3]}
TIMM_NAMES = (
    (r"^(conv|bn)1", r"embedder.embedder.\1"),
    (r"^layer(\d)\.", lambda match: f"encoder.stages.{int(match[1]) - 1}.layers."),
    (r"\.(conv|bn)(\d)", lambda match: f".layer.{int(match[2]) - 1}.{match[1]}"),
    (r"downsample\.0", "shortcut.conv"),
    (r"downsample\.1", "shortcut.bn"),
    (r"\.conv\.", ".convolution."),
    (r"\.bn\.", ".normalization."),
)


class ImageEncoder:
    """Any backbone that transformers knows, or timm's ResNet-18 or -34."""

    def __init__(self, name: str) -> None:
        with _loading(name):
            config = transformers.PreTrainedConfig.get_config_dict(name)[0]
            if config.get("architecture") in TIMM_DEPTHS:
                backbone = _timm_resnet(name, config["architecture"])
            else:
                backbone = _transformers_backbone(name)
        self._backbone = backbone.to(best_device(), memory_format=torch.channels_last).eval()
        self.channels: list[int] = list(backbone.channels)

    @torch.no_grad()
    def __call__(self, pictures: Array) -> list[Tensor]:
        """Feature maps from fine to coarse, channels last, of a stack of RGB pictures."""
        pixels = (torch.from_numpy(pictures) / 255 - torch.tensor(MEAN)) / torch.tensor(DEVIATION)
        levels = self._backbone(pixels.to(best_device()).permute(0, 3, 1, 2)).feature_maps
        levels = [adaptive_avg_pool2d(each, FINEST) if each.shape[2] > FINEST[0] else each for each in levels]
        return [each.permute(0, 2, 3, 1).half() for each in levels]


class TextEncoder:
    def __init__(self, name: str) -> None:
        with _loading(name):
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self._model = transformers.AutoModel.from_pretrained(name, trust_remote_code=False)
        self._model.to(best_device()).eval()
        self.width: int = self._model.config.hidden_size

    def fits(self, text: str) -> bool:
        return len(self._tokenizer(text, truncation=True, max_length=MOST_WORDS + 1).input_ids) <= MOST_WORDS

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        """A vector for each token of each text, and zeros after its last."""
        folded = [text.casefold() for text in texts]
        tokens = self._tokenizer(
            folded, padding=True, truncation=True, max_length=MOST_WORDS, return_tensors="pt"
        ).to(best_device())
        words = layer_norm(self._model(**tokens).last_hidden_state, [self.width])
        return pad(words * tokens.attention_mask[..., None], (0, 0, 0, MOST_WORDS - words.shape[1])).half()


image_encoder, text_encoder = lru_cache(maxsize=2)(ImageEncoder), lru_cache(maxsize=2)(TextEncoder)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, KeyError, AttributeError, ImportError) as error:
        raise InputError(
            f'the encoder "{name}" cannot be loaded: {str(error).strip().splitlines()[0]}'
        ) from error


def _transformers_backbone(name: str) -> Any:
    """Tapped at even steps through its stages. `AutoBackbone` would do, but takes no folder."""
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    taps = [(len(config.stage_names) - 1) * level // LEVELS for level in range(1, LEVELS + 1)]
    return transformers.MODEL_FOR_BACKBONE_MAPPING[type(config)].from_pretrained(name, out_indices=taps)


def _timm_resnet(name: str, architecture: str) -> Any:
    """Under transformers' names, which spares installing timm and a torchvision that matches torch."""
    config = transformers.ResNetConfig(
        layer_type="basic",
        depths=TIMM_DEPTHS[architecture],
        hidden_sizes=[64, 128, 256, 512],
        out_indices=[1, 2, 3, 4],
    )
    tensors = {}
    for key, tensor in load_file(str(cached_file(name, "model.safetensors"))).items():
        for old, new in TIMM_NAMES:
            key = re.sub(old, new, key)
        if not key.startswith("fc."):
            tensors[key] = tensor
    backbone = transformers.ResNetBackbone(config)
    backbone.load_state_dict(tensors)
    return backbone
