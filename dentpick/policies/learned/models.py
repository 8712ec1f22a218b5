"""Trained models by name."""

from functools import lru_cache
from pathlib import Path

from dentpick.cell.errors import InputError
from dentpick.cell.shipped import weights_path
from dentpick.cell.weights import description_of, load_network
from dentpick.policies.learned.geolang import GeoLanG
from dentpick.policies.learned.grasper import Grasper
from dentpick.policies.learned.locator import Locator
from dentpick.policies.learned.triangulang import TrianguLang


def load_model(name: str | Path) -> Grasper | Locator:
    """`geolang`, `triangulang`, a folder of `dentpick train`, or its weights."""
    path = weights_path(name)
    if not path.is_file():
        raise InputError(
            f'no model "{name}": give geolang, triangulang, or what `dentpick train` made of either'
        )
    return _loaded(path.resolve(), path.stat().st_mtime_ns)


def load_locator(name: str | Path = "triangulang") -> Locator:
    if not isinstance(model := load_model(name), Locator):
        raise InputError(f"{name} is a GeoLanG, which takes one view: several need a TrianguLang")
    return model


@lru_cache(maxsize=4)
def _loaded(path: Path, _modified: int) -> Grasper | Locator:
    model = description_of(path)["model"]
    if model == "pointnet":
        raise InputError(
            f"{path} is a defect detector: give it as inspection.weights, with --detector pointnet"
        )
    if model == "geolang":
        return Grasper(load_network(path, model, GeoLanG))
    return Locator(load_network(path, "triangulang", TrianguLang))
