"""Seeded arrangements of parts on the table."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import BARE_METAL, Cell
from dentpick.cell.distance import BOX
from dentpick.cell.errors import InputError
from dentpick.cell.mesh_solid import MeshSolid
from dentpick.cell.shapes import fixture_solids
from dentpick.cell.solid import Solid
from dentpick.cell.task import DefectKind, Task
from dentpick.cell.transforms import Z, apply, invert, rigid, rotation, unit
from dentpick.cell.variation import DefectRanges
from dentpick.evaluation.qualifiers import PAINTS
from dentpick.objects.defects import DefectSize, draw_defect, draw_size
from dentpick.objects.draping import draw_draped_defect
from dentpick.objects.resting import draw_named_solid
from dentpick.objects.workpiece import NOMINAL, Workpiece, draw_solid
from dentpick.sim.stage import Prop, Stage

WORK_AREA = np.array([0.2, 0.15])  # half sizes, about the world's origin
GAP = 0.030
VISIBLE_PIXELS = 8


@dataclass(frozen=True)
class Scene:
    workpieces: list[Workpiece]
    redrawn: int  # defects whose first place was hidden from the camera


Arrangement = Callable[[list[Solid], list[Solid], Stage, np.random.Generator], list[Solid] | None]
"""Poses the solids in view and clear of the fixtures, in their order; None if they did not fit."""


def draw_scene(
    cell: Cell,
    stage: Stage,
    rng: np.random.Generator,
    count: int | None = None,
    arrange: Arrangement | None = None,
    anywhere: bool = False,
) -> Scene:
    """Unless arranged otherwise, upright parts, well apart.

    By default half have one defect, which the camera can see unless it may be `anywhere`.
    """
    shapes = [cell.spawned[i] for i in rng.integers(len(cell.spawned), size=count or rng.integers(3, 7))]
    unplaced = [draw_kind_of_solid(shape, cell, rng) for shape in shapes]
    kinds = draw_kinds(len(shapes), rng, cell.simulation.defects)
    for _ in range(50):
        # Drawn again only if a size can show nowhere, as a fine scratch cannot to a coarse camera.
        sizes = [kind and draw_size(kind, rng, cell.simulation.defects) for kind in kinds]
        solids = (arrange or spread_out)(unplaced, fixture_solids(cell), stage, rng)
        if solids:
            colors = cell.simulation.colors
            finishes = [colors[i] for i in rng.integers(len(colors), size=len(shapes))]
            sound = [
                Workpiece(shape, solid, (), finish)
                for shape, solid, finish in zip(shapes, solids, finishes, strict=True)
            ]
            if anywhere:
                return damaged_anywhere(sound, sizes, rng)
            scene = damaged_in_view(sound, sizes, stage, rng)
            if scene:
                return scene
    raise InputError(
        f"the camera does not see enough of the table around the origin to show {len(shapes)} parts"
    )


def draw_kind_of_solid(kind: str, cell: Cell, rng: np.random.Generator, nominal: bool = False) -> Solid:
    return draw_solid(kind, rng, nominal) if kind in NOMINAL else draw_named_solid(kind, cell, rng)


def painted(cell: Cell, task: Task) -> Cell:
    """With parts of the colours that the task names as well, unless the cell file chooses the colours."""
    named = [each.color for each in (task, task.relation and task.relation.anchor) if each and each.color]
    if not named or cell.simulation.colors != BARE_METAL:
        return cell
    return cell.replace(simulation={"colors": [BARE_METAL[0], *(PAINTS[name] for name in named)]})


def draw_kinds(count: int, rng: np.random.Generator, ranges: DefectRanges) -> list[DefectKind | None]:
    return [rng.choice(ranges.kinds).item() if rng.random() < ranges.share else None for _ in range(count)]


def damaged_anywhere(
    sound: list[Workpiece], sizes: list[DefectSize | None], rng: np.random.Generator
) -> Scene:
    pairs = zip(sound, sizes, strict=True)
    return Scene([_with_defect(workpiece, size, rng) if size else workpiece for workpiece, size in pairs], 0)


def spread_out(
    solids: list[Solid], fixtures: list[Solid], stage: Stage, rng: np.random.Generator
) -> list[Solid] | None:
    placed: list[Solid] = []
    for solid in solids:
        skin, _ = solid.surface(0.01 if solid.form == BOX else 0.005)
        for _ in range(100):
            position = (*rng.uniform(-WORK_AREA, WORK_AREA), solid.size[2] / 2)
            pose = rigid(rotation(Z, rng.uniform(0, math.tau)), position)
            points = apply(pose, skin)
            # The extra half millimetre covers what falls between the samples.
            if all(other.distance(points).min() > GAP + 0.0005 for other in placed + fixtures) and in_view(
                points, stage
            ):
                placed.append(solid.at(pose))
                break
        else:
            return None
    return placed


def in_view(points: Array, stage: Stage) -> bool:
    pixels = stage.intrinsics.project(apply(invert(stage.T_world_camera), points))
    return bool(((pixels > 4) & (pixels < (stage.intrinsics.width - 5, stage.intrinsics.height - 5))).all())


def damaged_in_view(
    sound: list[Workpiece], sizes: list[DefectSize | None], stage: Stage, rng: np.random.Generator
) -> Scene | None:
    """A hidden defect keeps its size and moves, so that sizes stay uniform."""
    workpieces = list(sound)
    hidden = {i: size for i, size in enumerate(sizes) if size}
    redrawn: set[int] = set()
    for _ in range(60):
        if not hidden:
            return Scene(workpieces, len(redrawn))
        for i, size in hidden.items():
            for _ in range(200):
                workpieces[i] = _with_defect(sound[i], size, rng)
                if not faces_away(workpieces[i], stage):
                    break
                redrawn.add(i)
        shown = defects_in_view(workpieces, stage)
        hidden = {i: size for i, size in enumerate(sizes) if size and not shown[i]}
        redrawn |= set(hidden)
    return None


def defects_in_view(workpieces: list[Workpiece], stage: Stage) -> list[bool]:
    """True of a sound part."""
    frame = stage.render(Prop(w.mesh, w.solid.pose, w.color, i + 1) for i, w in enumerate(workpieces))
    pixels = np.bincount(frame.instances[frame.defects > 0], minlength=len(workpieces) + 1)
    return [not each.defects or pixels[i] >= VISIBLE_PIXELS for i, each in enumerate(workpieces, 1)]


def _with_defect(sound: Workpiece, size: DefectSize, rng: np.random.Generator) -> Workpiece:
    solid = sound.solid
    return replace(
        sound,
        defects=(
            draw_draped_defect(solid, size, rng)
            if isinstance(solid, MeshSolid)
            else draw_defect(solid, size, rng),
        ),
    )


def faces_away(workpiece: Workpiece, stage: Stage) -> bool:
    """Spares cutting and drawing a defect that is wholly on the far side."""
    points = apply(workpiece.solid.pose, workpiece.defects[0].footprint(0.002))
    _, normals = workpiece.solid.distance_and_normal(points)
    return bool(((unit(stage.T_world_camera[:3, 3] - points) * normals).sum(axis=1) < 0).all())
