import json
import tracemalloc

import numpy as np
import pytest
import tifffile
import trimesh
from PIL import Image
from pypcd4 import Encoding, PointCloud

from dentpick import InputError, read_scan
from dentpick.perception.files.cloud import MOST_POINTS

GRID = (20, 30)
POINTS = np.random.default_rng(0).uniform((-0.2, -0.2, 0.7), (0.2, 0.2, 0.9), (600, 3)).astype(np.float32)


def pcd(encoding):
    return lambda path, points: PointCloud.from_xyz_points(points).save(path, encoding)


def ply(encoding):
    return lambda path, points: trimesh.PointCloud(points).export(path, encoding=encoding)


def tiff(**options):
    return lambda path, points: tifffile.imwrite(
        path, points.reshape(-1, 30, 3), photometric="rgb", **options
    )


WRITERS = {
    "ascii.pcd": pcd(Encoding.ASCII),
    "BINARY.PCD": pcd(Encoding.BINARY),
    "compressed.pcd": pcd(Encoding.BINARY_COMPRESSED),
    "ascii.ply": ply("ascii"),
    "binary.ply": ply("binary"),
    "scan.xyz": lambda path, points: np.savetxt(path, points, "%.7f"),
    "rows.npy": np.save,
    "columns.npy": lambda path, points: np.save(path, points.T.astype(">f8")),
    "image.npy": lambda path, points: np.save(path, points.reshape(-1, 30, 3)),
    "named.npz": lambda path, points: np.savez_compressed(path, normals=-points, points=points),
    "axes.npz": lambda path, points: np.savez(path, **dict(zip("xyz", points.T, strict=True))),
    "image.tiff": tiff(),
    "image_lzw.tif": tiff(compression="lzw", predictor=True),
}


def saved(folder, name, points=POINTS):
    WRITERS[name](folder / name, points)
    return folder / name


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(("scale", "missing"), [(1, np.nan), (1000, 0)])
def test_every_format_gives_one_cloud_with_missing_points_in_place(tmp_path, name, scale, missing):
    points, expected = POINTS * scale, POINTS.copy()
    points[3], expected[3] = missing, np.nan
    scan = read_scan(saved(tmp_path, name, points))
    np.testing.assert_allclose(scan.points, expected, atol=1e-6)
    assert scan.grid == (GRID if name.startswith("image") else None)


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "scan.xyz"])
@pytest.mark.parametrize(("kept", "cause"), [(0.9, "truncated"), (0.01, "truncated"), (0, "empty")])
def test_a_cut_file_is_refused(tmp_path, name, kept, cause):
    path = saved(tmp_path, name)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_scan(path)


@pytest.mark.parametrize("name", WRITERS)
def test_what_is_no_cloud_is_refused(tmp_path, name):
    (tmp_path / name).write_text("<html>Not found</html>\n")
    with pytest.raises(InputError, match=f"{name}: .*not a"):
        read_scan(tmp_path / name)


@pytest.mark.parametrize("name", ["ascii.pcd", "BINARY.PCD", "compressed.pcd", "ascii.ply", "binary.ply"])
def test_a_header_that_claims_too_much_is_refused(tmp_path, name):
    path = saved(tmp_path, name)
    path.write_bytes(path.read_bytes().replace(b" 600\n", b" 20000000000\n"))
    with pytest.raises(InputError, match="promises 20,000,000,000 points"):
        read_scan(path)


def test_a_scan_past_the_limit_is_refused(tmp_path):
    np.lib.format.open_memmap(tmp_path / "sparse.npy", "w+", np.float32, (MOST_POINTS + 1, 3))
    with pytest.raises(InputError, match="limit of 30,000,000"):
        read_scan(tmp_path / "sparse.npy")


@pytest.mark.parametrize("name", ["BINARY.PCD", "compressed.pcd", "binary.ply", "rows.npy", "image.tiff"])
def test_reading_holds_only_a_few_copies(tmp_path, name):
    points = np.tile(POINTS, (500, 1)) + np.linspace(0, 0.1, 300_000, dtype=np.float32)[:, None]
    path = saved(tmp_path, name, points)
    read_scan(path)  # imports
    tracemalloc.start()
    read_scan(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * points.nbytes


def test_a_doubtful_unit_must_be_given(tmp_path):
    path = saved(tmp_path, "rows.npy", POINTS * 100)
    with pytest.raises(InputError, match=r"ambiguous.*--units"):
        read_scan(path)
    np.testing.assert_allclose(read_scan(path, units="cm").points, POINTS, atol=1e-6)


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("shift", [(0, 0, -0.8), (0.6, 0.1, -1), (-12, 30, 0)])
def test_the_unit_is_found_in_any_frame_and_moved_zeros_stay_missing(tmp_path, scale, shift):
    points, expected = POINTS.astype(float), POINTS + shift
    points[:40], expected[:40] = 0, np.nan
    scan = read_scan(saved(tmp_path, "rows.npy", (points + shift) * scale))
    np.testing.assert_allclose(scan.points, expected, atol=1e-6)


def test_packed_colour_grid_and_viewpoint_come_from_a_pcd(tmp_path):
    header = "FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F U\nWIDTH 2\nHEIGHT 2\nVIEWPOINT 0 -400 800 1 0 0 0\n"
    body = "POINTS 4\nDATA ascii\n1 2 3 16711680\n200 2 3 65280\n1 200 3 255\n200 200 3 0\n"
    (tmp_path / "scan.pcd").write_text(header + body)
    scan = read_scan(tmp_path / "scan.pcd")
    assert scan.colors.tolist() == [[255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]]
    assert (scan.grid, scan.origin.tolist()) == ((2, 2), [0, -0.4, 0.8])


@pytest.fixture
def depth_png(tmp_path):
    steps = np.arange(8000, 8600, dtype=np.uint16).reshape(GRID)
    steps[0, 0] = 0
    Image.fromarray(steps).save(tmp_path / "depth.png")
    return tmp_path / "depth.png"


@pytest.mark.parametrize("depth_scale", [0.0001, 10000])
@pytest.mark.parametrize(
    "lens",
    [
        "40,50,14,10",
        "40 0 14\n0 50 10\n0 0 1\n",
        json.dumps({"intrinsic_matrix": [40, 0, 0, 0, 50, 0, 14, 10, 1]}),
        json.dumps({"fx": 40, "fy": 50, "ppx": 14, "ppy": 10}),
    ],
)
def test_a_depth_image_is_projected_through_its_lens(depth_png, lens, depth_scale):
    (file := depth_png.with_name("lens.txt")).write_text(lens)
    for intrinsics in lens, file:
        points = read_scan(depth_png, intrinsics=intrinsics, depth_scale=depth_scale).points
        assert np.isnan(points[0]).all()
        assert points[-1] == pytest.approx(0.8599 * np.array([15 / 40, 9 / 50, 1]))


@pytest.mark.parametrize(
    ("intrinsics", "depth_scale", "cause"),
    [
        (None, 0.001, "needs --intrinsics"),
        ("40,50,14,10", None, "needs --depth-scale"),
        ("40,50,14,10", 1, "puts the scene"),
        ("600,600,320,240", 0.001, "do not suit a 30×20 image"),
        ("absent.json", 0.001, "existing file"),
    ],
)
def test_a_depth_image_needs_fitting_options(depth_png, intrinsics, depth_scale, cause):
    with pytest.raises(InputError, match=cause):
        read_scan(depth_png, intrinsics=intrinsics, depth_scale=depth_scale)


def test_outside_formats_match_open3d(outside_data):
    o3d = pytest.importorskip("open3d")
    paths = [path for path in outside_data.glob("formats/*/*") if not path.name.startswith("LICENSE")]
    assert paths
    for path in paths:
        theirs = np.array(o3d.io.read_point_cloud(str(path)).points)
        theirs[~theirs.any(axis=1)] = np.nan
        assert len(read_scan(path).points) == len(theirs)
        np.testing.assert_allclose(read_scan(path, units="m").points, theirs, 0, 1e-5, err_msg=path.name)


def test_an_outside_depth_image_opens(outside_data):
    folder = outside_data / "rgbd"
    lens = folder / "test-camera-intrinsics.txt"
    scan = read_scan(folder / "test-image.depth.png", intrinsics=lens, depth_scale=0.0001)
    steps = np.asarray(Image.open(folder / "test-image.depth.png")).ravel()
    np.testing.assert_allclose(np.nan_to_num(scan.points[:, 2]), steps / 10000, atol=1e-6)
