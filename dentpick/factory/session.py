"""Devices that are ready to move: the same loop runs on them, whatever they are."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dentpick.cell.config import Cell
from dentpick.cell.devices import Camera, Devices
from dentpick.cell.errors import DeviceError
from dentpick.cell.kinematics import kinematics_of
from dentpick.cell.task import Task
from dentpick.factory.drivers import Drivers
from dentpick.real.interlock import Interlock
from dentpick.real.readiness import require_at_rest, require_described

if TYPE_CHECKING:
    from dentpick.evaluation.episode import Episode

Order = tuple[str, Task]
NOT_READY = "the gripper is not initialised: see that it is empty, and run `dentpick doctor --execute`"


@dataclass(frozen=True)
class Session:
    cell: Cell
    devices: Devices
    interlock: Interlock
    truth: "Episode | None"  # unless the hardware is real


def is_real(cell: Cell) -> bool:
    return any(cell.drivers.values())


@contextmanager
def moving(cell: Cell, order: Order | None = None, calibrated: bool = True) -> Iterator[Session]:
    """With the arm at home and the gripper empty. A simulated scene is one that suits the order."""
    if not is_real(cell):
        with _simulated(cell, order) as episode:
            interlock = Interlock(episode.cell)
            yield Session(episode.cell, interlock.around(episode.devices, calibrated), interlock, episode)
        return
    require_described(cell, calibrated)
    with Drivers(cell) as drivers:
        truth = drivers.emulated and drivers.emulated.set_scene(order)
        yield started(drivers, calibrated, truth)


def started(drivers: Drivers, calibrated: bool = True, truth: "Episode | None" = None) -> Session:
    """All that can be checked without moving is checked first."""
    cell, interlock = drivers.cell, Interlock(drivers.cell)
    with interlock.watching():
        first, *others = (drivers.camera(index) for index in range(len(cell.cameras)))
        gripper = drivers.gripper()
        if not gripper.is_ready:
            raise DeviceError(NOT_READY)
        arm = drivers.arm(control=True)
        devices = interlock.around(Devices(first, arm, gripper, tuple(others)), calibrated)
        require_at_rest(devices, cell)
        if calibrated:
            devices.camera.capture()
            interlock.call(arm.verify_joints)
            devices.arm.move_joints(kinematics_of(cell).home)
    return Session(cell, devices, interlock, truth)


@contextmanager
def looking(cell: Cell, order: Order) -> Iterator[Camera]:
    """The first camera alone: nothing else is even connected."""
    if not is_real(cell):
        with _simulated(cell, order) as episode:
            yield episode.camera
        return
    with Drivers(cell) as drivers:
        if drivers.emulated:
            drivers.emulated.set_scene(order)
        yield drivers.camera()


@contextmanager
def _simulated(cell: Cell, order: Order | None) -> Iterator["Episode"]:
    from dentpick.evaluation.episode import Episode, Simulator, scene_with_match  # late: it loads PyBullet

    with closing(Simulator(cell, cell.simulation.scenario)) as simulator:
        seed = cell.simulation.seed
        yield Episode(simulator, seed, scene_with_match(simulator, seed, order) if order else 0, order)
