"""A target's surface, fused from its masked depth in every view."""

from collections.abc import Sequence

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.extras import needing
from dentpick.cell.scan import Intrinsics, Scan
from dentpick.cell.transforms import invert
from dentpick.policies.learned.sight import require_picture

VOXEL, FARTHEST = 0.001, 10.0
TRUNCATION = 4.0  # in voxels


def fused_mesh(scans: Sequence[Scan], masks: Sequence[Array]) -> tuple[Array, Array]:
    """Vertices, in the frame to which the scans are posed, and triangles. It is open where no view saw."""
    with needing("open3d"):
        import open3d

    volume = open3d.t.geometry.VoxelBlockGrid(
        ("tsdf", "weight"), (open3d.core.float32,) * 2, (1, 1), VOXEL, 16, 1000
    )
    for scan, mask in zip(scans, masks, strict=True):
        assert scan.T_world_scan is not None
        depth = np.nan_to_num(scan.points[:, 2].reshape(mask.shape) * mask).astype(np.float32)
        if not depth[::4, ::4].any():  # Open3D looks at these for the blocks to fill, and fails with none
            continue
        matrix = open3d.camera.PinholeCameraIntrinsic(**vars(_lens_of(scan))).intrinsic_matrix
        camera = map(open3d.core.Tensor, (matrix, invert(scan.T_world_scan)))
        view = open3d.t.geometry.Image(depth), *camera, 1.0, FARTHEST, TRUNCATION
        volume.integrate(volume.compute_unique_block_coordinates(*view), *view)
    mesh = volume.extract_triangle_mesh(weight_threshold=0.5)
    return mesh.vertex.positions.numpy().copy(), mesh.triangle.indices.numpy().copy()


def _lens_of(scan: Scan) -> Intrinsics:
    """Fitted to its points, since a cloud's file keeps none."""
    (height, width), seen = require_picture(scan), np.flatnonzero(scan.points[:, 2] != 0)[::97]
    seen = seen[np.isfinite(scan.points[seen, 2])]
    slopes, pixels = (
        (scan.points[seen, :2] / scan.points[seen, 2:]).T.astype(float),
        divmod(seen, width)[::-1],
    )
    (fx, cx), (fy, cy) = (np.polyfit(*pair, 1).tolist() for pair in zip(slopes, pixels, strict=True))
    lens = Intrinsics(width, height, fx, fy, cx, cy)
    if min(fx, fy) <= 0 or np.median(np.abs(lens.project(scan.points[seen]) - np.transpose(pixels))) > 0.5:
        raise InputError(
            "a mesh needs each view in its own camera's frame, with z ahead and no lens distortion"
        )
    return lens
