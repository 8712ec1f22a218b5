"""Rough poses by voting with pairs of oriented points (Drost et al., CVPR 2010)."""

import math

import numpy as np

from dentpick.cell.arrays import Array, inlined, kernel
from dentpick.cell.model import Model
from dentpick.cell.transforms import Z, frame_with_z, invert, rigid, rotation
from dentpick.cell.voxels import voxel_keys
from dentpick.perception.robust import some

MODEL_POINTS = 300  # about; those at edges come on top
ANGLES, TURNS = 13, 30  # bins in half a turn for a pair's shape, and in a whole one for its heading
VOTER_SHARE, FEWEST_VOTERS, MOST_POINTS = 0.25, 30, 4000


class PairTable:
    """Every pair of the model's points, sorted by its length and its three angles."""

    def __init__(self, model: Model) -> None:
        self.spacing = math.sqrt(model.mesh.area / MODEL_POINTS)
        points, normals = model.samples(self.spacing)
        self._lengths = math.ceil(np.linalg.norm(model.mesh.extents) / self.spacing) + 1
        self._frames = _frames(points, normals)
        keys, turns = _describe(self._frames, points, normals, self.spacing, self._lengths)
        order = np.argsort(keys, axis=None)
        self._starts = keys.ravel()[order].searchsorted(np.arange(self._lengths * ANGLES**3 + 1))
        self._firsts, self._turns = (order // len(points)).astype(np.int32), turns.ravel()[order]

    def poses(self, points: Array, normals: Array) -> Array:
        """Transforms from the points' frame to the model's: the favourite of each of several points."""
        kept = some(np.unique(voxel_keys(points, self.spacing), return_index=True)[1], MOST_POINTS)
        points, normals = points[kept], normals[kept]
        voters = some(np.arange(len(points)), max(FEWEST_VOTERS, int(VOTER_SHARE * len(points))))
        frames = _frames(points[voters], normals[voters])
        keys, turns = _describe(frames, points, normals, self.spacing, self._lengths)
        winners = _vote(keys, turns, self._starts, self._firsts, self._turns, len(self._frames))
        return np.array(
            [
                self._frames[winner // TURNS]
                @ rigid(rotation(Z, winner % TURNS * math.tau / TURNS))
                @ invert(frame)
                for winner, frame in zip(winners, frames, strict=True)
            ]
        )


def _frames(points: Array, normals: Array) -> Array:
    return np.array(
        [rigid(frame_with_z(normal), point) for point, normal in zip(points, normals, strict=True)]
    )


@inlined
def _angle_bin(cosine: float) -> int:
    """Parallel and square, the commonest on machined parts, fall in the middles of bins."""
    return int(math.acos(min(max(cosine, -1.0), 1.0)) / math.pi * (ANGLES - 1) + 0.5)


@kernel
def _describe(
    frames: Array, points: Array, normals: Array, spacing: float, lengths: int
) -> tuple[Array, Array]:
    """For each frame and point: the pair's key, or -1, and its heading about the frame's z, in bins."""
    keys = np.full((len(frames), len(points)), -1, np.int32)
    turns = np.zeros((len(frames), len(points)), np.float32)
    for i, T in enumerate(frames):
        for j in range(len(points)):
            x = y = z = along = between = 0.0
            for axis in range(3):
                step = points[j, axis] - T[axis, 3]
                x, y, z = x + step * T[axis, 0], y + step * T[axis, 1], z + step * T[axis, 2]
                along, between = along + step * normals[j, axis], between + T[axis, 2] * normals[j, axis]
            length = math.sqrt(x * x + y * y + z * z)
            key = int(length / spacing)
            if 0 < key < lengths:
                for cosine in (z / length, along / length, between):
                    key = key * ANGLES + _angle_bin(cosine)
                keys[i, j], turns[i, j] = key, math.atan2(y, x) * TURNS / (2 * math.pi)
    return keys, turns


@kernel
def _vote(keys: Array, turns: Array, starts: Array, firsts: Array, model_turns: Array, count: int) -> Array:
    """For each voter, the model's point and the turn with most votes. A common pair's vote counts less."""
    winners, votes = np.empty(len(keys), np.int64), np.empty(count * TURNS, np.float32)
    for i in range(len(keys)):
        votes[:] = 0
        for j, key in enumerate(keys[i]):
            if key >= 0:
                weight, offset = (starts[key + 1] - starts[key] + 20) ** -0.25, TURNS + 0.5 - turns[i, j]
                for k in range(starts[key], starts[key + 1]):
                    votes[firsts[k] * TURNS + np.uint32(model_turns[k] + offset) % np.uint32(TURNS)] += weight
        winners[i] = votes.argmax()
    return winners
