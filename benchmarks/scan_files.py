"""A scan written in each format."""

import numpy as np
import open3d
import tifffile
from PIL import Image


def by_open3d(**options):
    def write(path, scan):
        cloud = open3d.t.geometry.PointCloud(scan.points[np.isfinite(scan.points[:, 2])])
        assert open3d.t.io.write_point_cloud(str(path), cloud, **options)

    return write


def as_depth(path, scan):
    Image.fromarray(np.nan_to_num(scan.points[:, 2] / 2e-5).astype(np.uint16).reshape(scan.grid)).save(path)


WRITERS = {
    "binary.pcd": by_open3d(),
    "compressed.pcd": by_open3d(compressed=True),
    "ascii.pcd": by_open3d(write_ascii=True),
    "binary.ply": by_open3d(),
    "ascii.ply": by_open3d(write_ascii=True),
    "points.xyz": by_open3d(),
    "points.csv": lambda path, scan: np.savetxt(path, scan.points, "%.6f", ",", header="x,y,z", comments=""),
    "points.npy": lambda path, scan: np.save(path, scan.points.reshape(*scan.grid, 3)),
    "points.npz": lambda path, scan: np.savez_compressed(path, points=scan.points),
    "points.tiff": lambda path, scan: tifffile.imwrite(
        path, scan.points.reshape(*scan.grid, 3), photometric="rgb"
    ),
    "depth.png": as_depth,
}
