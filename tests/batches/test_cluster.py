"""Two Ray nodes on loopback, with usage statistics and the dashboard off."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from subprocess import PIPE

import pytest

from dentpick.cli.main import run

pytest.importorskip("ray")
SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",  # a head reports even that statistics are off
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to loopback
    "RAY_health_check_initial_delay_ms": "1000",
    "RAY_health_check_period_ms": "500",
    "RAY_memory_monitor_refresh_ms": "0",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def cluster():
    """A function that gives the cluster an order, and returns its address."""
    with (
        pytest.MonkeyPatch.context() as patch,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
    ):
        for name, value in (SETTINGS | {"RAY_TMPDIR": home}).items():
            patch.setenv(name, value)
        # Without this file a head asks each cloud's metadata service where it is, statistics or none.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        command = [sys.executable, Path(__file__).with_name("two_nodes.py")]
        with subprocess.Popen(
            command, env=os.environ | {"HOME": home}, stdin=PIPE, stdout=PIPE, text=True
        ) as head:

            def order(word):
                print(word, file=head.stdin, flush=True)
                return next(line.strip() for line in head.stdout if line.startswith("127.0.0.1:"))

            yield order


def test_a_run_that_loses_a_node_gives_the_same_bytes(batch, cluster, tmp_path):
    process = batch.start(tmp_path, "--ray", cluster("add"), lines=4)
    process.send_signal(signal.SIGSTOP)  # so that it cannot finish first
    cluster("kill")
    is_unfinished = not {"manifest.json", "summary.json"} & batch.contents(tmp_path).keys()
    process.send_signal(signal.SIGCONT)
    assert (is_unfinished, process.wait(timeout=300)) == (True, 0)
    assert batch.contents(tmp_path) == batch.expected


def test_an_error_on_a_node_comes_back_as_one_line(cluster, tmp_path):
    options = ["--scenario", "tray", "--parts", "25", "--ray", cluster("address"), "--out", tmp_path / "x"]
    result = subprocess.run(
        [sys.executable, "-m", "dentpick", "dataset", *options], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (
        2,
        "dentpick: the tray has 24 pockets, too few for 25 parts\n",
    )
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize("address", ["local", "127.0.0.1:many", f"127.0.0.1:{free_port()}"], ids=range(3))
def test_a_bad_address_is_refused(tmp_path, address):
    assert run(["dataset", "--ray", address, "--out", str(tmp_path / "x")]) == 2
    assert not (tmp_path / "x").exists()
