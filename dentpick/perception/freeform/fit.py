"""The stiffest smooth surface that follows each face, leaving out what departs from it."""

import math
from collections.abc import Iterator

import numpy as np
import scipy

from dentpick.cell.arrays import Array
from dentpick.perception.freeform.faces import (
    ALL_AROUND,
    nearest_face,
    number_faces,
    small_gaps,
    smooth_cells,
)
from dentpick.perception.freeform.lattice import Lattice
from dentpick.perception.freeform.patches import Targets, blend
from dentpick.perception.robust import median, some, spread

SHORTEST_REACH, REACH_STEP = 7, 1.4
QUIETEST = 0.01  # the least noise that a departure is measured against, in cells
AGREEING, DRIFTING = 3.5, 2.0  # the limits on a node's depth and on its neighbourhood's, in the noise
CLOSE_ENOUGH = 1.15  # a stiffer fit may leave this much more than the noise


class Face:
    """One smooth stretch of the lattice, with the cells nearest to it. Its masks span its own box."""

    def __init__(self, lattice: Lattice, box: tuple[slice, slice], owned: Array, smooth: Array) -> None:
        self.box, self._lattice, self._owned = box, lattice, owned
        self._nodes, self._normals, self._counts = (
            np.ascontiguousarray(each[box]) for each in (lattice.nodes, lattice.normals, lattice.counts)
        )
        self._known = owned & np.isfinite(self._normals[..., 0])
        self._smooth = self._trusted = smooth & self._known
        self._reaches = np.full(owned.shape, SHORTEST_REACH)
        self._cells = np.argwhere(owned)
        self.scatter = self._departures()[self._smooth]  # what the supplest fit leaves

    def settle(self, noise: float) -> Array:
        """Fit it; return the cells that agree with the fit."""
        for reach in _ladder(math.sqrt(len(self._cells))):
            if self._fits(reach, noise):
                break
        noise = max(noise, QUIETEST * self._lattice.size)
        while True:
            agreeing = self._grow(noise)
            # Where a smooth stretch departs and is no gap, it is the shape that needs a suppler fit.
            strayed = self._smooth & ~agreeing & ~small_gaps(agreeing, self._lattice.size)
            strayed = scipy.ndimage.binary_opening(strayed, ALL_AROUND[1:, 1:]) & (
                self._reaches > SHORTEST_REACH
            )
            if not strayed.any():
                return agreeing
            around = scipy.ndimage.maximum_filter(strayed, 2 * SHORTEST_REACH + 1)
            self._reaches[around] = np.maximum(self._reaches[around] // 2, SHORTEST_REACH)
            self._trusted = self._trusted | strayed

    def add_to(self, targets: Targets) -> None:
        rows, columns = self.box
        self._blend(
            targets,
            np.arange(self._lattice.counts.size).reshape(self._lattice.counts.shape)[rows, columns].copy(),
        )

    def _fits(self, reach: int, noise: float) -> bool:
        """Whether patches of this reach, fitted to less and less of what departs, leave only noise."""
        self._reaches[:], self._trusted, left = reach, self._smooth, math.inf
        for _ in range(4):
            departures = self._departures()
            before, left = left, 1.4826 * median(np.abs(np.nan_to_num(departures[self._smooth], nan=np.inf)))
            self._trusted = self._smooth & ~_departing(departures, max(0.7 * left, noise), margin=True)
            if left < CLOSE_ENOUGH * noise or left > 0.85 * before:
                break
        return left < CLOSE_ENOUGH * noise

    def _grow(self, noise: float) -> Array:
        """Out to the face's edges, and back from whatever departs."""
        for _ in range(3):
            departures = self._departures()
            near = scipy.ndimage.maximum_filter(self._trusted, 5) & self._known & np.isfinite(departures)
            self._trusted = near & ~_departing(departures, noise, margin=True)
        return np.isfinite(departures) & ~_departing(departures, noise, margin=False)

    def _departures(self) -> Array:
        """Each node's depth below the fit, scaled as if the node were a single point."""
        shape, starts = self._counts.shape, np.arange(self._counts.size + 1)
        targets = Targets.of(self._nodes.reshape(-1, 3), starts)
        self._blend(targets, starts[:-1].reshape(shape))
        return targets.depths.reshape(shape) * np.sqrt(self._counts)

    def _blend(self, targets: Targets, target_cells: Array) -> None:
        weights, size = self._counts * self._trusted, self._lattice.size
        blend(
            self._nodes,
            self._normals,
            weights,
            self._owned,
            self._cells,
            size,
            self._reaches,
            targets,
            target_cells,
        )


def fit_faces(lattice: Lattice, targets: Targets) -> Array:
    """Add the surface to the targets' sums; return the cells that lie on a face or in a small gap in one."""
    numbers, _ = number_faces(smooth_cells(lattice), lattice)
    faces, numbers, gaps = _fit(numbers, lattice)
    if len(np.unique(numbers)) > len(faces) + 1:  # a gentle crease or a low step has parted a face
        faces, numbers, gaps = _fit(numbers, lattice)
    for face in faces:
        face.add_to(targets)
    return np.asarray((numbers > 0) | gaps)


def _fit(numbers: Array, lattice: Lattice) -> tuple[list[Face], Array, Array]:
    """The numbered faces, fitted; and the faces and gaps that the cells which agree with them make."""
    owners = nearest_face(numbers) * (lattice.counts > 0)
    faces = [
        Face(lattice, box, owners[box] == number, numbers[box] == number)
        for number, box in enumerate(scipy.ndimage.find_objects(owners), 1)
        if box
    ]
    agreeing = np.zeros_like(numbers)
    if faces:
        typical = _noise(np.concatenate([face.scatter for face in faces]), lattice)
        for number, face in enumerate(faces, 1):
            agreeing[face.box][face.settle(min(_noise(face.scatter, lattice), 1.5 * typical))] = number
    apart = (agreeing > 0) & (scipy.ndimage.maximum_filter(agreeing, 3) == agreeing)
    return faces, *number_faces(apart, lattice)


def _noise(departures: Array, lattice: Lattice) -> float:
    sample = np.nan_to_num(some(departures, 2000))
    return max(1.08 * spread(sample), 0.2 * QUIETEST * lattice.size)  # the supplest fit takes up some of it


def _ladder(span: float) -> Iterator[int]:
    """Reaches from the stiffest down, for a face so many cells across."""
    yield int(3 * span)
    while span > 1.2 * SHORTEST_REACH:
        yield int(span)
        span /= REACH_STEP
    yield SHORTEST_REACH


def _departing(departures: Array, noise: float, margin: bool) -> Array:
    """Off the fit alone, or together with its neighbours; `margin` adds the cells around the latter."""
    sigmas = np.nan_to_num(departures / noise)
    together = np.abs(scipy.ndimage.uniform_filter(np.clip(sigmas, -AGREEING, AGREEING), 3)) > DRIFTING
    return np.asarray(
        (np.abs(sigmas) > AGREEING) | (scipy.ndimage.maximum_filter(together, 3) if margin else together)
    )
