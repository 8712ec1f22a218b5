"""PointNet++ by the paper's protocol: five folds on one scan of each of the pool's parts."""

import math
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from dentpick.batches.journal import Item
from dentpick.perception.pointnet.grouping import cloud_of
from dentpick.perception.pointnet.network import PointNet
from dentpick.study.experiments import Showing, scenes_in_a_repeat
from dentpick.study.protocol import VALIDATION, Protocol
from dentpick.study.variants import PAPER

FOLDS, RATE, INNER_SHARE = 5, 1e-3, 0.1
BATCH, PATIENCE = 16, 30  # the paper gives neither


def run_fold(protocol: Protocol, fold: int) -> Item:
    """The fold's parts, and whether each was flagged. One that the preprocessing lost is not."""
    clouds, truth = _clouds(protocol)
    rng = np.random.default_rng(protocol.seed)
    # Dealt out in turn from an order that is sorted by class, the parts are stratified.
    order = sorted(rng.permutation(list(truth)).tolist(), key=truth.__getitem__)
    tested = order[fold::FOLDS]
    known = [part for part in order if part in clouds and part not in tested]
    inner = known[:: round(1 / INNER_SHARE)]

    def stacked(parts: list[int]) -> tuple[list[Tensor], Tensor]:
        fields = zip(*(clouds[part] for part in parts), strict=True)
        return list(map(torch.stack, fields)), torch.tensor([float(truth[part]) for part in parts])

    flagged = dict.fromkeys(tested, False)
    if (found := [part for part in tested if part in clouds]) and len(known) > 2:
        torch.manual_seed(protocol.seed + fold)
        training = stacked([part for part in known if part not in inner])
        network = _trained(training, stacked(inner), protocol.epochs)
        flagged |= zip(found, (network(*stacked(found)[0])[0] > 0).tolist(), strict=True)
    return Item({"parts": tested, "flagged": list(flagged.values())}, {})


def _clouds(protocol: Protocol) -> tuple[dict[int, list[Tensor]], dict[int, bool]]:
    clouds, truth = {}, {}
    for index in range(scenes_in_a_repeat(protocol)):
        showing = Showing(protocol, index)
        for number, true, part in zip(
            showing.numbers, showing.workpieces, showing.found_by(PAPER), strict=True
        ):
            if number >= VALIDATION:
                truth[number] = bool(true.defects)
                if part:
                    clouds[number] = list(
                        map(torch.from_numpy, cloud_of(part.points, showing.scan.origin)[0])
                    )
    return clouds, truth


def _trained(
    training: tuple[list[Tensor], Tensor], inner: tuple[list[Tensor], Tensor], epochs: int
) -> PointNet:
    """As it was when its loss on the inner parts was least."""
    network, (clouds, truth) = PointNet(), training
    optimiser = torch.optim.Adam(network.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    weight = (len(truth) - truth.sum()).clamp(min=1) / truth.sum().clamp(min=1)
    best, least, best_epoch = network, math.inf, 0
    for epoch in range(epochs):
        network.train()
        for batch in torch.randperm(len(truth)).tensor_split(math.ceil(len(truth) / BATCH)):
            optimiser.zero_grad()
            logits = network(*(field[batch] for field in clouds))[0]
            binary_cross_entropy_with_logits(logits, truth[batch], pos_weight=weight).backward()
            optimiser.step()
        schedule.step()
        with torch.no_grad():
            loss = float(binary_cross_entropy_with_logits(network.eval()(*inner[0])[0], inner[1]))
        if loss < least:
            best, least, best_epoch = deepcopy(network), loss, epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    return best
