"""Demonstrations as a Minari dataset."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dentpick.batches.folder import DRAFTS, Folder, claimed
from dentpick.batches.journal import Journal, Record
from dentpick.batches.resuming import complete
from dentpick.batches.workers import Workers
from dentpick.cell.errors import InputError
from dentpick.cell.extras import needing
from dentpick.envs.setting import Setting
from dentpick.training.demonstrations import OBSERVED, Lessons, demonstrate

with needing("learn"):
    import minari
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage

DATASET_ID = "demonstrations-v0"
EPISODES_PER_WORKER = 30  # fewer do not repay starting a process


def record(lessons: Lessons, count: int, out: Path, workers: Workers, provenance: dict[str, Any]) -> Record:
    """Resumes if it was stopped. The dataset appears whole or not at all; its metadata is returned."""
    settings = {"command": "record", "count": count, "seed": lessons.seed, "noise": lessons.noise}
    settings |= lessons.setting.to_dict() | provenance
    with lessons.setting.make() as env, claimed(out, settings) as folder:
        if not (out / DATASET_ID).exists():
            journal = Journal(folder, "unfinished/episodes.jsonl")
            complete(journal, partial(demonstrate, lessons), count, workers, "episodes", EPISODES_PER_WORKER)
            _assemble(journal, folder, env, settings)
        shutil.rmtree(out / "unfinished", ignore_errors=True)
    return MinariStorage.read_raw_metadata(out / DATASET_ID / "data")


def successes_in(folder: Path, setting: Setting) -> Iterator[minari.EpisodeData]:
    return (each for each in _opened(folder, setting).iterate_episodes() if each.infos["is_success"][-1])


def digest_of(folder: Path, setting: Setting) -> str:
    """Its settings decide its contents."""
    return hashlib.sha256(
        json.dumps(_opened(folder, setting).storage.metadata["dentpick"]).encode()
    ).hexdigest()


def _opened(folder: Path, setting: Setting) -> minari.MinariDataset:
    """It must have been recorded in the same environment."""
    try:
        dataset = minari.MinariDataset(folder / DATASET_ID / "data")
        recorded = dataset.storage.metadata["dentpick"]
    except (ValueError, KeyError, OSError) as error:
        raise InputError(f"{folder} holds no dataset from `dentpick record`") from error
    for name, value in setting.to_dict().items():
        if recorded.get(name) != value:
            raise InputError(
                f"{folder} was recorded with another {name}: give both commands the same options"
            )
    return dataset


def _assemble(journal: Journal, folder: Folder, env: Any, settings: dict[str, Any]) -> None:
    draft = folder.path.absolute() / DRAFTS / DATASET_ID  # Minari joins a relative path on twice
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    storage = MinariStorage.new(
        draft / "data", env.observation_space, env.action_space, env.spec, jpeg_encoding=False
    )
    storage.update_episodes(_episode(each, folder.path, settings["seed"]) for each in journal)
    storage.update_episode_metadata({"instruction": each["instruction"]} for each in journal)
    storage.update_metadata(
        {
            "dataset_id": DATASET_ID,
            "minari_version": minari.__version__,
            "algorithm_name": "dentpick's stack, from one scan",
            "description": "Simulated picks of dented and scratched parts.",
            "successes": sum(each["success"] for each in journal),
            "dentpick": settings,
        }
    )
    draft.rename(folder.path / DATASET_ID)


def _episode(entry: Record, folder: Path, seed: int) -> EpisodeBuffer:
    """Minari wants an info for every observation, and the last has no advice."""
    with np.load(folder / entry["files"][0]) as file:
        arrays = dict(file)
    infos = {
        "advised_action": np.pad(arrays.pop("advised"), ((0, 1), (0, 0))),
        "is_success": np.pad(arrays.pop("is_success"), (1, 0)),
    }
    seen = {key.removeprefix(OBSERVED): arrays.pop(key) for key in list(arrays) if key.startswith(OBSERVED)}
    return EpisodeBuffer(
        seed=seed, options={"trial": entry["trial"]}, observations=seen, infos=infos, **arrays
    )
