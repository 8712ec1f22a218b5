"""Cutting the lattice into smooth faces, and the gaps in them that may be defects."""

import numpy as np
import scipy

from dentpick.cell.arrays import Array
from dentpick.perception.freeform.lattice import Lattice
from dentpick.perception.robust import median

SHARPEST_TURN = 0.16  # radians a cell
LONGEST_STEP = 6.0  # between neighbouring nodes, in cells
FEWEST_CELLS = 40
LARGEST_GAP = 0.35  # of the face around it
LONGEST_GAP, LONGEST_GAP_CELLS = 0.045, 25  # whichever is longer
WIDEST_BAY, SMALLEST_BAY, BAY_SHORE = 11, 8, 0.68
OPEN_SHARE = 0.2
ALL_AROUND = np.ones((3, 3), bool)


def smooth_cells(lattice: Lattice) -> Array:
    """Where the surface neither turns sharply nor breaks off."""
    turns = np.where(np.isnan(lattice.normals[..., 0]), np.inf, 0)
    for nodes, normals, sharpest in (
        (lattice.nodes, lattice.normals, turns),
        (lattice.nodes.swapaxes(0, 1), lattice.normals.swapaxes(0, 1), turns.T),
    ):
        step = np.linalg.norm(np.diff(nodes, axis=0), axis=2) / lattice.size
        turn = np.linalg.norm(np.diff(normals, axis=0), axis=2) / np.maximum(step, 1)
        turn[step > LONGEST_STEP] = np.inf
        np.fmax(sharpest[1:], turn, out=sharpest[1:])
        np.fmax(sharpest[:-1], turn, out=sharpest[:-1])
    finite = turns[np.isfinite(turns)]
    noise = median(finite) if len(finite) else 0.0
    return np.asarray(turns < np.clip(2.2 * noise, SHARPEST_TURN, 3 * SHARPEST_TURN))


def number_faces(sound: Array, lattice: Lattice) -> tuple[Array, Array]:
    """A number from 1 for each connected stretch of sound cells; and the gaps that a single one encloses.

    An island in such a gap, like the floor of a dent, is no face.
    """
    faces = scipy.ndimage.label(sound)[0]
    sizes = np.bincount(faces.ravel())
    faces[sizes[faces] < FEWEST_CELLS] = 0
    gaps = np.zeros_like(sound)
    for number, box in enumerate(scipy.ndimage.find_objects(faces), 1):
        if box:
            gaps[box] |= small_gaps(faces[box] == number, lattice.size)
            gaps[box] |= _bays((faces[box] == number) | gaps[box]) & (faces[box] == 0)
    faces[gaps] = 0
    return faces, gaps & ~_openings(gaps, lattice.counts == 0)


def small_gaps(face: Array, cell: float) -> Array:
    """The holes in a face that are small enough to be defects."""
    holes = scipy.ndimage.label(np.pad(~face, 1, constant_values=True), ALL_AROUND)[0]
    lengths = [max(side.stop - side.start for side in hole) for hole in scipy.ndimage.find_objects(holes)]
    small = np.array([np.inf, *lengths]) <= max(LONGEST_GAP / cell, LONGEST_GAP_CELLS)
    small &= np.bincount(holes.ravel()) < LARGEST_GAP * face.sum()
    small[holes[0, 0]] = False
    return np.asarray(small[holes[1:-1, 1:-1]])


def _bays(face: Array) -> Array:
    """Gaps that break through to the face's edge, but have the face on most sides."""
    face = np.pad(face, WIDEST_BAY)
    closed = scipy.ndimage.minimum_filter(scipy.ndimage.maximum_filter(face, WIDEST_BAY), WIDEST_BAY)
    bays = scipy.ndimage.label(closed & ~face)[0]
    shore, mouth = (
        np.bincount(bays.ravel(), scipy.ndimage.uniform_filter(side.astype(float), 3).ravel())
        for side in (face, ~closed)
    )
    sheltered = (shore > BAY_SHORE * (shore + mouth)) & (np.bincount(bays.ravel()) >= SMALLEST_BAY)
    sheltered[0] = False
    return np.asarray(sheltered[bays[WIDEST_BAY:-WIDEST_BAY, WIDEST_BAY:-WIDEST_BAY]])


def _openings(gaps: Array, empty: Array) -> Array:
    """The gaps that the sensor saw through, such as bores."""
    numbers = scipy.ndimage.label(gaps, ALL_AROUND)[0].ravel()
    return (np.bincount(numbers, empty.ravel()) > OPEN_SHARE * np.bincount(numbers) + 1)[numbers].reshape(
        gaps.shape
    )


def nearest_face(faces: Array) -> Array:
    """Each cell's own face, or else the nearest."""
    rows, columns = scipy.ndimage.distance_transform_edt(
        faces == 0, return_distances=False, return_indices=True
    )
    return np.asarray(faces[rows, columns])
