"""The peer for perception: the paper's preprocessing and five cues, vectorised on Open3D and SciPy."""

import numpy as np
import open3d as o3d
from scipy.sparse import coo_array
from scipy.spatial import KDTree

RADII = (0.005, 0.010, 0.020)


def defect_scores(points):
    cloud = o3d.geometry.PointCloud(
        o3d.utility.Vector3dVector(points[np.isfinite(points[:, 2])].astype(float))
    )
    cloud = cloud.voxel_down_sample(0.005)
    _, table = cloud.segment_plane(0.010, 3, 100)
    rest = cloud.select_by_index(table, invert=True)
    labels, rest = np.array(rest.cluster_dbscan(0.008, 1)), np.asarray(rest.points)
    return [part_score(rest[labels == label]) for label in np.flatnonzero(np.bincount(labels) >= 200)]


def part_score(points):
    tree = KDTree(points)
    response = np.max([cues(points, tree, radius).mean(axis=0) for radius in RADII], axis=0)
    return np.average(response, weights=np.exp(3 * response))


def cues(points, tree, radius):
    pairs, own = tree.query_pairs(radius, output_type="ndarray"), np.arange(len(points))
    i, k = np.concatenate([pairs.T, pairs.T[::-1], [own, own]], axis=1)
    count = np.bincount(i)
    average = coo_array((1 / count[i], (i, k))).tocsr()
    mean = average @ points
    moments = (average @ (points[:, :, None] * points[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
    values, vectors = np.linalg.eigh(moments - mean[:, :, None] * mean[:, None])
    normals = vectors[..., 0] * -np.sign((vectors[..., 0] * points).sum(axis=1, keepdims=True))
    signed = np.einsum("ij,ij->i", normals[i], points[k] - mean[i])
    agreement = np.abs(np.einsum("ij,ij->i", normals[i], normals[k]))
    raw = np.array(
        [
            values[:, 0] / (values.sum(axis=1) + 1e-12),
            1 - np.bincount(i, agreement) / count,
            np.bincount(i, np.abs(signed)) / count,
            np.bincount(i, np.maximum(-signed, 0)) / count,
            np.abs(count - np.median(count)),
        ]
    )
    low, high = np.percentile(raw, [5, 95], axis=1, keepdims=True)
    return np.clip((raw - low) / (high - low + 1e-12), 0, 1)
