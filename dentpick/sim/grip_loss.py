"""What a defect under a pad costs. Collision shapes have no dents, so this comes from ground truth."""

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.arrays import Array
from dentpick.cell.hardware import GripperConfig
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply
from dentpick.objects.defects import Defect

SAMPLE = 0.0005
PAD_GIVE = 0.0003  # surface this close to the first point of contact is in the patch too


def lost_share(solid: Solid, defect: Defect, gripper: GripperConfig, T_world_tool: Array, side: int) -> float:
    """The share of one pad's contact patch that lies on the defect."""
    across, along = (
        np.arange(SAMPLE - size, size, 2 * SAMPLE) / 2 for size in (gripper.pad_width, gripper.pad_length)
    )
    grid = np.stack(np.meshgrid([side * gripper.stroke / 2], across, along), axis=-1).reshape(-1, 3)
    starts, inward = apply(T_world_tool, grid), np.tile(-side * T_world_tool[:3, 0], (len(grid), 1))
    runs = solid.trace(starts, inward, gripper.stroke)
    if np.isinf(runs.min()):
        return 0.0
    touching = runs <= runs.min() + PAD_GIVE
    patch = starts[touching] + runs[touching, None] * inward[touching]
    gaps, _ = KDTree(apply(solid.pose, defect.footprint(SAMPLE / 2))).query(
        patch, distance_upper_bound=SAMPLE / 2
    )
    return float(np.isfinite(gaps).mean())
