"""Reading datasets of referring expressions: OCID-VLG's layout, and `multiview`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from pydantic import TypeAdapter

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Intrinsics, Scan
from dentpick.cell.task import Task
from dentpick.datasets.formats.ocid import MILLIMETRE

OCID_FOCAL_LENGTH = 570.3  # the usual figure for its camera, an Xtion: the layout itself gives none
TASKS = TypeAdapter(Task)


class Question(NamedTuple):
    """Parts are given by their numbers in the instance masks."""

    text: str
    task: Task | None  # only dentpick's own datasets state one
    answer: int | None
    named: tuple[int, ...]  # the parts of its kind and colour
    ruled_out: tuple[int, ...]  # those that are not in its condition


@dataclass(frozen=True)
class Shot:
    rgb: Path
    depth: Path
    parts: Path
    defects: Path  # need not exist
    focal_length: float
    depth_step: float
    T_world_camera: Array | None = None

    def scan(self) -> Scan:
        depth, colors = _image(self.depth), _image(self.rgb, "RGB")
        if colors.shape[:2] != depth.shape:
            raise InputError(f"{self.rgb} is not the size of {self.depth}")
        (height, width), focal = depth.shape, self.focal_length
        lens = Intrinsics(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
        metres = np.where(depth > 0, depth * np.float32(self.depth_step), np.float32(np.nan))
        return Scan(
            lens.back_project(metres), (height, width), colors.reshape(-1, 3), lens, origin_stated=True
        )

    def instances(self) -> Array:
        return _image(self.parts)

    def damage(self) -> Array | None:
        return _image(self.defects) > 0 if self.defects.exists() else None


@dataclass(frozen=True)
class Example:
    shots: list[Shot]
    questions: list[Question] = field(default_factory=list)
    kinds: dict[int, str] = field(default_factory=dict)
    rectangles: dict[int, Array] = field(default_factory=dict)  # four corners each, in the first shot
    centers: dict[int, Array] = field(default_factory=dict)  # in the world


def read_ocid(folder: Path, split: str) -> list[Example]:
    path, examples = folder / f"refer/multiple/{split}_expressions.json", dict[str, Example]()
    if not path.is_file():
        raise InputError(
            f"{folder} is no dataset in the ocid-vlg format: it has no {path.relative_to(folder)}"
        )
    with _reading(path):
        for item in json.loads(path.read_bytes())["data"]:
            if item["image_filename"] not in examples:
                examples[item["image_filename"]] = Example([_ocid_shot(folder, item)])
            example, answer = examples[item["image_filename"]], int(item["answer"])
            task = TASKS.validate_python(item["program"][0]) if "ruled_out" in item else None
            example.questions.append(
                Question(item["question"], task, answer, (answer,), tuple(item.get("ruled_out", ())))
            )
            example.kinds[answer] = item["target"]
            example.rectangles[answer] = np.array(item["grasps"], np.float32).reshape(-1, 4, 2)
    return list(examples.values())


def read_multiview(folder: Path, split: str) -> list[Example]:
    if not any(folder.glob("*/*/scene.json")):
        raise InputError(f"{folder} is no dataset in the multiview format: it has no SPLIT/SCENE/scene.json")
    return [_multiview_scene(path) for path in sorted(folder.glob(f"{split}/*/scene.json"))]


def _ocid_shot(folder: Path, item: dict[str, Any]) -> Shot:
    sequence, name = item["image_filename"].split(",")
    rgb, depth, parts, defects = (
        folder / sequence / kind / name
        for kind in ("rgb", "depth", "seg_mask_instances_combi", "seg_mask_defects")
    )
    return Shot(rgb, depth, parts, defects, item.get("focal_length", OCID_FOCAL_LENGTH), MILLIMETRE)


def _multiview_scene(path: Path) -> Example:
    with _reading(path):
        scene, shots = json.loads(path.read_bytes()), []
        for number, view in enumerate(scene["views"]):
            rgb, depth, parts, defects = (
                path.parent / kind / f"{number:02}.png" for kind in ("rgb", "depth", "parts", "defects")
            )
            pose = np.array(view["T_world_camera"])
            shots.append(Shot(rgb, depth, parts, defects, view["fx"], scene["depth_scale"], pose))
        questions = [
            Question(
                e["text"],
                TASKS.validate_python(e["task"]),
                e["part"],
                tuple(e["named"]),
                tuple(e["ruled_out"]),
            )
            for e in scene["expressions"]
        ]
        kinds = {part["id"]: part["kind"] for part in scene["parts"]}
        centers = {part["id"]: np.array(part["T_world_part"])[:3, 3] for part in scene["parts"]}
    return Example(shots, questions, kinds, centers=centers)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise InputError(f"{path} cannot be read: {cause}") from error


def _image(path: Path, mode: str | None = None) -> Array:
    with Image.open(path) as image:
        return np.array(image.convert(mode) if mode else image)
