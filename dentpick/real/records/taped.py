"""Devices whose every call goes through a tape, which either records it or answers from a record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.devices import ArmState, Devices, GripperState, Guard
from dentpick.cell.scan import Scan
from dentpick.cell.task import Task
from dentpick.policies.advice import Adviser
from dentpick.policies.attempt import Observer, Phase
from dentpick.policies.jobs.job import JobOutcome, run_job
from dentpick.policies.jobs.packing import Stowage
from dentpick.policies.jobs.records import PartRecord
from dentpick.policies.routes import Route


class Tape(Protocol):
    def exchange(self, call: str, arguments: dict[str, Any], perform: Callable[[Devices], Any]) -> Any:
        """One command to a device, and its answer."""

    def decide(self, decision: str, content: dict[str, Any]) -> None: ...


def taped(tape: Tape, cell: Cell) -> Devices:
    first, *others = (_Camera(tape, index) for index in range(len(cell.cameras)))
    return Devices(first, _Arm(tape), _Gripper(tape), tuple(others))


def run_taped_job(
    tape: Tape,
    cell: Cell,
    task: Task,
    stowage: Stowage,
    on_record: Callable[[PartRecord], None],
    observer: Observer | None = None,
    adviser: Adviser | None = None,
) -> JobOutcome:
    def observe(phase: Phase, route: Route) -> None:
        if phase == "planned":
            part = {
                "kind": route.part.kind,
                "verdict": route.part.verdict,
                "center": route.part.center.tolist(),
            }
            tape.decide(
                "grasp", {"part": part, "grasp": route.grasp.to_dict(), "sets_aside": bool(route.place)}
            )
        if observer:
            observer(phase, route)

    def record(part: PartRecord) -> None:
        on_record(part)
        tape.decide("part", part.to_dict())

    outcome = run_job(taped(tape, cell), cell, task, record, observe, stowage, adviser)
    tape.decide("end", {"status": outcome.status, "message": outcome.message})
    return outcome


@dataclass(frozen=True)
class _Camera:
    tape: Tape
    index: int

    def capture(self) -> Scan:
        scan: Scan = self.tape.exchange(
            "capture", {"camera": self.index}, lambda it: it.cameras[self.index].capture()
        )
        return scan


@dataclass(frozen=True)
class _Arm:
    tape: Tape

    def move_joints(self, joints: Array, speed: float = 1.0, guard: Guard | None = None) -> bool:
        arguments = {"joints": joints.tolist(), "speed": speed}
        return bool(
            self.tape.exchange("move_joints", arguments, lambda it: it.arm.move_joints(joints, speed, guard))
        )

    def move_linear(self, T_world_tool: Array, speed: float = 1.0, guard: Guard | None = None) -> bool:
        arguments = {"pose": T_world_tool.tolist(), "speed": speed}
        return bool(
            self.tape.exchange(
                "move_linear", arguments, lambda it: it.arm.move_linear(T_world_tool, speed, guard)
            )
        )

    def stop(self) -> None:
        self.tape.exchange("stop", {}, lambda it: it.arm.stop())

    def state(self) -> ArmState:
        state: ArmState = self.tape.exchange("arm_state", {}, lambda it: it.arm.state())
        return state


@dataclass(frozen=True)
class _Gripper:
    tape: Tape

    def open(self, width: float) -> None:
        self.tape.exchange("open", {"width": width}, lambda it: it.gripper.open(width))

    def close(self, force: float) -> None:
        self.tape.exchange("close", {"force": force}, lambda it: it.gripper.close(force))

    def state(self) -> GripperState:
        state: GripperState = self.tape.exchange("gripper_state", {}, lambda it: it.gripper.state())
        return state
