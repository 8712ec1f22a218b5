import shlex

import pytest

from dentpick.cli.main import run


@pytest.fixture
def dentpick(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line):
        status = run(shlex.split(line))
        return status, *capsys.readouterr()

    return call
