"""A trained network's trunk and reader, behind their encoders."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.transforms import apply, invert
from dentpick.cell.weights import best_device
from dentpick.perception.inspection import Inspection
from dentpick.perception.parts import Part
from dentpick.policies.learned.encoders import MOST_WORDS, image_encoder, text_encoder
from dentpick.policies.learned.geolang import GeoLanG
from dentpick.policies.learned.reader import Text
from dentpick.policies.learned.sight import Sight, sight_of
from dentpick.policies.learned.triangulang import TrianguLang
from dentpick.policies.learned.trunk import Seen
from dentpick.policies.workspace import Workspace

ON_A_PART = 0.008  # a vote farther than this outside every measured part is for none of them


class Senses:
    def __init__(self, network: GeoLanG | TrianguLang) -> None:
        self._network, design = network, network.design
        self._images, self._texts = image_encoder(design.image_encoder), text_encoder(design.text_encoder)
        if (self._images.channels, self._texts.width) != (design.image_channels, design.text_width):
            raise InputError(
                f'"{design.image_encoder}" or "{design.text_encoder}" has changed since the training'
            )
        self.read = lru_cache(maxsize=16)(self._read)

    @torch.no_grad()
    def see(self, sights: Sequence[Sight]) -> Seen:
        pictures, planes = map(np.stack, zip(*sights, strict=True))
        seen: Seen = self._network.trunk(torch.from_numpy(planes).to(best_device()), self._images(pictures))
        return seen

    @torch.no_grad()
    def _read(self, text: str) -> Text:
        if not self._texts.fits(text):
            raise InputError(
                f"the instruction is longer than the {MOST_WORDS} tokens that a learned model reads"
            )
        read: Text = self._network.reader(self._texts([text]))
        return read


def inspected_sight(inspection: Inspection) -> Sight:
    return sight_of(inspection.table, inspection.defect_map >= 0.5)


def parts_at(votes: Array, workspace: Workspace) -> list[Part | None]:
    """The measured part that each vote, in the table frame, lies in."""
    points = apply(workspace.T_world_scan @ invert(workspace.inspection.table.T_table_scan), votes)
    distances = [*(part.solid.distance(points) for part in workspace.parts), np.full(len(votes), ON_A_PART)]
    return [[*workspace.parts, None][i] for i in np.argmin(distances, axis=0)]
