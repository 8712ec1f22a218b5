"""A target's surface, fused from its masked depth in every view."""

from collections.abc import Sequence

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.extras import needing
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import invert

VOXEL, TRUNCATION, FARTHEST = 0.001, 0.004, 10.0


def fused_mesh(scans: Sequence[Scan], masks: Sequence[Array]) -> tuple[Array, Array]:
    """Vertices, in the frame to which the scans are posed, and triangles. It is open where no view saw."""
    with needing("open3d"):
        import open3d

    integration = open3d.pipelines.integration
    volume = integration.ScalableTSDFVolume(VOXEL, TRUNCATION, integration.TSDFVolumeColorType.NoColor)
    for number, (scan, mask) in enumerate(zip(scans, masks, strict=True), 1):
        if scan.intrinsics is None or scan.T_world_scan is None:
            raise InputError(f"a mesh needs depth images with intrinsics, which view {number} lacks")
        depth = np.nan_to_num(scan.points[:, 2].reshape(mask.shape) * mask).astype(np.float32)
        image = open3d.geometry.RGBDImage.create_from_color_and_depth(
            open3d.geometry.Image(np.zeros((*mask.shape, 3), np.uint8)),
            open3d.geometry.Image(depth),
            1.0,
            FARTHEST,
        )
        volume.integrate(
            image, open3d.camera.PinholeCameraIntrinsic(**vars(scan.intrinsics)), invert(scan.T_world_scan)
        )
    mesh = volume.extract_triangle_mesh()
    return np.array(mesh.vertices), np.array(mesh.triangles)
