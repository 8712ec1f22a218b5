import json
from functools import cache

import pytest

from dentpick.cli.main import run


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Gives the folder that those options write, and its scenes."""

    @cache
    def write(options, cell=None):
        folder = tmp_path_factory.mktemp("dataset")
        (folder / "cell.toml").write_text(cell or "")
        arguments = ["--cell", str(folder / "cell.toml")] * ("--cell" not in options) + options.split()
        assert run(["dataset", *arguments, "--workers", "1", "--out", str(folder / "out")]) == 0
        lines = (folder / "out/scenes.jsonl").read_text().splitlines()
        return folder / "out", [json.loads(line) for line in lines]

    return write
