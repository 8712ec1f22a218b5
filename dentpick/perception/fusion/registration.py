"""Registering views of one table to each other, with no poses given.

The table fixes each view's height and tilt. What stands on it fixes the turn and the shift.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.fft import irfft2, rfft2
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import Z, apply, rigid, rotation
from dentpick.cell.voxels import thinned
from dentpick.perception.robust import some
from dentpick.perception.table import find_table
from dentpick.perception.viewpoint import with_sensor_located

CELLS, TURNS, TRIED = 96, 90, 6  # of the search: across its map, round the circle, and peaks refined
LOWEST, SPACING, SAMPLES = 0.004, 0.0015, 1200
REACHES = 0.012, 0.008, 0.005, 0.003, 0.002  # within which points are paired, in turn
LEAST_OVERLAP = 0.25


def registered(scans: Sequence[Scan]) -> list[Scan]:
    """Each scan with a `T_world_scan`, where the world is the first one's table frame."""
    posed: list[Scan] = []
    known = np.empty((0, 3))
    for number, scan in enumerate(scans, 1):
        table = find_table(with_sensor_located(scan))
        points, T = table.raised(table.scan.points)[1], np.eye(4)
        points = thinned(points[points[:, 2] > LOWEST], SPACING)
        if posed:
            overlap, T = _best_fit(points, known) if len(points) and len(known) else (0.0, T)
            if overlap < LEAST_OVERLAP:
                raise InputError(
                    f"view {number} shares too little with those before it: is it of the same parts?"
                )
        known = np.concatenate([known, apply(T, points)])
        posed.append(replace(table.scan, T_world_scan=T @ table.T_table_scan))
    return posed


def _best_fit(points: Array, known: Array) -> tuple[float, Array]:
    """The share of the points that then meet known ones, and the transform."""
    tree = KDTree(known, balanced_tree=False)
    fits = [_refined(T, some(points, SAMPLES // 4), tree, REACHES[:3]) for T in _guesses(points, known)]
    return _refined(max(fits, key=lambda fit: fit[0])[1], some(points, SAMPLES), tree, REACHES[2:])


def _guesses(points: Array, known: Array) -> list[Array]:
    """A part has one plan from every view, so height maps are correlated at each turn."""
    middles = [np.append(np.median(each[:, :2], axis=0), 0) for each in (points, known)]
    own, theirs = some(points, 4 * SAMPLES) - middles[0], known - middles[1]
    cell = 3 * max(np.quantile(np.hypot(*each[:, :2].T), 0.95) for each in (own, theirs)) / CELLS + 0.001
    turns = rotation(Z, np.arange(TURNS) * math.tau / TURNS)
    maps = np.stack([_height_map(own @ turn.T, cell) for turn in turns])
    fixed = gaussian_filter(_height_map(theirs, cell), 0.7, mode="wrap")
    scores = irfft2(rfft2(fixed) * rfft2(maps).conj()).reshape(TURNS, -1)
    scores /= np.linalg.norm(maps, axis=(1, 2))[:, None]
    best = scores.max(axis=1)
    peaks = np.flatnonzero((best >= np.roll(best, 1)) & (best >= np.roll(best, -1)))
    guesses = []
    for turn in peaks[np.argsort(-best[peaks])[:TRIED]]:
        shift = (np.array(divmod(scores[turn].argmax(), CELLS)) + CELLS // 2) % CELLS - CELLS // 2
        guesses.append(rigid(turns[turn], middles[1] + np.append(shift * cell, 0) - turns[turn] @ middles[0]))
    return guesses


def _height_map(points: Array, cell: float) -> Array:
    """It wraps round at its edges, as the correlation does."""
    heights, (rows, columns) = (
        np.zeros(CELLS**2, np.float32),
        np.floor(points[:, :2].T / cell).astype(int) % CELLS,
    )
    np.maximum.at(heights, rows * CELLS + columns, points[:, 2].astype(np.float32))
    return heights.reshape(CELLS, CELLS)


def _refined(T: Array, points: Array, tree: KDTree, reaches: Sequence[float]) -> tuple[float, Array]:
    """Iterative closest points, turning only about the vertical."""
    for reach in np.repeat(reaches, 5):
        moved = apply(T, points)
        distances, nearest = tree.query(moved, distance_upper_bound=reach)
        if (is_paired := np.isfinite(distances)).sum() < 3:
            return 0.0, T
        own, theirs = (each[:, :2] @ (1, 1j) for each in (moved[is_paired], tree.data[nearest[is_paired]]))
        angle = np.angle(np.vdot(own - own.mean(), theirs - theirs.mean()))
        shift = theirs.mean() - np.exp(1j * angle) * own.mean()
        T = rigid(rotation(Z, angle), (shift.real, shift.imag, 0)) @ T
    return float(np.mean(distances < REACHES[-1])), T
