"""Parts that differ only by defect, and an instruction that names one of them."""

import math
from dataclasses import replace

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.shapes import fixture_solids
from dentpick.cell.solid import Solid
from dentpick.cell.task import Condition, Task, name_words
from dentpick.cell.transforms import apply, unit
from dentpick.evaluation.instructions import Instruction, of_kind
from dentpick.evaluation.scenes import VISIBLE_PIXELS, Scene, damaged_anywhere, draw_kind_of_solid, spread_out
from dentpick.objects.defects import DefectSize, draw_size
from dentpick.objects.workpiece import Workpiece
from dentpick.sim.stage import Stage

ADJECTIVES: dict[Condition, str] = {"clean": "good", "dent": "dented", "scratch": "scratched"}
SAMPLE, MARGIN = 0.002, 1.5  # metres; how far a defect's area in pixels must exceed the count required


def draw_twins(cell: Cell, stage: Stage, rng: np.random.Generator, count: int | None = None) -> Scene:
    """One good, one dented and one scratched, in any order. However many there are, one has no equal."""
    shape, ranges = cell.spawned[rng.integers(len(cell.spawned))], cell.simulation.defects
    solid, conditions = draw_kind_of_solid(shape, cell, rng), (None, *dict.fromkeys(ranges.kinds))
    color = cell.simulation.colors[rng.integers(len(cell.simulation.colors))]
    sole, *others = (conditions[i] for i in rng.permutation(len(conditions)))
    kinds = [others[i % len(others)] if i else sole for i in rng.permutation(count or len(conditions))]
    fixtures = fixture_solids(cell)
    for _ in range(50):
        solids = spread_out([solid] * len(kinds), fixtures, stage, rng) or []
        sound = [Workpiece(shape, each, (), color) for each in solids]
        drawn = [
            _visibly_damaged(each, draw_size(kind, rng, ranges), solids + fixtures, stage, rng)
            if kind
            else (each, False)
            for each, kind in zip(sound, kinds, strict=False)
        ]
        if drawn and all(drawn):
            workpieces, redrawn = zip(*filter(None, drawn), strict=True)
            return Scene(list(workpieces), sum(redrawn))
    raise InputError(
        f"the camera does not see enough of the table around the origin to show {len(kinds)} parts"
    )


def name_a_twin(workpieces: list[Workpiece], cell: Cell, rng: np.random.Generator) -> Instruction:
    conditions: list[Condition] = [each.defects[0].kind if each.defects else "clean" for each in workpieces]
    sole = [i for i, condition in enumerate(conditions) if conditions.count(condition) == 1]
    named = sole[rng.integers(len(sole))]
    shape = workpieces[named].shape
    text = f"pick the {ADJECTIVES[conditions[named]]} {' '.join(name_words(shape))}"
    return Instruction(text, replace(of_kind(Task(), shape, cell), defect=conditions[named]), (named,))


def _visibly_damaged(
    sound: Workpiece, size: DefectSize, solids: list[Solid], stage: Stage, rng: np.random.Generator
) -> tuple[Workpiece, bool] | None:
    """And whether its first place was hidden. A hidden defect keeps its size and moves."""
    others = [solid for solid in solids if solid is not sound.solid]
    for tries in range(100):
        (workpiece,) = damaged_anywhere([sound], [size], rng).workpieces
        if _pixels_shown(workpiece, others, stage) >= MARGIN * VISIBLE_PIXELS:
            return workpiece, tries > 0
    return None


def _pixels_shown(workpiece: Workpiece, others: list[Solid], stage: Stage) -> float:
    """From its outline alone: cutting and drawing the meshes would cost a third of a short episode."""
    solid, (defect,), lens = workpiece.solid, workpiece.defects, stage.intrinsics
    eye = stage.T_world_camera[:3, 3]
    if (solid.pose[:3, :3] @ defect.site.normal) @ (eye - apply(solid.pose, defect.center)) < 0:
        return 0.0
    points = apply(solid.pose, defect.footprint(SAMPLE))
    (gaps, normals), rays = solid.distance_and_normal(points), eye - points
    distance, rays = float(np.linalg.norm(rays[0])), unit(rays)
    facing = np.maximum((rays * normals).sum(axis=1), 0) * (np.abs(gaps) < SAMPLE / 10)
    for other in others if facing.any() else ():
        facing *= np.isinf(other.trace(points, rays, distance))
    area = defect.length * defect.width * (math.pi / 4 if defect.kind == "dent" else 1)
    return float(area * facing.mean() * lens.fx * lens.fy / distance**2)
