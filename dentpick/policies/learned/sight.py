"""An RGB-D scan as the networks see it."""

from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from scipy.ndimage import distance_transform_edt
from torch.nn.functional import avg_pool2d, interpolate

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.perception.table import Table

FULL = 480, 640  # every scan is resampled to this
STRIDE = 4
ROWS, COLUMNS = FULL[0] // STRIDE, FULL[1] // STRIDE
PICTURE = 192, 256  # what the image encoder is shown
RAISED = 0.002
COLOR, POSITION, SHARES = slice(0, 3), slice(3, 6), slice(6, 9)


class Sight(NamedTuple):
    picture: Array
    # For each block of pixels: its colour; its position in the table frame; and the shares of it that stand
    # above the table, have no return, and are damaged.
    planes: Array


def require_picture(scan: Scan) -> tuple[int, int]:
    """Its rows and columns."""
    if scan.grid is None or scan.colors is None:
        lack = "pixel grid" if scan.grid is None else "colour"
        raise InputError(f"a learned policy needs an RGB-D picture, and this scan has no {lack}")
    return scan.grid


def sight_of(table: Table, damage: Array | None = None) -> Sight:
    """Of the table's scan. `damage` says of each of its points whether it lies on a defect."""
    scan, grid = table.scan, require_picture(table.scan)
    assert scan.colors is not None
    colors = Image.fromarray(scan.colors.astype(np.uint8, copy=False).reshape(*grid, 3))
    T = torch.from_numpy(table.T_table_scan).float()
    points = (T[:3, :3] @ torch.from_numpy(scan.points).float().T + T[:3, 3:]).reshape(3, *grid)
    points = resampled(points)
    is_there, is_raised = points[2].isfinite(), points[2] > RAISED
    # A block on a part's outline takes the part's position, and not a blend of that with the table's.
    weights = (is_there * 1e-3 + is_raised)[None]
    weight, position = avg_pool2d(weights, STRIDE), avg_pool2d(points.nan_to_num(0, 0, 0) * weights, STRIDE)
    nearest = distance_transform_edt(weight[0] == 0, return_distances=False, return_indices=True)
    marks = torch.zeros(grid) if damage is None else torch.from_numpy(damage.reshape(grid)).float()
    shares = torch.stack([is_raised, ~is_there, resampled(marks[None])[0]])
    planes = [
        np.array(colors.resize((COLUMNS, ROWS), Image.Resampling.BOX)).transpose(2, 0, 1) / 255,
        (position / weight).numpy()[:, nearest[0], nearest[1]],
        avg_pool2d(shares, STRIDE).numpy(),
    ]
    picture = np.array(colors.resize(PICTURE[::-1], Image.Resampling.BILINEAR))
    return Sight(picture, np.concatenate(planes).astype(np.float16))


def resampled(planes: torch.Tensor) -> torch.Tensor:
    return planes if planes.shape[1:] == FULL else interpolate(planes[None], FULL, mode="nearest-exact")[0]


def mask_of(blocks: torch.Tensor, chances: torch.Tensor, grid: tuple[int, int]) -> Array:
    """On a scan's own grid, from the chances that some blocks belong to it."""
    image = chances.new_zeros(ROWS * COLUMNS).index_put_((blocks,), chances).view(1, 1, ROWS, COLUMNS)
    return (interpolate(image, grid, mode="bilinear")[0, 0] > 0.5).cpu().numpy()


def pixels_of(blocks: torch.Tensor) -> torch.Tensor:
    """The column and row of each block's middle, in the full picture."""
    return torch.stack([blocks % COLUMNS, blocks // COLUMNS], -1) * STRIDE + (STRIDE - 1) / 2
