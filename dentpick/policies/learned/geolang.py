"""GeoLanG (Tang et al., arXiv 2602.04231): from one RGB-D view and a text to a mask and grasp maps."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from dentpick.policies.learned.attention import Attend, DepthGuidedAttention, FeedForward, mlp, shutting_out
from dentpick.policies.learned.design import Design
from dentpick.policies.learned.encoders import LEVELS
from dentpick.policies.learned.reader import Reader, Text
from dentpick.policies.learned.sight import FULL, STRIDE, pixels_of
from dentpick.policies.learned.trunk import CELL, FINE, PART, Seen, Trunk

GROUP = 2  # scales that ADCI weighs against each other
DEPTH_UNIT = 0.02
ALIKE = 0.003  # votes this far apart are about as likely to be for one part as not


class Maps(NamedTuple):
    """For each view, text and block of `Seen.pixels`."""

    mask: Tensor  # the logit that the block's part is the one meant
    quality: Tensor
    sine: Tensor  # of twice the angle
    cosine: Tensor
    width: Tensor  # as a share of `WIDEST`


class ChannelIntegration(nn.Module):
    """ADCI: gates weigh the scales within each group, and the sums join the coarsest scale."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gates = nn.ModuleList(mlp(width, width // 4, 1) for _ in range(LEVELS))
        self.merge = nn.Sequential(
            nn.Linear((LEVELS // GROUP + 1) * width, width), nn.LayerNorm(width), nn.ReLU()
        )

    def forward(self, scales: list[Tensor], is_there: Tensor) -> Tensor:
        shares = (is_there / is_there.sum(1, keepdim=True))[..., None]
        scores = [
            gate((each * shares).sum(1, keepdim=True)) for gate, each in zip(self.gates, scales, strict=True)
        ]
        weights = torch.stack(scores).unflatten(0, (-1, GROUP)).softmax(1)
        sums = (weights * torch.stack(scales).unflatten(0, (-1, GROUP))).sum(1)
        return self.merge(torch.cat([*sums, scales[-1]], -1))


class Neck(nn.Module):
    """Gates the picture with the sentence, then adds coordinates, as CoordConv does."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.picture, self.sentence = nn.Linear(width, width), nn.Linear(width, width)
        self.norm, self.refine = nn.LayerNorm(width), nn.Linear(width, width)
        self.coordinates, self.ruled_out = mlp(5, width, width), nn.Parameter(torch.randn(width))

    def forward(
        self, picture: Tensor, sentences: Tensor, coordinates: Tensor, is_ruled_out: Tensor
    ) -> Tensor:
        fused = self.picture(picture)[:, None] * (1 + self.sentence(sentences)[:, :, None])
        placed = self.refine(self.norm(fused).relu()) + self.coordinates(coordinates)[:, None]
        return placed + is_ruled_out[..., None] * self.ruled_out


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.among, self.to_text, self.feed = Attend(width, heads), Attend(width, heads), FeedForward(width)

    def forward(self, tokens: Tensor, bias: Tensor, text: Text) -> Tensor:
        return self.feed(self.to_text(self.among(tokens, None, bias), text.words, text.bias))


class GeoLanG(nn.Module):
    def __init__(self, **fields: Any) -> None:
        super().__init__()
        self.design = design = Design(**fields)
        width, heads = design.width, design.heads
        self.trunk, self.reader, self.neck = Trunk(design), Reader(design), Neck(width)
        self.dggm = nn.ModuleList(
            DepthGuidedAttention(width, heads) for _ in range(0 if "dggm" in design.without else LEVELS)
        )
        self.adci = None if "adci" in design.without else ChannelIntegration(width)
        self.decoder = nn.ModuleList(DecoderLayer(width, heads) for _ in range(design.layers))
        self.norm, self.detail = nn.LayerNorm(width), mlp(FINE + width, 2 * FINE, FINE)
        self.kernels = nn.Linear(width, len(Maps._fields) * (width + FINE + 1))

    def forward(self, seen: Seen, text: Text, is_ruled_out: Tensor) -> tuple[Maps, Tensor]:
        """The maps, and the mask's logit for each token.

        Each view has equally many texts. `is_ruled_out` says, for each of those and each token, whether the
        defect map has shown its part not to be in the condition asked for.
        """
        views, texts, _ = is_ruled_out.shape
        picture, sentences = self._embed(seen), text.sentence.unflatten(0, (views, texts))
        across = 2 * pixels_of(seen.tokens.blocks) / picture.new_tensor(FULL[::-1]) - 1
        coordinates = torch.cat([across, seen.tokens.votes.detach() / PART], -1)
        tokens = self.neck(picture, sentences, coordinates, is_ruled_out).flatten(0, 1)
        bias = shutting_out(seen.is_token).repeat_interleave(texts, 0)
        for layer in self.decoder:
            tokens = layer(tokens, bias, text)
        return self._project(seen, picture, self.norm(tokens).unflatten(0, (views, texts)), sentences)

    def _embed(self, seen: Seen) -> Tensor:
        depths = seen.tokens.positions[..., 2] / DEPTH_UNIT
        places, scales = pixels_of(seen.tokens.blocks) / (CELL * STRIDE), list(seen.scales)
        for level, module in enumerate(self.dggm):
            scales[level] = module(scales[level], depths, places, seen.is_token)
        return self.adci(scales, seen.is_token) if self.adci else torch.stack(scales).mean(0)

    def _project(self, seen: Seen, picture: Tensor, tokens: Tensor, sentences: Tensor) -> tuple[Maps, Tensor]:
        """The sentence makes a kernel for each map. A block takes from the tokens that vote as it does."""
        width = tokens.shape[-1]
        kernels = self.kernels(sentences).unflatten(-1, (len(Maps._fields), -1)).mT / width**0.5
        coarse, fine, offsets = kernels.split([width, FINE, 1], -2)
        apart = torch.cdist(seen.pixels.votes.detach(), seen.tokens.votes.detach())
        kinship = (shutting_out(seen.is_token)[:, 0] - apart / ALIKE).softmax(-1)
        details = self.detail(torch.cat([seen.pixels.features, kinship @ picture], -1))
        at_tokens = tokens @ coarse + offsets
        maps = torch.einsum("vpk,vtkm->vtpm", kinship, at_tokens) + torch.einsum(
            "vpf,vtfm->vtpm", details, fine
        )
        return Maps(*maps.unbind(-1)), at_tokens[..., 0]
