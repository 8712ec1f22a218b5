"""The one training loop."""

import csv
import io
import logging
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dentpick.batches.folder import Folder
from dentpick.cell.errors import DentpickError
from dentpick.training.supervised.muon import optimisers_for

Losses = dict[str, Tensor]  # weighted already
RATE, WARM_UP, COOL_DOWN = 3e-3, 0.02, 0.7  # the last two are shares of the steps
CHECKPOINT, CURVE, CHECKPOINT_EVERY = "checkpoint.pt", "curve.csv", 200


def descend(
    network: nn.Module,
    optimisers: list[torch.optim.Optimizer],
    losses: Callable[[np.random.Generator], Losses],
    steps: int,
    seed: int = 0,
    start: int = 0,
) -> Iterator[dict[str, float]]:
    """Each step's losses. A step's randomness comes from its number, so that a resumed run is the same."""
    network.train()
    for step in range(start, steps):
        rng = np.random.default_rng([seed, step])
        torch.manual_seed(int(rng.integers(2**63)))
        terms = losses(rng)
        network.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        if not nn.utils.clip_grad_norm_(network.parameters(), 2.0).isfinite():
            raise DentpickError(f"training broke down at step {step}: try another --seed")
        for optimiser in optimisers:
            share = min(1.0, (step + 1) / (WARM_UP * steps), (steps - step) / (COOL_DOWN * steps))
            optimiser.param_groups[0]["lr"] = RATE * share
            optimiser.step()
        yield {name: term.item() for name, term in terms.items()}


def fit(
    network: nn.Module, losses: Callable[[np.random.Generator], Losses], steps: int, seed: int, folder: Folder
) -> None:
    """From the folder's checkpoint, if it has one."""
    optimisers, curve = optimisers_for(network, RATE), list[dict[str, float]]()
    stateful: list[Any] = [network, *optimisers]
    if (folder.path / CHECKPOINT).exists():
        curve, states = torch.load(folder.path / CHECKPOINT, "cpu", weights_only=True)
        for each, state in zip(stateful, states, strict=True):
            each.load_state_dict(state)
    start, recent = int(curve[-1]["step"]) if curve else 0, []
    for step, terms in enumerate(descend(network, optimisers, losses, steps, seed, start), start + 1):
        recent.append(terms)
        if step % CHECKPOINT_EVERY and step < steps:
            continue
        means, recent = (
            {name: round(sum(each[name] for each in recent) / len(recent), 4) for name in terms},
            [],
        )
        curve.append({"step": step} | means)
        logging.getLogger(__name__).info("step %d of %d: loss %.3f", step, steps, sum(means.values()))
        checkpoint, table = io.BytesIO(), io.StringIO()
        torch.save((curve, [each.state_dict() for each in stateful]), checkpoint)
        csv.writer(table, lineterminator="\n").writerows([curve[0], *(row.values() for row in curve)])
        folder.write({CURVE: table.getvalue().encode(), CHECKPOINT: checkpoint.getvalue()})
