"""`dentpick view` as a process of its own, used through headless Chromium."""

import io
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dentpick.real.records.layout import save_scan

pytest.importorskip("viser", reason="the view extra is not installed")
playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"
PATIENCE = 60_000  # ms


class Page:
    def __init__(self, page, port, folder):
        self.page, self.port, self._folder = page, port, folder

    def press(self, button, instruction=None):
        if instruction is not None:
            self.page.locator("textarea").first.fill(instruction)
            self.page.wait_for_timeout(500)  # viser throttles what is typed
        self.page.get_by_role("button", name=button, exact=True).dispatch_event("click")

    def says(self, text):
        playwright.expect(self.page.locator(".findings")).to_contain_text(text, timeout=PATIENCE)

    def shows(self, name, heat, grasps):
        """In the 3D view, which is drawn a while after the text. The last screenshot is kept."""
        for _ in range(15):
            file = self.page.screenshot(path=self._folder / f"{name}.png")
            red, green, blue = np.array(Image.open(io.BytesIO(file)).convert("RGB"), int)[200:, :600].T
            is_hot = (red > 180) & (green < 70) & (blue < 70) & (green < blue + 25)
            is_purple = (red > green + 25) & (blue > red + 15)
            if (found := (is_hot.sum() > 3, is_purple.sum() > 50)) == (heat, grasps) and red.std() > 10:
                return
            self.page.wait_for_timeout(500)
        pytest.fail(f"{name} shows (heat, grasps) = {found}")


@pytest.fixture
def view(tmp_path):
    def start(*arguments):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        command = [sys.executable, "-m", "dentpick", "view", "--port", str(port), *map(str, arguments)]
        process = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path)
        )
        stack.callback(process.terminate)  # a shell's background job ignores SIGINT
        address = next(match for line in process.stdout if (match := re.search(r"Open (\S+:(\d+))", line)))
        page = browser.new_page(viewport={"width": 1100, "height": 700})
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: asked.append(request.url))
        page.goto(address[1])
        return Page(page, int(address[2]), tmp_path)

    asked = []
    with ExitStack() as stack:
        browser = stack.enter_context(playwright.sync_playwright()).chromium.launch(
            executable_path=CHROMIUM, args=[*OFFLINE, "--enable-unsafe-swiftshader"]
        )
        yield start
        browser.close()
    assert [url for url in asked if url.startswith("http") and "//127.0.0.1:" not in url] == []


def test_the_simulated_cell(view):
    page = view("--seed", 1, "--scenario", "twins")
    page.press("Plan", "put the dented part in the bin")
    page.says("pick and place: dented part, to bin")
    page.says("Score terms")
    page.shows("planned", heat=True, grasps=True)
    page.press("Pick")
    page.says("Done, in")
    page.shows("picked", heat=False, grasps=False)

    page.press("Plan", "pick the <img src=x onerror=alert(1)> cube")
    page.says("img")
    assert page.page.locator(".findings img").count() == 0
    page.press("Next")
    page.says("scene 1 of seed 1")
    listening = [
        row.split() for name in ("tcp", "tcp6") for row in Path("/proc/net", name).read_text().splitlines()
    ]
    assert [row[1] for row in listening if row[3] == "0A" and row[1].endswith(f":{page.port:04X}")] == [
        f"0100007F:{page.port:04X}"
    ]


def test_scan_files(view, bench, part, tmp_path):
    scan = bench([part("cube", defect="dent", toward=(0, -1, 0)), part("cone", 0.1)]).camera.capture()
    save_scan(scan, tmp_path / "<b>first.npz")
    (tmp_path / "second.pcd").write_text("junk")
    page = view("<b>first.npz", "second.pcd")
    page.says("<b>first.npz")
    page.press("Plan", "pick the dented cone")
    page.says("no dented cone among the 2 parts")
    page.shows("scan", heat=True, grasps=False)
    page.press("Next")
    page.says("second.pcd: ")


def test_a_recorded_run(view, dentpick, tmp_path):
    (tmp_path / "cell.toml").write_text('[simulation]\nscenario = "paper"')
    assert dentpick("run 'put the dented cube in the bin' --cell cell.toml --execute --out run")[0] == 0
    page = view("run")
    page.says("pick and place: dented cube, to bin")
    page.shows("first", heat=True, grasps=True)
    page.press("Play the run")
    page.says("The run ended with: done")
    page.shows("played", heat=False, grasps=False)


@pytest.mark.parametrize(
    ("paths", "cause"), [(".", "not a whole record"), (". a.pcd", "one run"), ("a.pcd", "a.pcd")]
)
def test_what_cannot_be_shown_is_refused(dentpick, paths, cause):
    status, _, error = dentpick(f"view {paths}")
    assert (status, cause in error) == (2, True)
