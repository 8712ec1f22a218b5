import hashlib
import subprocess
import sys
import time

import pytest

from dentpick.cli.main import run

COMMANDS = {
    "scenes.jsonl": "dataset --format coco --count 60 --seed 3",
    "trials.jsonl": "trials --scenario disturbed --no-recovery --count 14 --seed 3",
}


class Batch:
    """One command, and what it writes when one process runs it undisturbed."""

    def __init__(self, journal, folder):
        self.journal, self.words = journal, COMMANDS[journal].split()
        assert self.run(folder, "--workers", "1") == 0
        self.expected = self.contents(folder)

    def run(self, out, *options):
        return run([*self.words, "--out", str(out), *options])

    def start(self, out, *options, lines):
        """Returns once that many items are listed, with more to come."""
        command = [sys.executable, "-m", "dentpick", *self.words, "--out", out, *options]
        process = subprocess.Popen(command, start_new_session=True)
        while self.listed(out) < lines:
            assert process.poll() is None
            time.sleep(0.01)
        return process

    def listed(self, out):
        return (out / self.journal).read_bytes().count(b"\n") if (out / self.journal).exists() else 0

    @staticmethod
    def contents(folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        return {str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).digest() for path in files}


@pytest.fixture(scope="session", params=COMMANDS)
def batch(request, tmp_path_factory):
    return Batch(request.param, tmp_path_factory.mktemp("undisturbed"))
