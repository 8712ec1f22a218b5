"""Where two opposed pads can squeeze a solid."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.hardware import GripperConfig
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z, unit
from dentpick.perception.parts import Part
from dentpick.policies.free_form import contacts_on, skin_of, squeeze_lines_on
from dentpick.policies.squeeze_lines import Squeezes, squeeze_lines

LEAST_ALIGNMENT = math.cos(math.radians(35))  # the friction cone of a coefficient of 0.7
LEAST_FREE_FORM_ALIGNMENT, LEAST_FREE_FORM_COVER = math.cos(math.radians(28)), 0.2
PAD_GRID = np.array(list(itertools.product((-0.5, 0.0, 0.5), repeat=2)))


@dataclass(frozen=True, eq=False)
class Pinches:
    """N ways to squeeze one solid."""

    poses: Array  # of the tool, by the paper's equations 18 and 19
    widths: Array
    alignment: Array  # cosine between the closing direction and the surface's normal, on the worse pad
    cover: Array  # share of the pads that has the part in front of it
    contacts: Array  # midway between where the pads touch


def find_pinches(
    part: Part, gripper: GripperConfig, tilts: Array, sensor: Array, squeezes: Squeezes | None = None
) -> Pinches:
    """`sensor` is where the part was seen from. With `squeezes`, only along those lines."""
    if part.shape == "other":
        return _free_form_pinches(part, gripper, tilts, sensor, squeezes)
    return _primitive_pinches(part.solid, gripper, _tool_poses(*squeezes or squeeze_lines(part.solid), tilts))


def _free_form_pinches(
    part: Part, gripper: GripperConfig, tilts: Array, sensor: Array, squeezes: Squeezes | None
) -> Pinches:
    skin = skin_of(part, sensor)
    poses = _tool_poses(*squeezes or squeeze_lines_on(skin, part, gripper), tilts)
    extremes, alignment, cover, touches, is_sound = contacts_on(skin, poses, gripper)
    touches[:, 0] = (extremes[:, 0] - extremes[:, 1]) / 2
    contacts = poses[:, :3, 3] + (poses[:, :3, :3] @ touches[..., None])[..., 0]
    poses[:, :3, 3] += touches[:, :1] * poses[:, :3, 0]
    keep = is_sound & (alignment > LEAST_FREE_FORM_ALIGNMENT) & (cover > LEAST_FREE_FORM_COVER)
    return Pinches(*(field[keep] for field in (poses, extremes.sum(axis=1), alignment, cover, contacts)))


def pinches_at(solid: Solid, gripper: GripperConfig, poses: Array) -> Pinches:
    """All at which both pads meet the solid, however poorly. Off its centre, the fingers open wider."""
    half_widths, alignment, cover, touches = _touches(solid, gripper, poses)
    fields = (
        poses,
        2 * half_widths.max(axis=0),
        alignment.min(axis=0),
        cover.mean(axis=0),
        touches.mean(axis=0),
    )
    return Pinches(*(field[cover.min(axis=0) > 0] for field in fields))


def _primitive_pinches(solid: Solid, gripper: GripperConfig, poses: Array) -> Pinches:
    half_widths, alignment, cover, touches = _touches(solid, gripper, poses)
    keep = (alignment.min(axis=0) > LEAST_ALIGNMENT) & (cover.min(axis=0) > 0.4)
    fields = poses, half_widths.sum(axis=0), alignment.min(axis=0), cover.mean(axis=0), touches.mean(axis=0)
    return Pinches(*(field[keep] for field in fields))


def _touches(solid: Solid, gripper: GripperConfig, poses: Array) -> tuple[Array, ...]:
    """For each pad and pose: how far out it stops, its alignment, its cover, and where it touches."""
    reach = float(solid.size.max())
    pad = np.column_stack([np.full(len(PAD_GRID), reach), PAD_GRID * (gripper.pad_width, gripper.pad_length)])
    poses = np.concatenate([poses, poses * (-1, 1, 1, 1)])  # the second pad's are the first's, mirrored
    starts, inward = pad @ poses[:, :3, :3].mT + poses[:, None, :3, 3], -poses[:, :3, 0]
    runs = solid.trace(starts.reshape(-1, 3), inward.repeat(len(pad), axis=0), 2 * reach).reshape(
        -1, len(pad)
    )
    first = np.minimum(runs.min(axis=1), reach)
    touching = runs < first[:, None] + 2e-4
    touch = (touching[:, None] @ starts)[:, 0] / np.maximum(touching.sum(axis=1), 1)[:, None]
    touch += first[:, None] * inward
    alignment = -(solid.distance_and_normal(touch)[1] * inward).sum(axis=1)
    cover = np.isfinite(runs).sum(axis=1) / len(pad)
    return tuple(
        each.reshape(2, len(poses) // 2, *each.shape[1:]) for each in (reach - first, alignment, cover, touch)
    )


def _tool_poses(centers: Array, closings: Array, tilts: Array) -> Array:
    down = unit(closings * closings[:, 2:] - Z)
    sideways = np.cross(down, closings)
    poses = np.tile(np.eye(4), (len(tilts), len(centers), 1, 1))
    sin, cos = np.sin(tilts)[:, None, None], np.cos(tilts)[:, None, None]
    poses[..., :3, 0], poses[..., :3, 3] = closings, centers
    poses[..., :3, 1], poses[..., :3, 2] = cos * sideways - sin * down, cos * down + sin * sideways
    return poses.reshape(-1, 4, 4)
