"""What both networks make of the text encoder's vectors."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from dentpick.policies.learned.attention import Attend, FeedForward, shutting_out
from dentpick.policies.learned.design import Design
from dentpick.policies.learned.encoders import MOST_WORDS


class Text(NamedTuple):
    words: Tensor
    bias: Tensor  # for attention over them
    sentence: Tensor
    facts: Tensor  # logits, for training alone


class Reader(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        width, heads = design.width, design.heads
        self.project, self.dropout = nn.Linear(design.text_width, width), nn.Dropout(0.1)
        self.order = nn.Embedding(MOST_WORDS + 1, width, _weight=0.1 * torch.randn(MOST_WORDS + 1, width))
        self.attends = nn.ModuleList(Attend(width, heads) for _ in range(2))
        self.feeds = nn.ModuleList(FeedForward(width) for _ in range(2))
        self.norm, self.facts = nn.LayerNorm(width), nn.Linear(width, len(design.facts) or 1)

    def forward(self, encoded: Tensor) -> Text:
        """A token of its own, put before the words, gathers the sentence."""
        is_there = encoded.any(-1)
        length = int(is_there.sum(-1).max())
        words = nn.functional.pad(self.project(self.dropout(encoded[:, :length].float())), (0, 0, 1, 0))
        bias = shutting_out(nn.functional.pad(is_there[:, :length], (1, 0), value=True))
        words = words + self.order.weight[: length + 1]
        for attend, feed in zip(self.attends, self.feeds, strict=True):
            words = feed(attend(words, None, bias))
        words = self.norm(words)
        return Text(words, bias, words[:, 0], self.facts(words[:, 0]))
