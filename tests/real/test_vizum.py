import ctypes
import logging
import shutil
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentpick.cell.config import DEFAULT_CELL, load_cell
from dentpick.cell.drivers.cameras import VizumConfig
from dentpick.cell.errors import DeviceError, InputError
from dentpick.cell.transforms import apply
from dentpick.emulators.rig import Rig
from dentpick.emulators.vizum import VizumEmulator
from dentpick.real.compiler import compile_library
from dentpick.real.vizum import abi
from dentpick.real.vizum.camera import VizumCamera
from dentpick.real.vizum.points import to_scan
from dentpick.real.vizum.sdk import load_library, load_sdk

SWEEP, RELEASE = "PointCloudSnapShort", "ReleasePointCloudSnapShortResult"


@pytest.fixture(scope="module")
def compiler():
    if not shutil.which("c++"):
        pytest.skip("the stand-in library needs a C++ compiler")


@pytest.fixture(scope="module")
def rig(compiler):
    rig = Rig(
        DEFAULT_CELL.replace(
            camera={"sensor": "ideal"}, extra_cameras=[{"sensor": "vizum", "azimuth_deg": 40}], emulator={}
        )
    )
    yield rig
    rig.close()


@pytest.fixture
def emulator(rig):
    with VizumEmulator(rig) as emulator:
        yield emulator
    rig.on_event.clear()
    assert (emulator.misuses, emulator.unreleased_buffers) == ([], 0)


def camera_of(emulator, **settings):
    return VizumCamera(VizumConfig(**{"sweep_timeout": 120} | emulator.settings() | settings))


def child_of(emulator, script, **settings):
    opening = (
        "from dentpick.cell.drivers.cameras import VizumConfig\n"
        "from dentpick.real.vizum.camera import VizumCamera\n"
        f"with VizumCamera(VizumConfig(**{emulator.settings() | settings})) as camera: "
    )
    return subprocess.Popen([sys.executable, "-c", opening + script], stderr=subprocess.PIPE, text=True)


@pytest.fixture
def truth(rig):
    """The points and colours that the simulated camera last saw."""
    last = {}

    def note(stage, frame, scan):
        seen = np.isfinite(scan.points).all(axis=1)
        last.update(points=scan.points[seen], colors=scan.colors[seen])

    rig.episode.camera.watchers[:] = [note]
    return last


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def records(points, packed):
    return np.array(list(zip(points, packed, strict=True)), abi.COLORED.layout)


@pytest.mark.parametrize(
    ("struct", "size", "offsets"),
    [
        (abi.ConfigParam, 4, [0]),
        (abi.DeviceInfo, 492, [0, 4, 8, 72, 88, 106, 170, 234, 490]),
        (abi.OpenParam, 12, [0, 4, 8]),
    ],
)
def test_structs_have_the_documented_layout(struct, size, offsets):
    assert ctypes.sizeof(struct) == size
    assert [getattr(struct, name).offset for name, _ in struct._fields_] == offsets


def test_points_have_the_documented_layout():
    assert (abi.PLAIN.number, abi.PLAIN.layout.itemsize) == (1, 12)
    assert (abi.COLORED.number, abi.COLORED.layout.itemsize) == (3, 16)
    assert abi.COLORED.layout.fields["nRGB"][1] == 12


@given(
    st.sampled_from(["argb", "abgr", "rgba", "bgra"]),
    st.lists(st.tuples(*[st.integers(1, 255)] * 4), min_size=1, max_size=5),
)
def test_color_bytes_are_read_in_the_stated_order(order, colors):
    colors = [(0, 0, 0, 0), *colors]
    packed = [int.from_bytes(bytes(color["rgba".index(name)] for name in order), "big") for color in colors]
    scan = to_scan(records([(0, 0, 500)] * len(colors), packed), VizumConfig(color_order=order))
    assert scan.colors.tolist() == [list(color[:3]) for color in colors]


def test_a_cloud_with_only_red_has_no_color_and_invalid_points_go():
    points = [(10, 20, 500), (0, 0, 0), (np.nan, 1, 400), (-30, 40, 800)]
    scan = to_scan(records(points, [0x100000, 1, 0x0100, 0x900000]), VizumConfig(axes=("-y", "x")))
    assert scan.colors is None
    np.testing.assert_allclose(scan.points, [(-0.02, 0.01, 0.5), (-0.04, -0.03, 0.8)], atol=1e-7)


def test_a_scan_is_what_the_simulated_camera_saw(truth, emulator, caplog):
    caplog.set_level(logging.INFO, "dentpick")
    with camera_of(emulator) as camera:
        scan = camera.capture()
    np.testing.assert_allclose(scan.points, truth["points"], atol=1e-6)
    np.testing.assert_array_equal(scan.colors, truth["colors"])
    assert (scan.grid, scan.T_world_scan, scan.origin_stated) == (None, None, True)
    assert "14 s" in caplog.text
    assert emulator.calls.count("EnableRGB") == 2  # on, and back off


def test_a_new_scene_reaches_an_open_camera(rig, emulator):
    with camera_of(emulator) as camera:
        before = camera.capture().points
        rig.reset(1)
        assert (np.abs(camera.capture().points - before) > 0.01).mean() > 0.01


def test_a_swept_cloud_finds_the_table_while_another_camera_is_open(rig, emulator):
    with VizumEmulator(rig, 1) as swept, camera_of(emulator), camera_of(swept) as camera:
        points = camera.capture().points
    heights = apply(rig.cell.cameras[1].T_world_camera, points)[:, 2]
    assert 200_000 < len(points) < 300_000
    assert abs(np.median(heights)) < 0.001
    assert SWEEP not in emulator.calls


def test_without_rgb_the_calls_are_those_confirmed_on_hardware(emulator):
    with camera_of(emulator, rgb=False) as camera:
        assert camera.capture().colors is None
        camera.capture()
    assert emulator.calls == [
        *("Init", "ResearchDevice", "GetEyeCBDeviceInfo", "GetEyeCBDeviceInfo", "OpenDevice"),
        *("BeginDetectLaser", SWEEP, RELEASE, SWEEP, RELEASE, "EndDetectLaser", "CloseDevice", "Destroy"),
    ]


def test_a_unit_with_no_rgb_sensor_still_scans(emulator):
    emulator.has_rgb = False
    with camera_of(emulator) as camera:
        assert camera.capture().colors is None


def test_axes_undo_a_mirrored_unit(truth, emulator):
    emulator.sdk_from_camera = 1000 * np.array([[0, -1, 0], [-1, 0, 0], [0, 0, 1]])
    with camera_of(emulator, axes=("-y", "-x")) as camera:
        np.testing.assert_allclose(camera.capture().points, truth["points"], atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"library": None}, InputError, "camera.vizum.library is not set"),
        ({"library": "nowhere.so"}, InputError, "no such file"),
        ({"library": __file__}, InputError, "does not load"),
        ({"address": None, "device_id": None}, InputError, "camera.vizum.address is not set"),
        ({"device_id": "OTHER"}, DeviceError, "no Vizum camera OTHER.*one of EMULATED-0 at 127.0.0.1"),
        ({"address": "another", "device_id": None}, DeviceError, "at another.*one of EMULATED-0"),
    ],
)
def test_wrong_settings_open_nothing(emulator, settings, error, message):
    with pytest.raises(error, match=message), camera_of(emulator, **settings):
        pass
    assert "OpenDevice" not in emulator.calls
    assert emulator.calls.count("Init") == emulator.calls.count("Destroy")


def test_a_camera_is_bound_and_configured_only_when_asked(emulator):
    emulator.bound, emulator.covered = False, True
    with pytest.raises(DeviceError, match="bind = true"), camera_of(emulator):
        pass
    assert not emulator.bound
    with camera_of(emulator, bind=True) as camera, pytest.raises(DeviceError, match="dust cover"):
        camera.capture()
    with camera_of(emulator, configure=True) as camera:
        assert len(camera.capture().points)


def test_a_second_user_is_refused_and_leaves_the_first_working(emulator):
    with camera_of(emulator) as first:
        with pytest.raises(DeviceError, match="busy"), camera_of(emulator):
            pass
        assert len(first.capture().points)


@pytest.mark.parametrize(
    ("fault", "value", "message"),
    [
        ("empty", True, "sweep was empty"),
        ("offline", True, "device offline.*cable"),
        ("error_code", -79943, "swing motor fault.*-79943"),
        ("error_code", -12345, "emulated fault -12345"),
    ],
)
def test_a_failed_sweep_is_explained_and_the_camera_is_released(rig, emulator, fault, value, message):
    rig.on_event.append(lambda _: setattr(emulator, fault, value))
    with pytest.raises(DeviceError, match=message), camera_of(emulator) as camera:
        camera.capture()
    assert emulator.calls[-2:] == ["CloseDevice", "Destroy"]


def test_a_camera_that_is_off_is_not_found(emulator):
    emulator.offline = True
    with pytest.raises(DeviceError, match="nor any other"), camera_of(emulator):
        pass


def test_a_slow_start_times_out_and_is_undone(emulator):
    emulator.startup_delay = 1.0
    with pytest.raises(DeviceError, match="open_timeout"), camera_of(emulator, open_timeout=0.01):
        pass
    wait_for(lambda: "Destroy" in emulator.calls)


def test_a_late_sweep_is_released_and_never_handed_out(emulator):
    emulator.hung = True
    with camera_of(emulator, sweep_timeout=0.1) as camera:
        with pytest.raises(DeviceError, match="timed out"):
            camera.capture()
        wait_for(lambda: SWEEP in emulator.calls)
        emulator.hung = False
        wait_for(lambda: RELEASE in emulator.calls)
        with pytest.raises(DeviceError, match="unusable"):
            camera.capture()
    assert emulator.calls.count(SWEEP) == 1


def test_closing_frees_nothing_under_a_hung_sweep(emulator):
    emulator.hung = True
    with pytest.raises(DeviceError, match="timed out"), camera_of(emulator, sweep_timeout=0.1) as camera:
        camera.capture()
    wait_for(lambda: SWEEP in emulator.calls)
    assert emulator.calls[-1] == SWEEP
    emulator.hung = False
    wait_for(lambda: "Destroy" in emulator.calls)
    with camera_of(emulator) as camera:
        assert len(camera.capture().points)


def test_a_signal_interrupts_a_sweep_whose_result_answers_no_later_request(rig, emulator):
    def interrupt(*_):
        raise InterruptedError

    emulator.hung = True
    previous = signal.signal(signal.SIGUSR1, interrupt)
    rig.on_event.append(lambda _: signal.pthread_kill(threading.get_ident(), signal.SIGUSR1))
    try:
        with camera_of(emulator) as camera:
            with pytest.raises(InterruptedError):
                camera.capture()
            rig.on_event[:] = [lambda _: setattr(emulator, "empty", True)]
            emulator.hung = False
            with pytest.raises(DeviceError, match="empty"):
                camera.capture()
    finally:
        signal.signal(signal.SIGUSR1, previous)


def test_a_child_with_a_hung_sweep_can_exit_or_be_killed_and_frees_the_camera(emulator):
    emulator.hung = True
    with child_of(emulator, "camera.capture()", sweep_timeout=600) as child:
        try:
            wait_for(lambda: SWEEP in emulator.calls)
        finally:
            child.kill()
    with child_of(emulator, "camera.capture()", sweep_timeout=0.2) as child:
        assert "sweep timed out" in child.communicate(timeout=120)[1]
    emulator.hung = False
    with camera_of(emulator) as camera:
        assert len(camera.capture().points)


def test_the_stand_in_enforces_the_calling_order(rig):
    with VizumEmulator(rig) as emulator:
        sdk = load_sdk(VizumConfig(**emulator.settings()).library, ())
        assert sdk.call("ResearchDevice", 0x10) != 0
        with sdk.started():
            info, count, points = abi.DeviceInfo(), ctypes.c_uint(), ctypes.c_void_p()
            sdk.require("ResearchDevice", 0x10)
            sdk.require("GetEyeCBDeviceInfo", info, ctypes.c_int(1))
            handle = sdk.call("OpenDevice", info, abi.OpenParam(), None)
            sweep = (SWEEP, handle, 1, 0, False, False, ctypes.c_void_p(), count, points)
            assert not sdk.ask("IsEnableRGB", handle)
            assert sdk.call(*sweep) != 0
            sdk.require("BeginDetectLaser", handle)
            sdk.require(*sweep)
            depths = np.frombuffer(ctypes.string_at(points, 12 * count.value), np.float32)[2::3]
            assert 300 < depths.min() < depths.max() < 1600
            sdk.call("CloseDevice", handle)
    assert (len(emulator.misuses), emulator.unreleased_buffers) == (2, 1)


def test_companions_load_in_whatever_order_they_need(compiler, tmp_path):
    for name, code in {
        "main": "int vz_middle(); int vz_main() { return vz_middle() + 1; }",
        "middle": "int vz_base(); int vz_middle() { return vz_base() + 1; }",
        "base": "int vz_base() { return 40; }",
    }.items():
        (tmp_path / "source.cpp").write_text(f'extern "C" {{ {code} }}')
        compile_library(tmp_path / "source.cpp", tmp_path / f"{name}.so")
    with pytest.raises(InputError, match=r"vz_base.*companions"):
        load_library(tmp_path / "main.so", ["middle.so"])
    assert load_library(tmp_path / "main.so", ["middle.so", "absent.so", "base.so"]).vz_main() == 42
    with pytest.raises(InputError, match="has no VzNL_Init"):
        load_sdk(tmp_path / "main.so", ())


def test_the_cell_file_gives_paths_from_its_own_folder(tmp_path):
    (file := tmp_path / "cell.toml").write_text('[camera.vizum]\nlibrary = "sdk/libVzNLDetect.so"')
    assert load_cell(file).replace().camera.vizum.library == tmp_path / "sdk/libVzNLDetect.so"
    file.write_text('[camera.vizum]\naxes = ["x", "-x"]')
    with pytest.raises(InputError, match="x once and y once"):
        load_cell(file)
