"""A model as one file, with all that training needs to go on from it."""

import io
import json
import pickle
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from dentpick.cell.errors import InputError
from dentpick.training.curve import Point

CURVE, REPLAY, SETTINGS = "curve.json", "replay_buffer.pkl", "dentpick.json"


def model_file(model: Any, settings: dict[str, Any]) -> bytes:
    """stable-baselines3's own zip, which ignores the entries that are added to it."""
    file = io.BytesIO()
    # Left out, a hindsight buffer does not make `load` demand an environment.
    model.save(file, exclude=["replay_buffer_class"])
    with ZipFile(file, "a") as archive:
        archive.writestr(SETTINGS, json.dumps(settings))
    return file.getvalue()


def checkpoint_file(model: Any, points: list[Point]) -> bytes:
    file = io.BytesIO()
    model.save(file)
    with ZipFile(file, "a", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(CURVE, json.dumps(points))
        if getattr(model, "replay_buffer", None):
            with archive.open(REPLAY, "w", force_zip64=True) as entry:
                pickle.dump(model.replay_buffer, entry)
    return file.getvalue()


def load_checkpoint(path: Path, algorithm: Any, env: Any) -> tuple[Any, list[Point]]:
    try:
        with ZipFile(path) as archive:
            points = [Point(*row) for row in json.loads(archive.read(CURVE))]
            model = algorithm.load(path, env, "cpu")
            if REPLAY in archive.namelist():
                with archive.open(REPLAY) as entry:
                    model.load_replay_buffer(io.BufferedReader(entry))  # type: ignore[type-var]
    except (BadZipFile, KeyError, ValueError) as error:
        raise InputError(f"{path} is damaged: remove it to train from the start") from error
    return model, points
