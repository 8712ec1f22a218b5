"""A dataset of referring expressions, encoded, and served as batches."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.task import Task
from dentpick.cell.transforms import apply, invert
from dentpick.cell.weights import best_device
from dentpick.datasets.referring import Example, Question, Shot
from dentpick.perception.table import find_table
from dentpick.policies.learned.design import facts_of
from dentpick.policies.learned.encoders import LEVELS, image_encoder, text_encoder
from dentpick.policies.learned.sight import COLUMNS, FULL, POSITION, ROWS, STRIDE, resampled, sight_of
from dentpick.training.supervised.cache import cached, stamps
from dentpick.training.supervised.rewording import rewordings

OWN_WORDINGS = 4  # of the dataset's for each task, beside the rewordings
MOST_RECTANGLES = 24
UNKNOWN = -100  # a kind that the losses ignore


class Batch(NamedTuple):
    """Some scenes, each with equally many views and texts. Tables by part are indexed by its number."""

    planes: Tensor  # for each view
    levels: list[Tensor]
    parts: Tensor  # for each view, block and pixel in it: a part's number
    centers: Tensor  # for each view and part, in the view's table frame
    kinds: Tensor  # for each view and part
    rectangles: Tensor  # for each view and part: corners in the full picture, padded with NaN
    T_world_tables: Tensor  # for each scene and view
    words: Tensor  # for each text
    facts: Tensor
    named: Tensor  # for each scene, text and part
    ruled_out: Tensor


class Corpus:
    def __init__(self, examples: list[Example], images: str, texts: str, cache: Path) -> None:
        """`images` and `texts` name the encoders."""
        self._examples = [example for example in examples if example.questions]
        if not self._examples:
            raise InputError("the dataset's train split has no expressions")
        channels, width = image_encoder(images).channels, text_encoder(texts).width
        questions = [question for example in self._examples for question in example.questions]
        self._wordings = _wordings_by_meaning(questions)
        distinct = sorted(
            {text for each in self._wordings.values() for text in each}, key=lambda t: (len(t), t)
        )
        self._row_of = {text: row for row, text in enumerate(distinct)}
        self._words = cached(cache, "texts", (texts, distinct), distinct, lambda few: _words(few, texts), 64)
        shots = [shot for example in self._examples for shot in example.shots]
        key = images, stamps([shot.depth for shot in shots])
        self._views = cached(cache, "views", key, shots, lambda few: _views(few, images), 8)
        self._first_view = np.cumsum([0, *(len(example.shots) for example in self._examples)])
        self.most_views = min(len(example.shots) for example in self._examples)
        self._kinds = sorted({kind for example in self._examples for kind in example.kinds.values()})
        self._facts = sorted({fact for meaning in self._wordings for fact in _facts_of(meaning)})
        self.design = {
            "image_encoder": images,
            "text_encoder": texts,
            "image_channels": channels,
            "text_width": width,
            "kinds": self._kinds,
            "facts": self._facts,
        }

    def draw(self, rng: np.random.Generator, scenes: int, views: int, texts: int) -> Batch:
        chosen = rng.integers(len(self._examples), size=scenes)
        examples = [self._examples[i] for i in chosen]
        picks = [rng.permutation(len(example.shots))[:views] for example in examples]
        records = self._views[(self._first_view[chosen, None] + picks).ravel()]
        count = 1 + max(int(records["parts"].max()), *(max(example.kinds) for example in examples))
        shots = [
            (example, example.shots[i]) for example, own in zip(examples, picks, strict=True) for i in own
        ]
        labels = [self._labels(*pair, record, count) for pair, record in zip(shots, records, strict=True)]
        centers, kinds, rectangles, poses = map(np.stack, zip(*labels, strict=True))
        questions = [
            example.questions[i % len(example.questions)]
            for example in examples
            for i in rng.permutation(max(texts, len(example.questions)))[:texts]
        ]
        wordings = [self._wordings[_meaning(question)] for question in questions]
        named, ruled_out = np.zeros((2, len(questions), count), bool)
        for row, question in enumerate(questions):
            named[row, list(question.named)] = True
            ruled_out[row, [part for part in question.ruled_out if part < count]] = True
        rows = [self._row_of[each[rng.integers(len(each))]] for each in wordings]
        arrays = {
            "planes": records["planes"],
            "parts": records["parts"],
            "centers": centers,
            "kinds": kinds,
            "rectangles": rectangles,
            "T_world_tables": poses.reshape(scenes, views, 4, 4),
            "words": self._words["words"][rows],
            "facts": np.array([self._marked(_facts_of(_meaning(question))) for question in questions]),
            "named": named.reshape(scenes, texts, count),
            "ruled_out": ruled_out.reshape(scenes, texts, count),
        }
        levels = [_tensor(records[f"level {level}"]) for level in range(LEVELS)]
        return Batch(levels=levels, **{name: _tensor(values) for name, values in arrays.items()})

    def _marked(self, facts: set[str]) -> list[float]:
        return [float(fact in facts) for fact in self._facts or [""]]

    def _labels(self, example: Example, shot: Shot, record: Any, count: int) -> tuple[Array, ...]:
        """With no centres in the dataset, a part's is the middle of what shows of it."""
        T_world_table = np.eye(4)
        if shot.T_world_camera is not None:
            T_world_table = shot.T_world_camera @ invert(record["T_table_scan"])
        owners, positions = record["parts"][:, STRIDE + 1], record["planes"][POSITION].reshape(3, -1)
        sums = np.column_stack([np.bincount(owners, axis, count) for axis in positions])
        centers = sums / np.bincount(owners, minlength=count).clip(min=1)[:, None]
        kinds, rectangles = np.full(count, UNKNOWN), np.full((count, MOST_RECTANGLES, 4, 2), np.nan)
        for part, center in example.centers.items():
            centers[part] = apply(invert(T_world_table), center)
        for part, kind in example.kinds.items():
            kinds[part] = self._kinds.index(kind)
        for part, corners in example.rectangles.items():
            rectangles[part, : len(corners)] = (corners[:MOST_RECTANGLES] + 0.5) * record["zoom"] - 0.5
        return centers, kinds, rectangles, T_world_table


def _tensor(values: Array) -> Tensor:
    return torch.from_numpy(values.astype(np.float32 if values.dtype == float else values.dtype)).to(
        best_device()
    )


def _meaning(question: Question) -> Task | str:
    return question.task or question.text


def _wordings_by_meaning(questions: list[Question]) -> dict[Task | str, list[str]]:
    own: dict[Task | str, dict[str, None]] = {}
    for question in questions:
        own.setdefault(_meaning(question), {})[question.text] = None
    return {
        meaning: [*texts][:OWN_WORDINGS] + (rewordings(meaning) if isinstance(meaning, Task) else [])
        for meaning, texts in own.items()
    }


def _facts_of(meaning: Task | str) -> set[str]:
    return facts_of(meaning) if isinstance(meaning, Task) else set()


def _words(texts: Sequence[str], encoder: str) -> dict[str, Array]:
    return {"words": text_encoder(encoder)(texts).cpu().numpy()}


def _views(shots: Sequence[Shot], encoder: str) -> dict[str, Array]:
    fields: dict[str, list[Array]] = {
        "picture": [],
        "planes": [],
        "parts": [],
        "T_table_scan": [],
        "zoom": [],
    }
    for shot in shots:
        scan, instances = shot.scan(), shot.instances()
        try:
            table = find_table(scan)
        except InputError as error:
            raise InputError(f"{shot.depth}: {error}") from error
        if instances.shape != scan.grid or instances.max() > 255:
            raise InputError(f"{shot.parts} must be the size of its picture, and number at most 255 parts")
        blocks = resampled(torch.from_numpy(instances.astype(np.uint8))[None]).view(
            ROWS, STRIDE, COLUMNS, STRIDE
        )
        parts, zoom = (
            blocks.transpose(1, 2).reshape(ROWS * COLUMNS, -1).numpy(),
            np.divide(FULL, scan.grid)[::-1],
        )
        for field, value in zip(
            fields.values(), (*sight_of(table, shot.damage()), parts, table.T_table_scan, zoom), strict=True
        ):
            field.append(value)
    stacks = {name: np.stack(values) for name, values in fields.items()}
    levels = image_encoder(encoder)(stacks.pop("picture"))
    return stacks | {f"level {level}": each.cpu().numpy() for level, each in enumerate(levels)}
