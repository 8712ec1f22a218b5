"""Two Ray nodes on loopback, with usage statistics and the dashboard off."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from dentpick.cli.main import run

pytest.importorskip("ray")
SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to loopback
    "RAY_health_check_initial_delay_ms": "1000",
    "RAY_health_check_period_ms": "500",
    "RAY_memory_monitor_refresh_ms": "0",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Cluster:
    def __init__(self, stack):
        self._stack, self.address = stack, f"127.0.0.1:{free_port()}"
        self._home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        # Without this file a head asks each cloud's metadata service where it is, statistics or none.
        (self._home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        port = self.address.partition(":")[2]
        self.add_node("--head", "--port", port, "--include-dashboard=false", "--temp-dir", self._home)

    def add_node(self, *role):
        """Returns a function that kills it, with all its processes."""
        command = [Path(sys.executable).with_name("ray"), "start", *(role or ["--address", self.address])]
        command += [
            "--block",
            "--num-cpus=1",
            "--node-ip-address=127.0.0.1",
            "--object-store-memory=100000000",
        ]
        command += ["--disable-usage-stats", "--min-worker-port=0", "--max-worker-port=0"]
        log = Path(tempfile.mkstemp(dir=self._home)[1])
        with log.open("w") as file:
            environment = os.environ | {"HOME": str(self._home), "PYTHONUNBUFFERED": "1"}
            node = subprocess.Popen(
                command, env=environment, stdout=file, stderr=file, start_new_session=True
            )

        def kill():
            with suppress(ProcessLookupError):
                os.killpg(node.pid, signal.SIGKILL)
            node.wait()

        self._stack.callback(kill)
        while "runtime started" not in log.read_text():
            assert node.poll() is None, log.read_text()
            time.sleep(0.1)
        return kill


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        for name, value in SETTINGS.items():
            patch.setenv(name, value)
        yield Cluster(stack)


def test_a_run_that_loses_a_node_gives_the_same_bytes(batch, cluster, tmp_path):
    kill_node = cluster.add_node()
    process = batch.start(tmp_path, "--ray", cluster.address, lines=4)
    os.killpg(process.pid, signal.SIGSTOP)  # so that it cannot finish first
    kill_node()
    assert not {"manifest.json", "summary.json"} & batch.contents(tmp_path).keys()
    os.killpg(process.pid, signal.SIGCONT)
    assert process.wait(timeout=300) == 0
    assert batch.contents(tmp_path) == batch.expected


def test_an_error_on_a_node_comes_back_as_one_line(cluster, tmp_path):
    options = ["--scenario", "tray", "--parts", "25", "--ray", cluster.address, "--out", tmp_path / "x"]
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
