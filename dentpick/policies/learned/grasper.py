"""A trained GeoLanG at work."""

from typing import NamedTuple

import torch

from dentpick.cell.arrays import Array
from dentpick.cell.task import Task
from dentpick.policies.advice import Advice, Condition
from dentpick.policies.learned.geolang import GeoLanG, Maps
from dentpick.policies.learned.rectangles import lifted, rectangles_from
from dentpick.policies.learned.senses import Senses, inspected_sight, parts_at
from dentpick.policies.learned.sight import mask_of, require_picture
from dentpick.policies.learned.triangulang import ONE_PART
from dentpick.policies.learned.trunk import Seen
from dentpick.policies.workspace import Workspace

LEAST_CONFIDENCE = 0.1  # low, since it is shared out when several parts would do


class Referral(NamedTuple):
    """The part that the network thinks likeliest to be meant."""

    mask: Array
    rectangles: Array  # best first
    vote: Array  # for its middle, in the table frame
    confidence: float


class Grasper:
    def __init__(self, network: GeoLanG) -> None:
        self._network, self.senses = network, Senses(network)

    @torch.no_grad()
    def refer(self, seen: Seen, text: str, is_ruled_out: list[bool], grid: tuple[int, int]) -> Referral:
        """`is_ruled_out` has an entry for each token."""
        barred = seen.is_token.new_tensor([[is_ruled_out]])
        maps, choices = self._network(seen, self.senses.read(text), barred)
        maps, choices = Maps(*(each[0, 0] for each in maps)), choices.masked_fill(barred, -20)[0, 0]
        vote, pixels = seen.tokens.votes[0, choices.argmax()], seen.pixels
        # One part is meant. So its mask is judged against the best there is, and stays clear of any rival.
        is_meant = (maps.mask - min(0.0, float(choices.max()) - 4)).sigmoid()
        chances = (
            is_meant * pixels.presence[0].sigmoid() * ((pixels.votes[0] - vote).norm(dim=1) < 1.5 * ONE_PART)
        )
        return Referral(
            mask_of(pixels.blocks[0], chances, grid),
            rectangles_from(maps, pixels.blocks[0], chances, grid),
            vote.cpu().numpy(),
            float(choices.max().sigmoid()),
        )

    def look(self, workspace: Workspace) -> Seen:
        return self.senses.see([inspected_sight(workspace.inspection)])

    def refer_in(self, workspace: Workspace, seen: Seen, text: str, in_condition: Condition) -> Referral:
        grid = require_picture(workspace.inspection.scan)
        parts = parts_at(seen.tokens.votes[0].cpu().numpy(), workspace)
        return self.refer(seen, text, [part is not None and not in_condition(part) for part in parts], grid)

    def advise(self, text: str, task: Task, workspace: Workspace, in_condition: Condition) -> Advice:
        if unknown := self._network.design.never_met(task):
            return Advice([], f"the model was not trained on {unknown}")
        referral = self.refer_in(workspace, self.look(workspace), text, in_condition)
        (part,) = parts_at(referral.vote[None], workspace)
        if part is None or referral.confidence < LEAST_CONFIDENCE:
            return Advice([], f"the model finds no {task.describe_target()}")
        scan = workspace.inspection.scan
        return Advice([part], squeezes=lifted(referral.rectangles, scan, workspace.T_world_scan, part.center))
