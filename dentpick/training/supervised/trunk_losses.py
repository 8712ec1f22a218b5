"""The losses that both language-guided networks share: those of the trunk and of the reader."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, smooth_l1_loss

from dentpick.policies.learned.reader import Text
from dentpick.policies.learned.trunk import PART, Seen, Spots
from dentpick.training.supervised.corpus import UNKNOWN, Batch
from dentpick.training.supervised.loop import Losses


class Truth(NamedTuple):
    """Of some blocks."""

    shares: Tensor  # that each part has of each, with none for the background
    owners: Tensor  # the part that has most, or 0

    @classmethod
    def of(cls, spots: Spots, batch: Batch) -> Truth:
        parts = batch.parts.take_along_dim(spots.blocks[..., None], 1).long()
        shares = spots.votes.new_zeros(*parts.shape[:2], batch.kinds.shape[1])
        shares.scatter_add_(2, parts, (parts > 0) / parts.shape[2])
        return cls(shares, shares.argmax(2))

    @property
    def filled(self) -> Tensor:
        return self.shares.sum(2)


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = weights.expand_as(values)
    return (values * weights).sum() / weights.sum().clamp(min=1e-6)


def shared_losses(seen: Seen, text: Text, batch: Batch, pixels: Truth, tokens: Truth) -> Losses:
    filled = torch.count_nonzero(batch.parts, 2).view_as(seen.presence) / batch.parts.shape[2]
    centers = batch.centers.take_along_dim(pixels.owners[..., None], 1)
    astray = smooth_l1_loss(seen.pixels.votes / PART, centers / PART, reduction="none", beta=0.02).sum(2)
    kinds = batch.kinds.gather(1, tokens.owners)
    mistaken = cross_entropy(seen.kinds.mT, kinds, reduction="none", ignore_index=UNKNOWN)
    return {
        "parts": 20 * binary_cross_entropy_with_logits(seen.presence, filled),
        "votes": 2 * weighted_mean(astray, pixels.filled),
        "kinds": 0.5 * weighted_mean(mistaken, seen.is_token & (kinds != UNKNOWN)),
        "facts": 5 * binary_cross_entropy_with_logits(text.facts, batch.facts),
    }
