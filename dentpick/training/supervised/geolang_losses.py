"""GeoLanG's losses: weighted cross-entropy for the mask, and smooth L1 for the four grasp maps."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from dentpick.policies.learned.attention import ABSENT
from dentpick.policies.learned.geolang import GeoLanG, Maps
from dentpick.policies.learned.rectangles import WIDEST
from dentpick.policies.learned.sight import pixels_of
from dentpick.training.supervised.corpus import Batch
from dentpick.training.supervised.loop import Losses
from dentpick.training.supervised.trunk_losses import Truth, shared_losses, weighted_mean

EMPHASIS = 0.5  # the paper's alpha, on the target's pixels
SPREAD = 7.0  # pixels, of the quality about a rectangle's centre


def geolang_losses(network: GeoLanG, batch: Batch) -> Losses:
    seen, text = network.trunk(batch.planes, batch.levels), network.reader(batch.words)
    pixels, tokens = Truth.of(seen.pixels, batch), Truth.of(seen.tokens, batch)
    ruled_out, meant = (
        each.take_along_dim(tokens.owners[:, None], 2) for each in (batch.ruled_out, batch.named)
    )
    maps, choices = network(seen, text, ruled_out)

    filled = pixels.filled[:, None]
    target = batch.named.float() @ pixels.shares.mT
    wrong = binary_cross_entropy_with_logits(
        maps.mask, (target / filled.clamp(min=1e-6)).clamp(max=1), reduction="none"
    )
    # Beside the paper's: the target's tokens must also outscore all others, as "leftmost" demands.
    choices, meant = choices + ABSENT * ~seen.is_token[:, None], meant & seen.is_token[:, None]
    outscored = choices.logsumexp(2) - (choices + ABSENT * ~meant).logsumexp(2)
    losses = {
        "mask": 2 * weighted_mean(wrong * (1 + EMPHASIS * target), filled),
        "choice": 0.5 * weighted_mean(outscored, meant.any(2)),
    }
    quality, *others = _grasp_targets(
        maps, target, pixels_of(seen.pixels.blocks), pixels.owners, batch.rectangles
    )
    for name, given, wanted in zip(Maps._fields[1:], maps[1:], (quality, *others), strict=True):
        errors = smooth_l1_loss(given, wanted.expand_as(given), reduction="none", beta=0.2)
        losses[name] = weighted_mean(errors, target * (0.3 + quality if name == "quality" else quality))
    return losses | shared_losses(seen, text, batch, pixels, tokens)


@torch.no_grad()
def _grasp_targets(
    maps: Maps, target: Tensor, places: Tensor, owners: Tensor, rectangles: Tensor
) -> list[Tensor]:
    """Each block is held to the nearby rectangle that is most like its answer.

    A cube's two grips are a right angle apart, and the mean of their doubled angles would be no angle at all.
    """
    opening = (rectangles[..., 3, :] - rectangles[..., 0, :]).nan_to_num()
    angles, centers = 2 * opening[..., 1].atan2(opening[..., 0]), rectangles.mean(3).nan_to_num(1e4)
    labels = torch.stack([*centers.unbind(-1), angles.sin(), angles.cos(), opening.norm(dim=-1) / WIDEST], -1)
    labels = labels.take_along_dim(owners[..., None, None], 1)
    remoteness = ((labels[..., :2] - places[:, :, None]) / SPREAD).square().sum(-1) / 2
    answer = torch.stack([(each * target).sum(1) for each in (maps.sine, maps.cosine)], -1)
    answer = answer / target.sum(1).clamp(min=1e-6)[..., None]
    best = (remoteness - 2 * (labels[..., 2:4] * answer[:, :, None]).sum(-1)).argmin(2, keepdim=True)
    chosen = labels.take_along_dim(best[..., None], 2)[:, :, 0, 2:]
    return [each[:, None] for each in ((-remoteness.gather(2, best)[..., 0]).exp(), *chosen.unbind(-1))]
