import io
import os
import sys
import time
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dentpick.cell.drivers.cameras import FolderConfig
from dentpick.cell.errors import DeviceError, InputError
from dentpick.real import folder_camera, folder_watch
from dentpick.real.folder_camera import FolderCamera


class Clock:
    """Time passes only while the camera sleeps, and what is due then happens."""

    def __init__(self, events):
        self.now, self.events = 0.0, sorted(events, key=lambda event: event[0])

    def monotonic(self):
        return self.now

    def time(self):
        return time.time() - 60  # so that dates give no old file away, unless a test sets them

    def sleep(self, seconds):
        self.now += seconds
        while self.events and self.events[0][0] <= self.now:
            self.events.pop(0)[1]()


def capture(folder, *events, **settings):
    with pytest.MonkeyPatch.context() as patch:
        clock = Clock(events)
        for module in folder_camera, folder_watch:
            patch.setattr(module, "time", clock)
        with FolderCamera(FolderConfig(path=folder, **{"timeout": 10} | settings)) as camera:
            return camera.capture()


def rows(depth, count=50):
    """A plane, in millimetres."""
    return "".join(f"{i + 0.5} {i % 7}.5 {depth}.0\n" for i in range(count))


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def writes(path, depth, count=50):
    return partial(path.write_text, rows(depth, count))


def seen(scan):
    return round(1000 * float(scan.points[0, 2])), len(scan.points)


def test_only_a_new_file_counts_and_nothing_is_deleted(tmp_path):
    writes(tmp_path / "old.xyz", 400)()
    assert seen(capture(tmp_path, (3, writes(tmp_path / "new.xyz", 500)))) == (500, 50)
    with pytest.raises(DeviceError, match=r"no new scan.*10 s"):
        capture(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.xyz", "old.xyz"]


@pytest.mark.parametrize("count", [30, 50, 80])
def test_a_file_overwritten_in_place_counts(tmp_path, count):
    writes(path := tmp_path / "scan.xyz", 400)()
    os.utime(path, (0, 0))
    assert seen(capture(tmp_path, (1, writes(path, 500, count)))) == (500, count)


@given(st.integers(0, 600), st.floats(0.01, 3), st.sampled_from(["scan.xyz", "scan.tmp", ".scan.xyz"]))
def test_a_file_begun_before_the_request_never_counts(tmp_path_factory, cut, stall, name):
    folder, old = tmp_path_factory.mktemp("scans"), rows(400)
    (draft := folder / name).write_text(old[:cut])
    scan = capture(
        folder,
        (stall, partial(append, draft, old[cut:])),
        (stall + 0.1, partial(draft.rename, folder / "scan.xyz")),
        (6, writes(folder / "scan.xyz", 500, 60)),
    )
    assert seen(scan) == (500, 60)


def test_a_file_whose_header_is_filled_in_last_is_still_the_old_one(tmp_path):
    (path := tmp_path / "scan.xyz").write_text("# 0\n" + rows(400, 20))
    with pytest.raises(DeviceError, match="no new scan"):
        capture(tmp_path, (0.2, partial(path.write_text, "# 50\n" + rows(400))))


def test_touching_an_old_file_makes_no_scan(tmp_path):
    writes(path := tmp_path / "scan.xyz", 400)()
    os.utime(path, (0, 0))
    with pytest.raises(DeviceError, match="no new scan"):
        capture(tmp_path, (2, path.touch))


def test_an_old_file_moved_in_counts_only_within_the_clock_lag(tmp_path):
    (folder := tmp_path / "scans").mkdir()
    writes(path := tmp_path / "scan.xyz", 400)()
    os.utime(path, (time.time() - 300,) * 2)
    arrival = 1, partial(path.rename, folder / "scan.xyz")
    with pytest.raises(DeviceError, match=r"dated before.*clock_lag"):
        capture(folder, arrival)
    (folder / "scan.xyz").rename(path)
    assert seen(capture(folder, arrival, clock_lag=600)) == (400, 50)


def test_a_file_that_appears_within_the_latency_is_old(tmp_path):
    events = (1, writes(tmp_path / "a.xyz", 400)), (3, writes(tmp_path / "b.xyz", 500))
    assert seen(capture(tmp_path, *events, latency=2)) == (500, 50)


def test_a_growing_file_is_read_once_it_is_whole(tmp_path):
    lines = rows(500, 20).splitlines(keepends=True)
    events = [(1 + 0.3 * i, partial(append, tmp_path / "scan.xyz", line)) for i, line in enumerate(lines)]
    assert seen(capture(tmp_path, *events)) == (500, 20)


def test_a_truncated_file_is_read_again_when_its_writer_resumes(tmp_path):
    np.save(whole := io.BytesIO(), np.loadtxt(io.StringIO(rows(500))))
    write, data = (tmp_path / "scan.npy").write_bytes, whole.getvalue()
    assert seen(capture(tmp_path, (1, partial(write, data[:500])), (4, partial(write, data)))) == (500, 50)


@pytest.mark.parametrize("name", [".s.xyz", "~s.xyz", "s.xyz.part", "s.TMP.xyz", "s.log", "other.xyz"])
def test_hidden_temporary_and_other_files_wait_for_their_proper_name(tmp_path, name):
    events = (
        (1, writes(tmp_path / name, 500, 20)),
        (3, writes(tmp_path / name, 500)),
        (5, partial((tmp_path / name).rename, tmp_path / "scan.xyz")),
    )
    assert seen(capture(tmp_path, *events, pattern="*s*")) == (500, 50)


def test_a_depth_image_needs_its_settings(tmp_path):
    save = Image.fromarray(np.full((24, 32), 2000, np.uint16)).save
    lens = {"intrinsics": (40, 40, 15.5, 11.5)}
    with pytest.raises(DeviceError, match=r"a.png: a depth image needs camera.folder.depth_scale"):
        capture(tmp_path, (1, partial(save, tmp_path / "a.png")), **lens)
    scan = capture(tmp_path, (1, partial(save, tmp_path / "b.png")), **lens, depth_scale=0.00025)
    assert (seen(scan), scan.grid) == ((500, 768), (24, 32))


def test_a_missing_or_lost_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"camera.folder.path is not set"):
        capture(None)
    with pytest.raises(InputError, match="no such folder"):
        capture(tmp_path / "absent")
    with pytest.raises(DeviceError, match="there and readable"):
        capture(tmp_path, (1, tmp_path.rmdir))


def test_a_trigger_runs_for_each_scan_without_a_shell(tmp_path):
    writes(path := tmp_path / "a b;$c.xyz", 400)()
    script = (
        "import sys, pathlib; file = pathlib.Path(sys.argv[1]); old = file.read_text();"
        "depth = int(float(old.split()[2])); file.write_text(old.replace(f' {depth}.0', f' {depth + 1}.0'))"
    )
    config = FolderConfig(path=tmp_path, settle=0.05, trigger=[sys.executable, "-c", script, str(path)])
    with FolderCamera(config) as camera:
        assert [seen(camera.capture()) for _ in range(2)] == [(401, 50), (402, 50)]


@pytest.mark.parametrize(
    ("trigger", "timeout", "message"),
    [
        (["./no-such-program"], 60, "does not start"),
        ([sys.executable, "-c", "raise SystemExit('lamp is cold')"], 60, r"status 1 \(lamp is cold\)"),
        (["sleep", "3600"], 0.2, "sleep did not end"),
    ],
)
def test_a_trigger_that_fails_or_hangs_is_reported(tmp_path, trigger, timeout, message):
    config = FolderConfig(path=tmp_path, settle=0.05, trigger=trigger, timeout=timeout)
    with FolderCamera(config) as camera, pytest.raises(DeviceError, match=message):
        camera.capture()
