"""Devices that are ready to move: the same loop runs on them, whatever they are."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from dentpick.cell.config import Cell
from dentpick.cell.devices import Camera, Devices, Guard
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
    verify_joints: Callable[[Guard], None] = lambda guard: None
    hand_over_sphere: Callable[[float], None] = lambda diameter: None  # at a real cell, a person does

    def go_home(self) -> None:
        """From near it, once every joint has been seen to turn the right way."""
        self.interlock.call(self.verify_joints, lambda: self.interlock.has_tripped(self.devices.gripper))
        self.devices.arm.move_joints(kinematics_of(self.cell).home)


def is_real(cell: Cell) -> bool:
    return any(cell.drivers.values())


def as_run(cell: Cell) -> Cell:
    """A simulated one has what its scenario adds, such as a tray."""
    if is_real(cell):
        return cell
    from dentpick.evaluation.scenarios import scenario_named  # late: a real cell needs no simulator

    return scenario_named(cell.simulation.scenario).furnish(cell)


@contextmanager
def moving(cell: Cell, order: Order | None = None, calibrated: bool = True) -> Iterator[Session]:
    """With the gripper empty and, if `calibrated`, the arm at home. A simulated scene suits the order."""
    if not is_real(cell):
        with _simulated(cell, order) as episode:
            interlock = Interlock(episode.cell)
            devices = interlock.around(episode.devices, calibrated)
            yield Session(episode.cell, devices, interlock, hand_over_sphere=episode.world.hand_over_sphere)
        return
    require_described(cell, calibrated)
    with Drivers(cell) as drivers:
        if drivers.emulated:
            drivers.emulated.set_scene(order)
        session = started(drivers, calibrated)
        yield (
            replace(session, hand_over_sphere=drivers.emulated.hand_over_sphere)
            if drivers.emulated
            else session
        )


def started(drivers: Drivers, calibrated: bool = True) -> Session:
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
        session = Session(cell, devices, interlock, arm.verify_joints)
        if calibrated:
            for camera in devices.cameras:
                camera.capture()
            session.go_home()
    return session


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
def _simulated(cell: Cell, order: Order | None) -> Iterator[Episode]:
    from dentpick.evaluation.episode import Episode, Simulator, scene_with_match  # late: it loads PyBullet

    with closing(Simulator(cell, cell.simulation.scenario)) as simulator:
        seed = cell.simulation.seed
        yield Episode(simulator, seed, scene_with_match(simulator, seed, order) if order else 0, order)
