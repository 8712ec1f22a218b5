"""A trained TrianguLang at work. It finds the parts that a text names, and the stack's resolver chooses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dentpick.cell.arrays import Array
from dentpick.cell.config import DEFAULT_CELL, Cell
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.cell.task import Task
from dentpick.cell.transforms import apply, invert
from dentpick.perception.fusion.registration import registered
from dentpick.perception.inspection import inspect
from dentpick.perception.parts import Part
from dentpick.perception.table import Table, find_table
from dentpick.perception.viewpoint import with_sensor_located
from dentpick.policies.advice import Advice, Condition
from dentpick.policies.grounding import matching_parts
from dentpick.policies.learned.meshing import fused_mesh
from dentpick.policies.learned.senses import Senses, inspected_sight, parts_at
from dentpick.policies.learned.sight import mask_of, require_picture, sight_of
from dentpick.policies.learned.triangulang import TrianguLang
from dentpick.policies.learned.trunk import Seen
from dentpick.policies.workspace import Workspace

# Gives each view its points and a `T_world_scan`, in any one frame. A monocular model would go here.
Geometry = Callable[[Sequence[Scan]], list[Scan]]
MOST_VIEWS = 16


class Candidate(NamedTuple):
    chances: Tensor  # for each view's blocks
    centroid: Array  # in the first view's table frame


@dataclass(frozen=True, eq=False)
class Target:
    part: Part  # as measured in the first view, and in its frame
    centroid: Array  # as the network has it, in that frame too
    masks: list[Array] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Views:
    """Of one scene, ready for any number of questions."""

    workspace: Workspace  # of the first
    scans: list[Scan]  # each `T_world_scan` is to the first one's frame
    T_first_tables: Array
    seen: Seen

    def mesh_of(self, target: Target) -> tuple[Array, Array]:
        """Vertices and triangles, in the first view's frame."""
        return fused_mesh(self.scans, target.masks)


class Locator:
    def __init__(self, network: TrianguLang) -> None:
        self._network, self.senses = network, Senses(network)

    def look(
        self, scans: Sequence[Scan], cell: Cell = DEFAULT_CELL, geometry: Geometry = registered
    ) -> Views:
        if not 0 < len(scans) <= MOST_VIEWS:
            raise InputError(f"give 1 to {MOST_VIEWS} views, not {len(scans)}")
        for scan in scans:
            require_picture(scan)
        posed = in_first_frame(geometry(scans))
        first = replace(posed[0], T_world_scan=scans[0].T_world_scan)
        tables = [find_table(with_sensor_located(scan)) for scan in posed[1:]]
        return self._views(Workspace.of(inspect(first, cell), cell), posed, tables)

    def locate(
        self, views: Views, text: str, task: Task, in_condition: Condition | None = None
    ) -> tuple[list[Target], str]:
        """The parts meant or, with none, the reason. Left and right are as the first view has them."""
        meant, reason = self._meant(views, text, task, in_condition)
        T_scan_table = invert(views.workspace.inspection.table.T_table_scan)
        return [
            Target(
                part.moved(invert(views.workspace.T_world_scan)),
                apply(T_scan_table, candidate.centroid),
                list(
                    map(
                        mask_of,
                        views.seen.pixels.blocks,
                        candidate.chances,
                        map(require_picture, views.scans),
                        strict=True,
                    )
                ),
            )
            for part, candidate in meant.items()
        ], reason

    def advise(self, text: str, task: Task, workspace: Workspace, in_condition: Condition) -> Advice:
        views = self._views(workspace, in_first_frame([workspace.inspection.scan]), [])
        meant, reason = self._meant(views, text, task, in_condition)
        return Advice(list(meant), reason)

    def _views(self, workspace: Workspace, scans: list[Scan], others: list[Table]) -> Views:
        first = workspace.inspection.table
        poses = [
            first.T_table_scan @ scan.T_world_scan @ invert(table.T_table_scan)
            for scan, table in zip(scans, [first, *others], strict=True)
        ]
        seen = self.senses.see([inspected_sight(workspace.inspection), *map(sight_of, others)])
        return Views(workspace, scans, np.array(poses), seen)

    def _meant(
        self, views: Views, text: str, task: Task, in_condition: Condition | None
    ) -> tuple[dict[Part, Candidate], str]:
        design, named = self._network.design, cache(partial(self._named, views))
        for each in [task, task.relation.anchor] if task.relation else [task]:
            if unknown := design.never_met(each.noun()):
                return {}, f"the model was not trained on {unknown}"
        if design.never_met(task):  # such as "tallest", which is the resolver's business in any case
            text = task.noun().describe_target()

        def is_named(part: Part, asked: Task) -> bool:
            return part in named(text if asked is task else asked.noun().describe_target())

        parts, reason = matching_parts(task, views.workspace, in_condition, is_named)
        return {part: named(text)[part] for part in parts}, reason

    @torch.no_grad()
    def _named(self, views: Views, text: str) -> dict[Part, Candidate]:
        """The measured parts that the network takes to be of the text's kind and colour."""
        seen = views.seen
        found = self._network(
            seen, self.senses.read(text), seen.presence.new_tensor(views.T_first_tables[None])
        )
        if found.presence.item() < 0:
            return {}
        centroids, scores = found.centroids[0, 0].cpu().numpy(), found.scores[0, 0].cpu().numpy()
        queries: dict[Part | None, list[int]] = {}
        for query, part in enumerate(parts_at(centroids, views.workspace)):
            queries.setdefault(part, []).append(query)
        chances = (
            found.masks[0, 0].sigmoid().view(-1, *seen.pixels.presence.shape) * seen.pixels.presence.sigmoid()
        )
        best = {
            part: own[scores[own].argmax()]
            for part, own in queries.items()
            if part and scores[own].mean() > 0
        }
        return {part: Candidate(chances[query], centroids[query]) for part, query in best.items()}


def in_first_frame(scans: Sequence[Scan]) -> list[Scan]:
    first, *_ = poses = [np.eye(4) if scan.T_world_scan is None else scan.T_world_scan for scan in scans]
    return [replace(scan, T_world_scan=invert(first) @ pose) for scan, pose in zip(scans, poses, strict=True)]
