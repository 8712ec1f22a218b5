"""Runs the README's and the manual's examples, with their counts cut down.

A block after `<!-- not run: REASON -->` only has its dentpick commands' options checked.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from dentpick import InputError, load_cell, parse
from dentpick.cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SMALL = {"--steps": 2, "--demonstrations": 2}
# These take a while, and run elsewhere in the tests just as they are written.
TESTED_ELSEWHERE = "dentpick reproduce --quick", "dentpick view"
EMULATED_SORT = 'dentpick run --cell examples/emulated.toml --execute "sort the parts"'


def blocks(page, *languages):
    return [
        (bool(skip), kind, text) for skip, kind, text in BLOCK.findall(page.read_text()) if kind in languages
    ]


def pages_with(*languages):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, *languages)], ids=lambda p: p.name)


def is_run_elsewhere(line, page):
    is_repeated = page.name == "README.md" and line.startswith(EMULATED_SORT)
    assert not is_repeated or EMULATED_SORT in (ROOT / "docs" / "commissioning.md").read_text()
    return is_repeated or line.startswith(TESTED_ELSEWHERE)


def cut_down(words):
    words = [str(SMALL.get(before, word)) for before, word in zip(["", *words], words, strict=False)]
    if words[0] in ("trials", "dataset", "record"):
        words += ["--workers", "1", "--count", "12" if {"mvtec3d", "points"} & {*words} else "3"]
    if words[0] == "train" and "--demonstrations" in words:
        words += ["--cloning-steps", "2", "--validation-episodes", "1", "--envs", "1", "--workers", "1"]
    elif words[0] == "train":
        words += ["--steps", "2"]
    if words[0] == "demo":
        words += ["--parts", "2"]
    return words


@pages_with("sh", "python")
def test_the_examples_run(page, dentpick, readers_files, tmp_path):
    for library in "torch", "open3d", "pymodbus":
        pytest.importorskip(library, reason="the examples need every extra")
    shutil.copytree(readers_files, tmp_path, symlinks=True, dirs_exist_ok=True)
    names, commands = {}, typer.main.get_command(app).commands
    for is_skipped, language, text in blocks(page, "sh", "python"):
        if language == "python":
            code = compile(text, page.name, "exec")
            if not is_skipped:
                exec(code, names)
            continue
        for line in filter(None, text.splitlines()):
            program, *words = shlex.split(line, comments=True)
            if program == "dentpick" and (is_skipped or is_run_elsewhere(line, page)):
                commands[words[0]].make_context(words[0], words[1:])
            elif program == "dentpick":
                status, _, error = dentpick(shlex.join(cut_down(words)))
                assert status == 0, f"{line}\n{error}"
            elif not is_skipped:
                path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
                subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": path})


@pages_with("toml")
def test_the_cell_files_load(page, tmp_path):
    for name in "bracket.stl", "mount-1.pcd", "mount-2.pcd":
        (tmp_path / name).touch()
    for *_, text in blocks(page, "toml"):
        (tmp_path / "cell.toml").write_text(text)
        if "calibration" in tomllib.loads(text).get("camera", {}):
            with pytest.raises(InputError, match=r"camera\.json"):
                load_cell(tmp_path / "cell.toml")
        else:
            assert load_cell(tmp_path / "cell.toml") != load_cell(None)


def test_the_sample_instructions_are_understood():
    lines = blocks(ROOT / "docs" / "instructions.md", "text")[0][2].splitlines()
    assert len({parse(line) for line in lines}) == len(lines) > 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
