"""The gripper drivers against their emulator, and both against published frames."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentpick.cell.config import DEFAULT_CELL
from dentpick.cell.devices import Devices
from dentpick.cell.errors import DeviceError, InputError
from dentpick.emulators.grippers import GripperEmulator
from dentpick.emulators.grippers.modbus import with_crc
from dentpick.emulators.rig import Rig
from dentpick.policies.loop import pick
from dentpick.real.grippers.connect import gripper_for
from dentpick.sim.robot import FINGERS

framer = pytest.importorskip("pymodbus.framer", reason="needs the `real` extra")

both = pytest.mark.parametrize("make", ["dh", "robotiq"])
CUBE = 0.05
COUNT = 0.085 / 255  # the coarser gripper's


def config_of(make, **table):
    return DEFAULT_CELL.replace(gripper={"force": 20, "force_alarm": 30, make: table}).gripper


@pytest.fixture(scope="module")
def rigs():
    with ExitStack() as stack:
        cells = {
            make: DEFAULT_CELL.replace(gripper=config_of(make).model_dump(), emulator={"speed_up": 100})
            for make in ("dh", "robotiq")
        }
        yield {make: stack.enter_context(closing(Rig(cell))) for make, cell in cells.items()}


@pytest.fixture
def station(rigs, make, part):
    """An emulated gripper, and a way to connect to it."""
    rig = rigs[make]
    rig.reset()
    rig.events.clear()

    def offer_cube():
        """Weightless, between the pads."""
        world = rig.episode.world
        watchers, cube = world.watchers, part("cube", yaw=0)
        world.reset([replace(cube, solid=cube.solid.at(world.tool_pose()))])
        type(rig.episode.devices.arm)(world)  # the new robot's motors must hold it up
        world.watchers = watchers
        world.bullet.setGravity(0, 0, 0)

    with GripperEmulator(rig) as emulator:
        yield SimpleNamespace(
            rig=rig,
            emulator=emulator,
            driver=lambda **table: gripper_for(config_of(make, **emulator.settings() | table)),
            offer_cube=lambda: rig.submit(offer_cube).result(),
            commands=lambda: [event.command for event in rig.events],
            writes=lambda: [frame for frame in list(emulator.requests) if frame[1] != 0x03],
        )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def exchange(station, request):
    """One frame each way, with no Modbus library."""
    line = os.open(station.emulator.settings()["port"], os.O_RDWR | os.O_NOCTTY)
    try:
        os.write(line, request)
        assert select.select([line], [], [], 30)[0]
        return os.read(line, 256)
    finally:
        os.close(line)


@given(st.binary(min_size=1, max_size=40))
def test_two_independent_crcs_agree(body):
    assert with_crc(body)[-2:] == framer.FramerRTU.compute_CRC(body).to_bytes(2)


@pytest.mark.parametrize("make", ["robotiq"])
def test_robotiq_frames_are_those_in_its_manual(station):
    opening = bytes.fromhex("09 10 03E8 0003 06 0900 0000 FFFF 7219")
    station.emulator.fingers.open_count = 13  # as in the manual's example
    assert exchange(station, opening) == bytes.fromhex("09 10 03E8 0003 0130")
    opened = bytes.fromhex("09 03 06 F900 0000 0D00 564C")
    wait_until(lambda: exchange(station, with_crc(bytes.fromhex("09 03 07D0 0003"))) == opened)
    station.emulator.fingers.open_count = 0
    config = config_of("robotiq", **station.emulator.settings(), speed_percent=100)
    with gripper_for(config.model_copy(update={"force": 235})) as gripper:
        gripper.open(0.085)
    assert station.writes() == [opening, opening]


@pytest.mark.parametrize("make", ["dh"])
def test_dh_frames_follow_its_register_map(station):
    with station.driver(force_range=(10, 50), speed_percent=30) as gripper:
        gripper.open(0.085 / 2)
    # 20 N is a quarter of the way up the range, and so of the way from 20 to 100 %
    bodies = "01 06 0101 0028", "01 06 0104 001E", "01 06 0103 01F4"
    assert [frame[:-2] for frame in station.writes()] == list(map(bytes.fromhex, bodies))
    assert station.writes()[-1] == bytes.fromhex("01 06 0103 01F4 7821")  # as in DH's manual
    assert exchange(station, bytes.fromhex("01 03 0101 0001 D436"))[:-2].hex() == "0103020028"
    assert exchange(station, with_crc(bytes.fromhex("01 03 0999 0001")))[:-2].hex() == "018302"


@both
def test_opens_to_the_width_and_closes_on_nothing(station):
    with station.driver() as gripper:
        for asked, width in (0.06, 0.06), (0.013, 0.013), (0.013, 0.013), (1.0, 0.085):
            gripper.open(asked)
            assert station.rig.snapshot.gripper.width == pytest.approx(width, abs=COUNT)
            assert gripper.state().width == pytest.approx(width, abs=COUNT)
        gripper.close(20)
        assert (gripper.state().width, gripper.state().contact) == (pytest.approx(0, abs=COUNT), False)
        station.rig.reset()
        assert gripper.state().width == pytest.approx(0.085)
    assert station.commands() == ["open"] * 4 + ["close"]


@both
def test_grips_with_the_force_asked_despite_a_lagging_status(station):
    station.offer_cube()
    station.emulator.fingers.status_lag = 0.15
    with station.driver(status_lag=0.3) as gripper:
        for force in 20, 30:  # the second changes no status at all
            gripper.close(force)
            state = gripper.state()
            assert (state.contact, state.force, state.force_source) == (True, force, "commanded")
            assert state.width == pytest.approx(CUBE, abs=2 * COUNT)
            station.rig.submit(lambda: station.rig.episode.world.wait(0.5)).result()  # the force builds up
            assert station.rig.snapshot.gripper.force == pytest.approx(force, abs=1)
        gripper.open(0.07)
        assert gripper.state() == replace(
            state, width=pytest.approx(0.07, abs=COUNT), contact=False, force=None
        )


@both
def test_a_dropped_part_shows_before_the_fingers_have_closed(station):
    station.offer_cube()
    world = station.rig.episode.world
    with station.driver() as gripper:
        gripper.close(20)
        station.rig.submit(lambda: (world.bump(0, np.array([0.3, 0, 0])), world.wait(0.04))).result()
        state = gripper.state()
        assert not state.contact
        assert CUBE - 0.01 < state.width < CUBE - 0.0015
        gripper.open(0.06)


@both
def test_connecting_and_leaving_keep_the_grip(station):
    station.offer_cube()
    gripper = station.driver()
    with gripper:
        gripper.close(20)
    written = station.writes()
    with gripper:
        assert gripper.is_ready
        assert (gripper.state().contact, gripper.state().force) == (True, None)
        with pytest.raises(DeviceError, match="reports an object"):
            gripper.initialise()
    with pytest.raises(DeviceError, match="closed"):
        gripper.open(0.08)
    assert station.writes() == written
    assert station.rig.snapshot.held == 0


@both
def test_only_an_explicit_call_initialises(station):
    station.offer_cube()
    with station.driver() as gripper:
        gripper.close(20)
        written = station.writes()
        station.emulator.lose_power()
        assert not gripper.is_ready
        for command in lambda: gripper.open(0.08), lambda: gripper.close(20):
            with pytest.raises(DeviceError, match="dentpick doctor --execute"):
                command()
        assert (station.writes(), station.rig.snapshot.held) == (written, 0)
        gripper.initialise()
        assert gripper.is_ready
        assert station.rig.snapshot.held is None  # which is why the operator must confirm
        gripper.open(0.07)
    assert station.commands() == ["close", "initialise", "open"]
    assert all(frame[7] & 0x11 == 0x01 for frame in station.writes() if frame[0] == 9)


@both
@pytest.mark.parametrize(
    ("fault", "message"),
    [("crc", "bad CRC"), ("silence", "did not answer"), ("code", "exception 14|fault 14, overcurrent")],
)
def test_a_fault_during_a_command_is_final_and_repeats_nothing(station, fault, message):
    emulator = station.emulator
    inject = {
        "crc": lambda event: setattr(emulator, "bad_crcs", 1),
        "silence": lambda event: setattr(emulator, "silent", True),
        "code": lambda event: emulator.fail(14),
    }[fault]
    with station.driver(timeout=1) as gripper:
        station.rig.on_event.append(inject)
        try:
            with pytest.raises(DeviceError, match=message):
                gripper.close(20)
        finally:
            station.rig.on_event.clear()
        emulator.silent = False
        emulator.fail(0)
        written = station.writes()
        for command in lambda: gripper.open(0.08), lambda: gripper.close(20), gripper.initialise:
            with pytest.raises(DeviceError, match=message):
                command()
    assert station.writes() == written
    assert len(set(written)) == len(written)
    with station.driver() as gripper:
        assert gripper.is_ready


@pytest.mark.parametrize("make", ["robotiq"])
def test_robotiq_is_kept_alive_and_a_fault_met_meanwhile_is_kept(station):
    read = with_crc(bytes.fromhex("09 03 07D0 0003"))
    assert exchange(station, read)[5] == 9  # nobody has spoken to it yet
    with station.driver() as gripper:
        wait_until(lambda: len(station.emulator.requests) > 3)
        station.emulator.bad_crcs = 1
        wait_until(lambda: not station.emulator.bad_crcs)
        with pytest.raises(DeviceError, match="bad CRC"):
            gripper.state()
    assert set(station.emulator.requests) == {read}


@pytest.mark.parametrize("make", ["robotiq"])
def test_fault_9_counts_only_if_traffic_does_not_clear_it(station):
    station.emulator.fail(9)
    with station.driver() as gripper, pytest.raises(DeviceError, match="fault 9"):
        wait_until(lambda: gripper.state().contact)


@pytest.mark.parametrize("make", ["dh"])
def test_which_end_is_open_is_a_setting(station):
    station.emulator.fingers.open_count, station.emulator.fingers.closed_count = 100, 900
    with station.driver(open_count=100, closed_count=900) as gripper:
        gripper.open(0.085 / 4)
        assert gripper.count == pytest.approx(700, abs=2)
    assert station.rig.snapshot.gripper.width == pytest.approx(0.085 / 4, abs=COUNT)


@pytest.mark.parametrize("make", ["robotiq"])
def test_a_wrong_end_count_is_reported_with_the_right_one(station):
    station.emulator.fingers.closed_count = 228
    station.rig.submit(lambda: station.rig.episode.gripper.close(20)).result()
    with (
        station.driver(move_timeout=0.3) as gripper,
        pytest.raises(DeviceError, match=r"at 228.*closed_count"),
    ):
        gripper.close(20)


@both
def test_fingers_that_cannot_open_are_a_fault(station):
    world = station.rig.episode.world

    def jam():
        for finger in FINGERS:
            world.bullet.changeDynamics(
                world.robot, finger, jointLowerLimit=0, jointUpperLimit=0.02, jointLimitForce=1000
            )

    with station.driver() as gripper:
        gripper.open(0.03)
        station.rig.submit(jam).result()
        with pytest.raises(DeviceError, match="while opening to 80"):
            gripper.open(0.08)


@both
def test_forces_out_of_range_are_refused_unsent(station):
    with station.driver(force_range=(20, 50)) as gripper:
        for force in 12, 51, float("nan"):
            with pytest.raises(InputError, match="20 to 50 N"):
                gripper.close(force)
    for force_range, setting in ((45, 160), "force"), ((15, 25), "force_alarm"):
        with (
            pytest.raises(InputError, match=rf"gripper\.{setting} of"),
            station.driver(force_range=force_range),
        ):
            pass
    assert not station.writes()


@both
def test_missing_and_bad_settings_are_named(make, tmp_path):
    port = str(tmp_path / "tty")
    for table, error, message in [
        ({"force_range": (20, 50)}, InputError, rf"gripper\.{make}\.port"),
        ({"port": port}, InputError, rf"gripper\.{make}\.force_range"),
        ({"port": port, "force_range": (20, 50)}, DeviceError, "No such file"),
        ({"force_range": (50, 20)}, InputError, "weakest"),
        ({"open_count": 7, "closed_count": 7}, InputError, "must differ"),
    ]:
        with pytest.raises(error, match=message), gripper_for(config_of(make, **table)):
            pass


def test_a_missing_library_gives_the_install_command(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pymodbus.client", None)
    config = config_of("dh", port=str(tmp_path / "tty"), force_range=(20, 50))
    with pytest.raises(InputError, match=r"pip install .*\[real\]"), gripper_for(config):
        pass


@pytest.mark.parametrize("make", ["dh"])
def test_a_signal_interrupts_the_wait_for_a_reply(station):
    def interrupt():
        wait_until(lambda: len(station.emulator.requests) > heard)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with station.driver(timeout=60) as gripper:
        station.emulator.silent, heard = True, len(station.emulator.requests)
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            gripper.state()
        with pytest.raises(DeviceError, match="interrupted"):
            gripper.open(0.08)
    signal.signal(signal.SIGUSR1, previous)


@pytest.mark.parametrize("make", ["robotiq"])
def test_the_port_is_exclusive_until_its_owner_is_killed(station):
    script = (
        "import sys; from dentpick.cell.hardware import GripperConfig;"
        "from dentpick.real.grippers.connect import gripper_for;"
        "gripper_for(GripperConfig.model_validate_json(sys.argv[1])).__enter__().open(0.04);"
        "print(flush=True); input()"
    )
    config = config_of("robotiq", **station.emulator.settings()).model_dump_json()
    with subprocess.Popen([sys.executable, "-c", script, config], stdin=-1, stdout=-1) as child:
        assert child.stdout.readline() == b"\n"
        with pytest.raises(DeviceError, match="in use"), station.driver():
            pass
        child.kill()
    with station.driver() as gripper:
        assert gripper.state().width == pytest.approx(0.04, abs=COUNT)


@both
def test_a_whole_pick(station):
    rig = station.rig
    rig.reset(0)
    episode = rig.episode

    def on_physics_thread(device, *methods):
        def relay(name):
            return lambda *args, **named: rig.submit(lambda: getattr(device, name)(*args, **named)).result()

        return SimpleNamespace(**{name: relay(name) for name in methods})

    arm = on_physics_thread(episode.devices.arm, "move_joints", "move_linear", "state")
    with station.driver() as gripper:
        devices = Devices(on_physics_thread(episode.camera, "capture"), arm, gripper)
        outcome = pick(devices, rig.cell, episode.instruction.task)
    assert [tried.result for tried in outcome.tries] == ["done"]
    assert episode.succeeded()
