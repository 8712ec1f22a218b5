"""The page's controls, and what each does."""

import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any

import viser
from jinja2 import Environment, PackageLoader, StrictUndefined

from dentpick.cell.errors import DentpickError
from dentpick.cell.scan import Scan
from dentpick.cell.task import Task
from dentpick.perception.inspection import inspect
from dentpick.policies.advice import Adviser, learned_adviser
from dentpick.policies.language import parse
from dentpick.policies.planning import Plan, plan_for
from dentpick.policies.workspace import Workspace
from dentpick.sim.stage import Prop
from dentpick.viewer.scene import CANDIDATES, Scene
from dentpick.viewer.subjects import FRAME, Subject

PANEL = Environment(loader=PackageLoader("dentpick.viewer", "."), autoescape=True, undefined=StrictUndefined)
EYE, MIDDLE = (0.06, -0.4, 0.33), (0.04, 0.03, 0.03)


class PrivateServer(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Any visitor could otherwise have viser open a tunnel from the internet to this page."""


class _Interrupted(Exception):
    """Another button was pressed."""


class Viewer:
    """Buttons only queue their work, which `serve` does: the simulator belongs to one thread."""

    def __init__(self, server: viser.ViserServer, subject: Subject, policy: str | None) -> None:
        self._subject, self._policy, self._index = subject, policy, 0
        self._scene, self._work, gui = Scene(server.scene), SimpleQueue[Callable[[], None]](), server.gui
        server.initial_camera.position, server.initial_camera.look_at = EYE, MIDDLE
        gui.configure_theme(control_width="large", show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        self._moment = subject.moment(0)
        self._text: Any = gui.add_text("Instruction", self._moment.instruction, multiline=True)
        buttons: dict[str | None, Callable[[], None]] = {"Plan": self._plan, subject.action: self._play}
        if subject.count != 1:
            buttons |= {"Previous": partial(self._turn, -1), "Next": partial(self._turn, 1)}
        group = gui.add_button_group("", [name for name in buttons if name])
        group.on_click(lambda _: self._work.put(buttons[group.value]))
        self._panel = gui.add_html("")
        self._plan()

    def serve(self) -> None:
        while True:
            try:
                self._work.get()()
            except _Interrupted:
                pass
            except (DentpickError, OSError) as error:
                self._scene.clear_findings()
                self._write(note=str(error))

    def _turn(self, by: int) -> None:
        """An instruction that was typed stays."""
        count, offered = self._subject.count, self._moment.instruction
        self._index = (self._index + by) % count if count else max(self._index + by, 0)
        self._moment = self._subject.moment(self._index)
        if self._text.value == offered:
            self._text.value = self._moment.instruction
        self._plan()

    def _order(self) -> tuple[Task, Adviser | None]:
        task = parse(self._text.value, self._subject.cell)
        return task, learned_adviser(self._policy, self._text.value, task)

    def _plan(self) -> None:
        scan, cell = self._moment.scan, self._subject.cell
        task, plan = None, Plan("not_understood", "Type an instruction, and press Plan.")
        if self._text.value.strip():
            try:
                task, adviser = self._order()
                plan = plan_for(scan, task, cell, adviser)
            except DentpickError as refusal:
                plan = Plan("not_understood", str(refusal))
        workspace = plan.workspace or Workspace.of(inspect(scan, cell), cell)
        self._scene.furnish(cell if workspace.calibrated else None)
        self._scene.move(self._moment.props)
        self._scene.clear_findings()
        self._scene.show_findings(workspace, plan)
        grasps = plan.choices[0].grasps[:CANDIDATES] if plan.choices else []
        self._findings = {"task": task, "parts": workspace.parts, "choices": plan.choices, "grasps": grasps}
        self._write(note=plan.message, **self._findings)

    def _play(self) -> None:
        self._plan()
        self._scene.clear_findings()
        self._write(note="Under way. Any button stops it.", **self._findings)
        due = time.monotonic()

        def show(props: list[Prop], scan: Scan | None) -> None:
            nonlocal due
            if not self._work.empty():
                raise _Interrupted
            self._scene.move(props)
            if scan and scan.T_world_scan is not None:
                self._scene.show_scan(scan, scan.T_world_scan, scan.colors)
            due = max(due + FRAME, now := time.monotonic())
            time.sleep(due - now)

        self._write(note=self._subject.play(self._index, self._order, show), **self._findings)

    def _write(self, **content: Any) -> None:
        empty = dict.fromkeys(("task", "parts", "choices"))
        self._panel.content = PANEL.get_template("panel.html").render(
            empty | content, title=self._moment.title
        )
