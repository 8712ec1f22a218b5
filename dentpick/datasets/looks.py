"""How a scene looks: its lights, its table and the finish of each part."""

import colorsys
import math
from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import BARE_METAL, Cell
from dentpick.evaluation.qualifiers import PAINTS
from dentpick.sim.stage import TABLE_COLOR

Rgb = tuple[int, int, int]
PALETTE_SIZE, WAVES = 20, 7
WAVELENGTHS = 0.012, 0.5  # of the table's grain and blotches
BRIGHT_STEEL = np.array([225.0, 228.0, 232.0])


@dataclass(frozen=True, eq=False)
class Finish:
    color: Array
    damage_color: Array  # of a dent or scratch
    metallic: float = 0.0
    roughness: float = 1.0


@dataclass(frozen=True, eq=False)
class Look:
    ambient: float
    toward_lights: Array  # unit vectors in the world; the first light casts the shadows
    light_colors: Array  # about 1 for full white
    table_color: Rgb
    waves: Array  # the table's pattern: each row is a wave vector, a phase and an amplitude


def draw_look(cell: Cell, rng: np.random.Generator) -> Look:
    if not cell.dataset.vary_look:
        return Look(
            0.4,
            _toward(np.array([4.2]), np.array([1.0])),
            np.full((1, 3), 0.7),
            TABLE_COLOR,
            np.zeros((0, 4)),
        )
    bearings = rng.uniform(0, math.tau) + np.array([0, rng.uniform(1.5, 4.8)])
    strengths = rng.uniform((0.4, 0.1), (0.6, 0.25))
    warmths = rng.uniform(-0.08, 0.08, (2, 1)) * (1, 0, -1)
    red, green, blue = (
        round(255 * c) for c in colorsys.hsv_to_rgb(*rng.uniform((0, 0, 0.15), (1, 0.45, 0.7)))
    )
    numbers = math.tau / np.exp(np.interp(rng.random(WAVES), (0, 1), np.log(WAVELENGTHS)))
    headings = rng.uniform(0, math.pi) + rng.normal(size=WAVES) * rng.uniform(0.05, 1.5)
    waves = np.column_stack(
        [
            numbers * np.cos(headings),
            numbers * np.sin(headings),
            rng.uniform(0, math.tau, WAVES),
            rng.uniform(0, 0.05) * rng.random(WAVES),
        ]
    )
    toward = _toward(bearings, rng.uniform((0.75, 0.3), (1.35, 1.0)))
    return Look(
        rng.uniform(0.28, 0.42), toward, strengths[:, None] * (1 + warmths), (red, green, blue), waves
    )


def draw_palette(cell: Cell, rng: np.random.Generator) -> tuple[Rgb, ...]:
    """What one scene's parts take their colours from. A cell file's own colours stay as they are."""
    if cell.simulation.colors != BARE_METAL:
        return cell.simulation.colors
    paints, metals = np.array(list(PAINTS.values())), np.array(BARE_METAL)
    is_painted = rng.random((PALETTE_SIZE, 1)) < cell.dataset.painted
    colors = np.where(is_painted, rng.choice(paints, PALETTE_SIZE), rng.choice(metals, PALETTE_SIZE))
    colors += rng.integers(-12, 5, (PALETTE_SIZE, 1)) * cell.dataset.vary_look
    return tuple(map(tuple, colors.clip(0, 255).tolist()))


def draw_finish(color: Rgb, cell: Cell, rng: np.random.Generator) -> Finish:
    """Damage shows the metal under paint. On bare metal it is duller or brighter than the rest."""
    base = np.array(color, float)
    wear, metallic, roughness = rng.random(3) if cell.dataset.vary_look else (0.3, 0.5, 0.5)
    if is_bare(color):
        contrast = np.interp(wear, (0, 0.75, 0.7501, 1), (0.6, 0.85, 1.12, 1.25))
        return Finish(base, base * contrast, 0.3 + 0.4 * metallic, 0.3 + 0.35 * roughness)
    bared = 0.3 + 0.6 * wear
    return Finish(base, (1 - bared) * base + bared * BRIGHT_STEEL, 0.0, 0.3 + 0.5 * roughness)


def is_bare(color: Rgb) -> bool:
    return max(color) - min(color) < 30 and min(color) > 100


def _toward(bearings: Array, elevations: Array) -> Array:
    level = np.cos(elevations)
    return np.column_stack([level * np.cos(bearings), level * np.sin(bearings), np.sin(elevations)])
