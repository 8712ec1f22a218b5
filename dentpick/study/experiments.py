"""One scan of some parts for every detector, or one command for every method."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dentpick.batches.journal import Item, Record
from dentpick.cell.arrays import Array
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import apply
from dentpick.evaluation.episode import Episode
from dentpick.evaluation.measures import f1
from dentpick.evaluation.trial import part_found_at, record_of, run_episode
from dentpick.perception.paper.judges import MEASURES, measured
from dentpick.perception.parts import Part
from dentpick.policies.paper.method import Method
from dentpick.study.protocol import IN_A_SCENE, VALIDATION, Protocol
from dentpick.study.variants import DEFAULT, PAPER, PLANS_ONLY, picking, separating

KEPT = "success", "cause", "wrong_part", "pad_on_defect", "grasp_error", "placement_error", "simulated_time"


def scenes_in_a_repeat(protocol: Protocol) -> int:
    return (VALIDATION + protocol.pool) // IN_A_SCENE


class Showing:
    """One of the scenes in which the parts are inspected."""

    def __init__(self, protocol: Protocol, index: int) -> None:
        self.repeat, number = divmod(index, scenes_in_a_repeat(protocol))
        self.numbers, self.workpieces = protocol.inspection_scene(self.repeat, number)
        episode = Episode(protocol.simulator, protocol.seed, index, parts=self.workpieces)
        self.scan: Scan = episode.camera.capture()
        self._cell, self._T_scan_world = episode.cell, np.linalg.inv(episode.camera.calibration)

    def found_by(self, method: Method, detector: str = "residual") -> list[Part | None]:
        """What was made of each true part."""
        parts = method.inspect(self.scan, self._cell.replace(inspection={"detector": detector})).parts
        centers = apply(self._T_scan_world, np.array([each.solid.center for each in self.workpieces]))
        return [part_found_at(center, parts) for center in centers]


def inspect_scene(protocol: Protocol, index: int) -> Item:
    """A detector's `figure` awaits its threshold. A part that was not found has none, and no verdict."""
    showing = Showing(protocol, index)
    judged = {
        "paper": showing.found_by(PAPER),
        "our_parts": showing.found_by(replace(PAPER, separator=None)),
        "default": showing.found_by(DEFAULT),
        "default_pointnet": showing.found_by(DEFAULT, "pointnet"),
    }
    found = {PAPER: judged["paper"], separating("mask"): showing.found_by(separating("mask"))}
    rows = []
    for i, (number, workpiece) in enumerate(zip(showing.numbers, showing.workpieces, strict=True)):
        figures = {
            name: measured(name, part, showing.scan.origin)[0]
            for name in MEASURES
            if (part := found[separating(name)][i])
        }
        rows.append(
            {
                "repeat": showing.repeat,
                "part": number,
                "shape": workpiece.shape,
                "defective": bool(workpiece.defects),
                "figures": figures | ({"paper": part.score} if (part := judged["paper"][i]) else {}),
                "flagged": {name: _is_flagged(parts[i]) for name, parts in judged.items()},
            }
        )
    return Item({"parts": rows}, {})


def _is_flagged(part: Part | None) -> bool:
    return part is not None and part.verdict == "defective"


def figures_of(rows: list[Record], name: str) -> Array:
    return np.array([row["figures"].get(name, -np.inf) for row in rows])


def chosen_thresholds(rows: list[Record]) -> dict[str, float]:
    """For each measure, the one with the best F1 on the validation parts, midway between two of them."""
    rows = [row for row in rows if row["part"] < VALIDATION]
    truth, chosen = [row["defective"] for row in rows], {}
    for name in [*MEASURES, "paper"]:
        figures = figures_of(rows, name)
        levels = np.unique(figures.clip(min=0), sorted=True)
        options = np.append(levels[0] / 2, (levels[1:] + levels[:-1]) / 2)
        chosen[name] = float(options[np.argmax([f1(figures > each, truth) or 0 for each in options])])
    return chosen


def give_command(protocol: Protocol, thresholds: Mapping[str, float], index: int) -> Item:
    """Every method meets the same scene, with the same noise in its first scan."""
    repeat, trial = divmod(index, protocol.trials)
    workpieces, (text, _) = protocol.pick_scene(repeat, trial), protocol.command(trial % protocol.commands)
    results = {}
    for name, method in picking(thresholds).items():
        episode = Episode(protocol.simulator, protocol.seed, index, text, workpieces)
        episode.cell = cell = episode.cell.replace(recovery={"enabled": method.recovers})
        if name in PLANS_ONLY:
            plan, result = method(episode.camera.capture(), episode.instruction.task, cell), {}
        else:
            outcome = run_episode(episode, method)
            plan, record = outcome.plans[0], record_of(episode, outcome)
            result = {key: record[key] for key in KEPT}
        found = plan.workspace.parts if plan.workspace else []
        meant = [part_found_at(workpieces[i].solid.center, found) for i in episode.instruction.satisfying]
        rank = next((rank for rank, part in enumerate(plan.wanted, 1) if part in meant), None)
        results[name] = result | {"rank": rank}
    return Item({"repeat": repeat, "trial": trial, "instruction": text, "methods": results}, {})
