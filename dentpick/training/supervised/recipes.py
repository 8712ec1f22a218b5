"""From a dataset to a trained model: what `dentpick train geolang`, `triangulang` and `pointnet` do."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from dentpick.batches.folder import claimed, json_file
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError, no_such
from dentpick.cell.shipped import FILE
from dentpick.cell.weights import best_device, weights_file
from dentpick.datasets.labelled import labelled_files
from dentpick.datasets.referring import read_multiview, read_ocid
from dentpick.evaluation.referring import means
from dentpick.perception.pointnet.network import PointNet
from dentpick.policies.learned.geolang import GeoLanG
from dentpick.policies.learned.triangulang import TrianguLang
from dentpick.training.supervised import validation
from dentpick.training.supervised.clouds import Clouds, pointnet_losses
from dentpick.training.supervised.corpus import Corpus
from dentpick.training.supervised.geolang_losses import geolang_losses
from dentpick.training.supervised.loop import CHECKPOINT, Losses, fit
from dentpick.training.supervised.triangulang_losses import triangulang_losses

IMAGE_ENCODER = "timm/resnet18.a1_in1k"
TEXT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
STEPS = {"geolang": 3000, "triangulang": 3600, "pointnet": 5000}
MODULES = {"geolang": ("dggm", "adci"), "triangulang": ("gasa",), "pointnet": ()}  # that can be left out
VIEWS, TEXTS, CLOUDS = 6, 10, 24  # in a batch, for each scene in it, and in one of PointNet++


@dataclass(frozen=True)
class Recipe:
    model: str
    steps: int
    seed: int
    without: tuple[str, ...]
    image_encoder: str = IMAGE_ENCODER
    text_encoder: str = TEXT_ENCODER

    def __post_init__(self) -> None:
        if self.steps < 1:
            raise InputError(f"{self.model} needs at least one step")
        for module in set(self.without) - set(MODULES[self.model]):
            raise no_such(f"module of {self.model}", module, MODULES[self.model])


class Course(NamedTuple):
    design: dict[str, Any]
    build: Callable[..., Any]
    losses: Callable[[Any, np.random.Generator], Losses]


def train(
    recipe: Recipe,
    datasets: list[Path],
    out: Path,
    cache: Path | None,
    cell: Cell,
    provenance: dict[str, Any],
    threads: int | None = None,
) -> dict[str, float]:
    """Returns its validation figures. Only a `cache` that is named outlasts the training."""
    torch.set_num_threads(threads or torch.get_num_threads())
    settings = asdict(recipe) | {"datasets": [path.resolve().name for path in datasets]} | provenance
    with claimed(
        out, {"command": "train"} | settings | {"datasets": list(map(_identity, datasets))}
    ) as folder:
        if not (out / FILE).exists():
            course = COURSES[recipe.model](recipe, datasets, cache or out / "cache", cell)
            torch.manual_seed(recipe.seed)
            network = course.build(**course.design).to(best_device())
            fit(network, partial(course.losses, network), recipe.steps, recipe.seed, folder)
            description = {name: value for name, value in settings.items() if name != "cell"}
            folder.write({FILE: weights_file(network, description | {"design": course.design})})
        (out / CHECKPOINT).unlink(missing_ok=True)
        if cache is None:
            shutil.rmtree(out / "cache", ignore_errors=True)
        figures = means(
            [marks for path in datasets for marks in validation.MARKS[recipe.model](out / FILE, path, cell)]
        )
        folder.write({"summary.json": json_file({"validation": figures} | settings)})
    return figures


def _identity(dataset: Path) -> list[Any]:
    """A dataset that has grown since is another one."""
    return [str(dataset.resolve()), *(path.stat().st_size for path in dataset.glob("scenes.jsonl"))]


def _pooled[Item](read: Callable[[Path, str], list[Item]], datasets: list[Path]) -> list[Item]:
    return [item for path in datasets for item in read(path, "train")]


def _geolang(recipe: Recipe, datasets: list[Path], cache: Path, cell: Cell) -> Course:
    corpus = Corpus(_pooled(read_ocid, datasets), recipe.image_encoder, recipe.text_encoder, cache)
    return Course(
        corpus.design | {"without": recipe.without},
        GeoLanG,
        lambda network, rng: geolang_losses(network, corpus.draw(rng, VIEWS, 1, TEXTS)),
    )


def _triangulang(recipe: Recipe, datasets: list[Path], cache: Path, cell: Cell) -> Course:
    corpus = Corpus(_pooled(read_multiview, datasets), recipe.image_encoder, recipe.text_encoder, cache)

    def losses(network: TrianguLang, rng: np.random.Generator) -> Losses:
        views = min(int(rng.choice([1, 1, 2, 2, 3, 4])), corpus.most_views)  # a cell may have but one camera
        return triangulang_losses(network, corpus.draw(rng, round(VIEWS / views), views, TEXTS))

    return Course(corpus.design | {"without": recipe.without}, TrianguLang, losses)


def _pointnet(recipe: Recipe, datasets: list[Path], cache: Path, cell: Cell) -> Course:
    clouds = Clouds(_pooled(labelled_files, datasets), cell, cache)
    return Course({}, PointNet, lambda network, rng: pointnet_losses(network, clouds.draw(rng, CLOUDS)))


COURSES = {"geolang": _geolang, "triangulang": _triangulang, "pointnet": _pointnet}
