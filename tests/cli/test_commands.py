import html
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pypcd4 import PointCloud

from dentpick.cli.main import run


@pytest.fixture
def truth(bench, part, tmp_path):
    """Writes scan.pcd, and gives its true instance mask."""
    setup = bench([part("cone", -0.1), part("cube", 0.1, defect="dent")])
    PointCloud.from_xyz_points(setup.camera.capture().points).save(tmp_path / "scan.pcd")
    return setup.stage.render(setup.world.props()).instances.ravel()


def python(code, **options):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False, **options
    )


def test_inspect_goes_on_after_a_bad_file(dentpick, truth, tmp_path):
    status, out, err = dentpick("inspect missing.pcd scan.pcd --json --out results")
    bad, good = map(json.loads, out.splitlines())
    assert (status, bad["status"], good["status"]) == (2, "error", "ok")
    assert "missing.pcd: No such file" in err
    assert [(part["shape"], part["verdict"]) for part in good["parts"]] == [
        ("cone", "clean"),
        ("cube", "defective"),
    ]
    labels = np.load(tmp_path / "results" / "scan.labels.npy")
    assert (labels == truth)[(labels > 0) | (truth > 0)].mean() > 0.88
    red, green, _ = np.asarray(Image.open(tmp_path / "results" / "scan.heatmap.png")).T.astype(int)
    assert (red - green > 170).sum() > 50


@pytest.mark.usefixtures("truth")
def test_the_detector_can_be_chosen(dentpick):
    for detector, kind in ("residual", "dent"), ("multicue", "other"):
        cube = json.loads(dentpick(f"inspect scan.pcd --json --detector {detector}")[1])["parts"][1]
        assert (cube["defects"][0]["kind"], len(cube["defects"][0]["cues"])) == (kind, 5)
    assert dentpick("inspect scan.pcd --detector magic")[0] == 2


def test_a_depth_image_is_inspected(dentpick, bench, part, tmp_path):
    scan = bench([part("cylinder", defect="dent")]).camera.capture()
    steps = np.nan_to_num(scan.points[:, 2] * 10000).round().astype(np.uint16)
    Image.fromarray(steps.reshape(scan.grid)).save(tmp_path / "depth.png")
    k = scan.intrinsics
    line = f"inspect depth.png --intrinsics {k.fx},{k.fy},{k.cx},{k.cy} --depth-scale 0.0001"
    (found,) = json.loads(dentpick(line + " --json")[1])["parts"]
    assert found["size"] == pytest.approx([0.05, 0.05, 0.07], abs=0.0003)
    assert found["defects"][0]["depth"] == pytest.approx(0.003, abs=0.0003)


@pytest.mark.usefixtures("truth")
@pytest.mark.parametrize(
    ("words", "exit", "status"),
    [("dented cube", 0, "ok"), ("dented cone", 1, "no_match"), ("spoon", 1, "not_understood")],
)
def test_plan(dentpick, words, exit, status):
    code, out, _ = dentpick(f"plan scan.pcd 'pick the {words}' --json")
    result = json.loads(out)
    assert (code, result["status"], bool(result["grasp"]), bool(result["target"])) == (
        exit,
        status,
        not exit,
        not exit,
    )


def test_parse_answers_each_line_without_the_heavy_libraries():
    code = "from dentpick.cli.main import *; run(['parse', '-', '--json']); sys.exit('numba' in sys.modules)"
    result = python(code, input="pick the cube\n\nfly away\r\nput the cone in the bin\n")
    assert result.returncode == 0
    assert [json.loads(line)["shape"] for line in result.stdout.splitlines()] == ["cube", None, None, "cone"]


def imported_by(*words):
    command = [Path(sys.executable).with_name("dentpick"), *words]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("words", [["--help"], ["parse", "pick the cube"]])
def test_a_command_with_no_scan_loads_no_heavy_library(words):
    heavy = {"numba", "scipy", "gymnasium", "pybullet", "trimesh", "torch", "PIL"}
    assert imported_by(*words) & (heavy | {"typer"}) == {"typer"}


def test_a_warm_inspection_sets_up_no_compiler(bench, part, tmp_path):
    np.save(path := tmp_path / "scan.npy", bench([part("cube", defect="dent")]).camera.capture().points)
    imported_by("inspect", "--json", path)
    assert imported_by("inspect", "--json", path) & {"numba", "numba.np.arraymath", "scipy.linalg"} == {
        "numba"
    }


def test_only_a_first_run_says_that_it_is_compiling(tmp_path):
    code = "import logging; logging.basicConfig(level='INFO')\n"
    code += "from dentpick.cell.transforms import *; invert(IDENTITY)"
    runs = [python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) for _ in range(2)]
    assert ["compiling" in run.stderr for run in runs] == [True, False]


@pytest.mark.parametrize(
    "line",
    [
        "trials --count 0 --out x",
        "trials --count many --out x",
        "trials --out x --scenario moon",
        "trials --out x --sensor sonar",
        "trials --out x --cell missing.toml",
        "trials --out /dev/null/x",
        "demo --seed -1",
        "inspect .",
        "inspect a/scan.pcd b/scan.ply --out x",
        "plan scan.pcd",
        "fly",
    ],
)
def test_bad_input_gets_one_line_and_exit_2(dentpick, tmp_path, line):
    status, out, err = dentpick(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert not (tmp_path / "x").exists()


def test_the_demo_needs_no_display_and_loads_no_gl_library(tmp_path):
    code = (
        "from dentpick.cli.main import *; status = run(['demo']); "
        "print(open('/proc/self/maps').read()); sys.exit(status)"
    )
    result = python(code, cwd=tmp_path, env={})
    assert result.returncode == 0, result.stderr
    assert not re.search("libE?GL|libX11|OSMesa", result.stdout)
    assert Image.open(tmp_path / "out/demo/pick.gif").n_frames > 40


def test_a_failure_replays_from_the_report_and_results_are_not_overwritten(dentpick, tmp_path):
    (tmp_path / "oily cell.toml").write_text("[gripper]\npad_friction = 0.02\n")
    line = "trials --count 2 --seed 5 --out run --cell 'oily cell.toml' --no-recovery"
    assert dentpick(line)[0] == 0
    page = (tmp_path / "run/report.html").read_text()
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert dentpick(html.unescape(re.search("<pre>dentpick (.*)</pre>", page)[1]))[0] == 1
    replayed = json.loads((tmp_path / "out/demo/trial.json").read_text())
    records = (tmp_path / "run/trials.jsonl").read_text()
    listed = json.loads(records.splitlines()[replayed["index"]])
    assert (tmp_path / "run" / listed.pop("files")[0]).exists()
    assert listed.items() <= replayed.items()
    assert dentpick(line.replace("5", "6"))[0] == 2
    assert dentpick(line)[0] == 0
    assert (tmp_path / "run/trials.jsonl").read_text() == records


def test_a_job_is_demonstrated_and_its_trials_reported(tmp_path, capsys):
    for _ in range(2):  # a demo may replace an earlier one
        assert run(["demo", "分拣零件", "--parts", "2", "--out", str(tmp_path / "demo")]) == 0
    assert len((tmp_path / "demo/parts.jsonl").read_text().splitlines()) == 2
    options = ["--scenario", "hidden", "--single-look", "--count", "2", "--workers", "1", "--seed", "1"]
    assert run(["trials", *options, "--out", str(tmp_path / "trials")]) == 0
    assert "escape_rate" in capsys.readouterr().out
    assert "Defective parts passed as good" in (tmp_path / "trials/report.html").read_text()


def test_a_failing_model_moves_nothing(tmp_path, capsys):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        model = ["--llm-url", f"http://127.0.0.1:{unused.getsockname()[1]}/v1", "--llm-model", "m"]
        (tmp_path / "cell.toml").touch()
        for command in ["demo"], ["run", "--execute", "--cell", str(tmp_path / "cell.toml")]:
            assert run([*command, "pick the cube", *model, "--out", str(tmp_path / "out")]) == 1
            assert "cannot be reached" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
