"""Drawing one scene of a dataset."""

import math
from contextlib import suppress

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.transforms import Z, rigid, rotation
from dentpick.datasets.looks import Look, draw_finish, draw_look, draw_palette
from dentpick.datasets.recipe import Recipe
from dentpick.datasets.record import SceneRecord, View
from dentpick.datasets.studio import Studio
from dentpick.datasets.viewpoints import close_up, draw_viewpoint
from dentpick.evaluation.scenarios import scenario_named
from dentpick.evaluation.scenes import VISIBLE_PIXELS, damaged_in_view, draw_kind_of_solid
from dentpick.objects.defects import draw_size
from dentpick.objects.workpiece import Workpiece

# These keep a dataset's scenes apart from the trials of the same seed.
SCENE_STREAM, CATEGORY_STREAM = 1, 2
STRENGTHS = 1.0, 1.0, 0.5  # of the camera's variation, until the parts fit in view
LEAST_DAMAGE, TRIES = 0.002, 40  # the share of a close-up's part that its defect must cover


def draw_record(recipe: Recipe, index: int) -> SceneRecord:
    rng = np.random.default_rng([recipe.seed, index, SCENE_STREAM])
    return (_draw_close_up if recipe.format.is_close_up else _draw_table)(recipe, index, rng)


def _draw_table(recipe: Recipe, index: int, rng: np.random.Generator) -> SceneRecord:
    """Further views stand evenly round the table, and change nothing about the first."""
    cell = recipe.cell
    simulation = cell.simulation.model_copy(update={"colors": draw_palette(cell, rng)})
    cell, look = cell.model_copy(update={"simulation": simulation}), draw_look(cell, rng)
    first, workpieces = _lay_out(recipe, cell, look, rng)
    finishes, views = [draw_finish(workpiece.color, cell, rng) for workpiece in workpieces], []
    for number in range(recipe.views):
        turn = math.tau * number / recipe.views
        studio = Studio(cell, draw_viewpoint(cell, rng, turn), look) if number else first
        name = f"{index:06}_{number:02}" if recipe.views > 1 else f"{index:06}"
        views.append(studio.shoot(name, workpieces, finishes, recipe.renderer, rng))
    return SceneRecord(index, recipe.place_in_split(index)[0], cell, workpieces, views, rng)


def _lay_out(
    recipe: Recipe, cell: Cell, look: Look, rng: np.random.Generator
) -> tuple[Studio, list[Workpiece]]:
    def attempt(strength: float) -> tuple[Studio, list[Workpiece]]:
        studio = Studio(cell, draw_viewpoint(cell, rng, strength=strength), look)
        return studio, scenario_named(recipe.scenario).draw(cell, studio.stage, rng, recipe.parts).workpieces

    for strength in STRENGTHS:
        with suppress(InputError):
            return attempt(strength)
    return attempt(0.0)  # an error here is not the variation's doing


def _draw_close_up(recipe: Recipe, index: int, rng: np.random.Generator) -> SceneRecord:
    """One part of its nominal size. A category is one product under one light, as on a production line."""
    cell, ranges = recipe.cell, recipe.cell.simulation.defects
    number, category = divmod(index, len(cell.spawned))
    split, place = recipe.place_in_split(number)
    conditions = ranges.kinds[0], None, *ranges.kinds[1:]
    condition = conditions[place % len(conditions)] if split == "test" else None
    shared = np.random.default_rng([recipe.seed, category, CATEGORY_STREAM])
    color = cell.simulation.colors[shared.integers(len(cell.simulation.colors))]
    look, finish, viewpoint = (
        draw_look(cell, shared),
        draw_finish(color, cell, shared),
        draw_viewpoint(cell, shared),
    )
    for _ in range(TRIES):
        solid = draw_kind_of_solid(cell.spawned[category], cell, rng, nominal=True)
        solid = solid.at(rigid(rotation(Z, rng.uniform(0, math.tau)), solid.size[2] / 2 * Z))
        studio = Studio(cell, close_up(viewpoint, solid, cell.dataset.close_up), look, is_bare=True)
        sound = Workpiece(cell.spawned[category], solid, (), color)
        if scene := damaged_in_view(
            [sound], [condition and draw_size(condition, rng, ranges)], studio.stage, rng
        ):
            view = studio.shoot(f"{index:06}", scene.workpieces, [finish], recipe.renderer, rng)
            if _shows_its_defects(view):
                return SceneRecord(index, split, cell, scene.workpieces, [view], rng)
    raise InputError(f"the camera shows no {condition} of that size on a {cell.spawned[category]}")


def _shows_its_defects(view: View) -> bool:
    """In depth as well as in colour."""
    (sighting,) = view.sightings
    least = max(VISIBLE_PIXELS, LEAST_DAMAGE * sighting.part.pixels)
    return all(np.isfinite(patch.under(view.depth)[patch.mask]).sum() >= least for patch in sighting.defects)
