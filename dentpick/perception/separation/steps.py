"""Boxes of nearly one size, pushed together, fit one box but for a step that is far above the noise."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX
from dentpick.cell.transforms import apply, invert
from dentpick.perception.robust import some, spread
from dentpick.perception.separation.bodies import SAMPLE, Body, Fitter
from dentpick.perception.separation.seams import NOISIEST, SHORTEST_PART

ROUGH = 1.05  # times the table's noise; a lone part's points lie nearer its fit than the table's do
LEAST_STEP = 0.0003  # a sensor's warp makes less over so short a way
STEP_SIGMAS = 2.0
EXPLAINED, SMOOTHER = 0.5, 0.9  # what two boxes may leave of the spread about one, and if only noise is left


def split_at_step(body: Body, fitter: Fitter) -> list[Body]:
    noise = body.sighting.noise
    if not (body.is_convincing and body.solid.form == BOX) or noise > NOISIEST:
        return [body]
    roughness = _roughness(body, fitter)
    if roughness < max(ROUGH * noise, LEAST_STEP / 4):  # a tilted fit leaves a quarter of a step
        return [body]
    local = apply(invert(body.solid.pose), points := fitter.points(body))
    heights, normals = body.solid.distance_and_normal(points)
    on_top = np.flatnonzero((normals[:, 2] > 0.9) & (np.abs(heights) < 10 * roughness))
    axis = int(body.solid.size.argmax())
    step, place = _largest_step(*(each[some(on_top, 3000)] for each in (local[:, axis], heights)))
    if step < max(LEAST_STEP, STEP_SIGMAS * noise) or abs(place) > body.solid.size[axis] / 2 - SHORTEST_PART:
        return [body]
    halves = [
        fitter.any_way_up(body.part(mask)) for mask in (local[:, axis] < place, local[:, axis] >= place)
    ]
    smooth = max(EXPLAINED * roughness, min(noise, SMOOTHER * roughness))
    are_boxes = all(half.is_primitive and _roughness(half, fitter) < smooth for half in halves)
    return halves if are_boxes else [body]


def _roughness(body: Body, fitter: Fitter) -> float:
    return spread(body.solid.distance(fitter.points(body, SAMPLE)))


def _largest_step(along: Array, heights: Array) -> tuple[float, float]:
    """Its height and place: where the stretches just before and just after differ most."""
    window = len(along) // 25
    if window < 10:
        return 0.0, 0.0
    order = along.argsort()
    means = np.convolve(heights[order], np.full(window, 1 / window), "valid")
    steps = np.abs(means[window:] - means[:-window])
    return float(steps.max()), float(along[order][steps.argmax() + window])
