"""A fault at any phase of a pick starts no further move, opens no grip in the air, and leaves a record."""

import os
import signal
import subprocess
import sys

import pytest

import dentpick
from dentpick.cell.errors import DeviceError
from dentpick.factory.runs import carry_out
from dentpick.factory.session import started
from dentpick.policies.jobs.packing import Stowage
from dentpick.real.records.layout import read_events
from dentpick.real.records.replay import replay

TEXT = "put the dented cube in the bin"  # the dent is underneath, so the cube is turned on its way
# Each phase begins with the first command of its kind after the phase before.
PHASES = {
    **{"start-up": "move", "look": "sweep", "open": "open", "approach": "move", "hover": "sweep"},
    **{"descend": "move", "grip": "close", "lift": "move", "show": "sweep", "carry": "move"},
    **{"release": "open", "retreat": "move"},
}
IN_THE_AIR = 0.04  # the cube's centre rests at 0.025


@pytest.fixture
def hardware(quick, emulate, part):
    camera = {"vizum": {"sweep_timeout": 4}}
    return emulate(quick.replace(camera=camera), [part("cube", defect="dent", toward=(0, 0, -1))])


class Saboteur:
    """Strikes as the command that begins a phase arrives, and watches all that follows."""

    def __init__(self, emulated, phase, strike):
        self.emulated, self.strike, self.moves_allowed = emulated, strike, None
        self.awaited = list(PHASES.values())[: list(PHASES).index(phase) + 1]
        self.opened_in_the_air = False
        emulated.rig.on_event.append(self._on_event)

    def _on_event(self, event):
        if event.command in ("open", "initialise") and event.at.held is not None:
            tool = self.emulated.rig.episode.world.kinematics.forward(event.at.joints)
            self.opened_in_the_air |= tool[2, 3] > IN_THE_AIR
        if self.awaited and event.command == self.awaited[0]:
            self.awaited.pop(0)
            if not self.awaited:
                self.held = event.at.held is not None and event.command != "open"
                self.moves_allowed = self.moves() + (event.command == "move")
                self.strike()

    def moves(self):
        return len(self.emulated.arm.controller.started)

    def check(self, folder, keeps_grip=True):
        rig = self.emulated.rig
        self.emulated.arm.wait_until_idle()
        rig.submit(lambda: rig.episode.world.wait(0.5)).result()
        assert self.moves_allowed is not None, "the phase never came"
        assert self.moves() <= self.moves_allowed
        assert not self.opened_in_the_air
        if self.held and keeps_grip:
            assert rig.snapshot.held == 0
        if (folder / "run.json").exists():
            assert replay(folder).difference == ""


def run(hardware, folder):
    return carry_out(started(hardware), (TEXT, dentpick.parse(TEXT)), folder, Stowage())


FAULTS = {
    "link lost": (lambda it: it.arm.cut_link(), "link|silent|answer"),
    "emergency stop": (
        lambda it: (it.arm.press_emergency_stop(), it.arm.release_emergency_stop()),
        "emergency",
    ),
    "pendant": (lambda it: it.arm.pendant_takes_control(), "pendant"),
    "bad CRC": (lambda it: setattr(it.gripper, "bad_crcs", 1), "gripper"),
    "SIGTERM": (lambda it: os.kill(os.getpid(), signal.SIGTERM), "SIGTERM"),
}


def test_with_no_fault_every_phase_comes(hardware, tmp_path):
    saboteur = Saboteur(hardware.emulated, "retreat", lambda: None)
    assert run(hardware, tmp_path).status == "done"
    assert saboteur.moves() > saboteur.moves_allowed
    result = replay(tmp_path)
    assert (result.ending, result.difference, result.decisions) == ("done", "", 3)


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_stops_everything(hardware, tmp_path, fault, phase):
    strike, message = FAULTS[fault]
    saboteur = Saboteur(hardware.emulated, phase, lambda: strike(hardware.emulated))
    with pytest.raises(DeviceError, match=message):
        run(hardware, tmp_path)
    saboteur.check(tmp_path)
    assert phase == "start-up" or "fault" in read_events(tmp_path)[-1]


@pytest.mark.parametrize("phase", ["look", "hover", "show"])
@pytest.mark.parametrize("fault", ["hung", "empty"])
def test_a_failed_sweep_stops_everything(hardware, tmp_path, fault, phase):
    camera = hardware.emulated.cameras[0]
    saboteur = Saboteur(hardware.emulated, phase, lambda: setattr(camera, fault, True))
    with pytest.raises(DeviceError, match=r"camera|sweep"):
        run(hardware, tmp_path)
    camera.hung = False
    saboteur.check(tmp_path)


@pytest.mark.parametrize("phase", ["show", "carry"])
def test_a_dropped_part_stops_everything(hardware, tmp_path, phase):
    rig = hardware.emulated.rig

    def let_it_fall():
        rig.episode.world.set_friction(0, 0.0)
        rig.episode.world.bump(0, -0.1 * rig.episode.world.kinematics.T_world_base[:3, 2])
        rig.episode.world.wait(0.3)

    saboteur = Saboteur(hardware.emulated, phase, lambda: rig.submit(let_it_fall).result())
    outcome = run(hardware, tmp_path)
    assert (outcome.status, outcome.records[0].went) == ("dropped", "lost")
    saboteur.check(tmp_path, keeps_grip=False)


@pytest.mark.parametrize(
    ("number", "phase"), [*((signal.SIGKILL, phase) for phase in PHASES), (signal.SIGINT, "carry")]
)
def test_the_command_is_killed(hardware, as_file, tmp_path, number, phase):
    cell, folder = as_file(hardware.cell, tmp_path / "cell.toml"), tmp_path / "run"
    saboteur = Saboteur(hardware.emulated, phase, lambda: child.send_signal(number))
    command = [sys.executable, "-m", "dentpick", "run", TEXT, "--cell", cell, "--execute", "--out", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        errors = child.stderr.read()
    assert child.returncode == (1 if number == signal.SIGINT else -number), errors
    saboteur.check(folder)
