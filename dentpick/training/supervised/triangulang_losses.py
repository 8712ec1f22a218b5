"""TrianguLang's losses, with the weights of its published code."""

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from dentpick.policies.learned.triangulang import TrianguLang
from dentpick.policies.learned.trunk import PART
from dentpick.training.supervised.corpus import Batch
from dentpick.training.supervised.loop import Losses
from dentpick.training.supervised.trunk_losses import Truth, shared_losses, weighted_mean

ALPHA, GAMMA = 0.75, 2  # of the focal loss


def triangulang_losses(network: TrianguLang, batch: Batch) -> Losses:
    """A query answers for the part on which it started, so none needs matching."""
    seen, text = network.trunk(batch.planes, batch.levels), network.reader(batch.words)
    pixels, tokens = Truth.of(seen.pixels, batch), Truth.of(seen.tokens, batch)
    scenes, views = batch.T_world_tables.shape[:2]
    found = network(seen, text, batch.T_world_tables)

    owners = tokens.owners.view(scenes, -1).gather(1, found.seeds)
    is_part, is_named = (owners > 0)[:, None], batch.named.take_along_dim(owners[:, None], 2)
    shares, filled = (
        pixels.shares.view(scenes, -1, batch.named.shape[2]),
        pixels.filled.view(scenes, 1, 1, -1),
    )
    target = shares.mT.take_along_dim(owners[..., None], 1)[:, None]
    wanted, chances = (
        (target / filled.clamp(min=1e-6)).clamp(max=1).expand_as(found.masks),
        found.masks.sigmoid(),
    )
    focal = (
        binary_cross_entropy_with_logits(found.masks, wanted, reduction="none") * (chances - wanted) ** GAMMA
    )
    overlap, total = (chances * target).sum(3), (chances * filled).sum(3) + target.sum(3)
    iou = (overlap / (total - overlap).clamp(min=1e-6)).detach()
    misjudged = binary_cross_entropy_with_logits(found.scores, is_named * iou.sqrt(), reduction="none")

    T = batch.T_world_tables[:, 0]
    centers = (
        batch.centers[::views].take_along_dim(owners[..., None], 1) @ T[:, :3, :3].mT + T[:, None, :3, 3]
    )
    astray = smooth_l1_loss(
        found.centroids / PART,
        centers[:, None].expand_as(found.centroids) / PART,
        reduction="none",
        beta=0.05,
    )
    is_present = (batch.named & (shares.sum(1) > 1)[:, None]).any(2)
    return {
        "focal": 2.0
        * weighted_mean(focal * torch.where(wanted > 0.5, ALPHA, 1 - ALPHA), filled * is_part[..., None]),
        "dice": 0.5 * weighted_mean(1 - (2 * overlap + 1) / (total + 1), is_part),
        "align": weighted_mean(misjudged, is_named),
        "no_object": weighted_mean(misjudged, ~is_named),
        "presence": 2.0 * binary_cross_entropy_with_logits(found.presence, is_present.float()),
        "centroid": 0.5 * weighted_mean(astray.sum(3), is_part),
    } | shared_losses(seen, text, batch, pixels, tokens)
