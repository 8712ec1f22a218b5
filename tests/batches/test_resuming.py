import json
import os
import time
from functools import partial
from pathlib import Path

import pytest

from dentpick.batches.folder import claimed
from dentpick.batches.journal import Item, Journal
from dentpick.batches.workers import AHEAD, Workers, in_order
from dentpick.cell.errors import DentpickError, InputError
from dentpick.cli.main import run


def group_lives(leader):
    def is_member(stat):
        try:
            state, _, group = stat.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            return False
        return int(group) == leader and state != "Z"

    return any(map(is_member, Path("/proc").glob("[0-9]*/stat")))


def test_two_workers_killed_and_resumed_give_the_same_bytes(batch, tmp_path):
    process = batch.start(tmp_path, "--workers", "2", lines=4)
    assert batch.run(tmp_path) == 2  # it is taken
    process.kill()
    process.wait()
    found = batch.contents(tmp_path)
    assert not found.keys() & {"manifest.json", "summary.json"}
    assert all(found[name] == batch.expected[name] for name in found if name.endswith((".png", ".jpg")))
    for _ in range(600):
        if not group_lives(process.pid):
            break
        time.sleep(0.1)
    else:
        pytest.fail("the workers outlived their parent")
    assert batch.run(tmp_path, "--workers", "2") == 0
    assert batch.contents(tmp_path) == batch.expected


def test_a_full_disk_leaves_whole_scenes_and_a_larger_count_adds_to_them(tmp_path, capsys):
    def write(folder, count):
        return run(["dataset", "--format", "mvtec3d", "--count", str(count), "--out", str(tmp_path / folder)])

    def files(folder):
        paths = (tmp_path / folder).rglob("*")
        return {path.relative_to(tmp_path / folder): path.is_file() and path.read_bytes() for path in paths}

    assert write("whole", 6) == write("pieces", 3) == 0
    before = files("pieces")
    (tmp_path / "pieces/.drafts").mkdir()
    (tmp_path / "pieces/.drafts/1").symlink_to("/dev/full")  # a scene's second file
    assert write("pieces", 6) == 1
    assert "disk is full" in capsys.readouterr().err
    assert files("pieces") == {name: data for name, data in before.items() if name.name != "manifest.json"}
    assert write("pieces", 6) == 0
    assert files("pieces") == files("whole")
    assert write("pieces", 5) == 2
    assert files("pieces") == files("whole")


@pytest.mark.parametrize("name", ["notes.txt", ".git", "run.json", "scenes.jsonl"])
@pytest.mark.parametrize("text", [b"", b"[1]", b"\xff mine"])
def test_other_data_is_never_touched(tmp_path, name, text):
    (tmp_path / name).write_bytes(text)
    (tmp_path / "photo.png").write_bytes(b"mine")
    with pytest.raises(InputError, match="already holds other data"), claimed(tmp_path, {"seed": 1}):
        pass
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: text, "photo.png": b"mine"}


def test_another_run_is_refused_by_the_setting_that_differs(tmp_path):
    with claimed(tmp_path, {"format": "bop", "seed": 1}) as folder:
        folder.write({"a": b"a"})
    with pytest.raises(InputError, match="another seed"), claimed(tmp_path, {"format": "bop", "seed": 2}):
        pass


@pytest.mark.parametrize(
    ("spoil", "kept"),
    [
        (lambda folder: os.truncate(folder / "list", (folder / "list").stat().st_size - 1), 3),
        (lambda folder: os.truncate(folder / "list", (folder / "list").stat().st_size - 9), 3),
        (lambda folder: os.truncate(folder / "list", (folder / "list").stat().st_size + 9), 4),
        (lambda folder: (folder / "2").unlink(), 2),
        (lambda folder: (folder / "1").write_bytes(b""), 1),
    ],
)
def test_what_a_power_cut_spoils_is_made_again(tmp_path, spoil, kept):
    with claimed(tmp_path, {}) as folder:
        journal = Journal(folder, "list")
        for index in range(4):
            journal.add(Item({"index": index}, {str(index): b"x"}))
        spoil(tmp_path)
        assert Journal(folder, "list").count == kept
    assert [json.loads(line)["index"] for line in (tmp_path / "list").read_text().splitlines()] == [
        *range(kept)
    ]


def test_a_dead_worker_is_replaced(tmp_path, monkeypatch):
    (tmp_path / "mortal.py").write_text(
        "import os\n"
        "def square(fuse, index):\n"
        "    if index == 5 and (fuse is None or not fuse.exists()):\n"
        "        fuse and fuse.touch()\n"
        "        os._exit(9)\n"
        "    return index**2\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    from mortal import square

    assert list(Workers(2).map(partial(square, tmp_path / "blown"), range(9))) == [i**2 for i in range(9)]
    monkeypatch.setattr("dentpick.batches.workers.RETRIES", 1)
    with pytest.raises(DentpickError, match="a worker died"):
        list(Workers(2).map(partial(square, None), range(9)))


def test_few_results_wait_in_memory():
    from concurrent.futures import ThreadPoolExecutor

    started = []
    with ThreadPoolExecutor(2) as pool:
        results = in_order(lambda i: started.append(i) or pool.submit(int, i), range(100), lambda: AHEAD)
        assert max(len(started) - index for index in results) == AHEAD
