"""The peer for a whole `inspect`: it reads a scan, removes the table and counts the clusters."""

import sys

import open3d

cloud = open3d.io.read_point_cloud(sys.argv[1], remove_nan_points=True).voxel_down_sample(0.005)
rest = cloud.select_by_index(cloud.segment_plane(0.010, 3, 100)[1], invert=True)
print(max(rest.cluster_dbscan(0.008, 1)) + 1)
