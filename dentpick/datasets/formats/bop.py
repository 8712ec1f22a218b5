"""BOP's layout, in millimetres: a folder for each scene, with an image for each view."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from dentpick.batches.folder import Content, json_file
from dentpick.batches.journal import Item, Record
from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.transforms import invert
from dentpick.datasets.encoding import DEPTH_STEP, depth_png, png, streamed, streamed_pairs
from dentpick.datasets.formats.bop_models import MM, BopModel, named_models, placed_model
from dentpick.datasets.record import Patch, SceneRecord, View, listed
from dentpick.sim.camera import lens_of
from dentpick.sim.raster import Frame

LEAST_VISIBLE = 0.1  # of a target's silhouette, as in the BOP challenge


def scene(record: SceneRecord) -> Item:
    placed = [placed_model(record, i) for i in range(len(record.workpieces))]
    own = [model for model, _ in placed if model.name is None]
    folder, files = f"{record.split}/{record.index:06}", dict(model.file() for model in own)
    tables: dict[str, dict[str, Any]] = {"scene_camera": {}, "scene_gt_info": {}, "scene_gt": {}}
    targets: list[Record] = []
    for number, view in enumerate(record.views):
        T_camera_world, lens = invert(view.T_world_camera), view.lens
        images = {f"defects/{number:06}": view.defect_kinds(), f"rgb/{number:06}": view.rgb}
        infos = []
        for i, silhouette in enumerate(_silhouettes(view)):
            images[f"mask/{number:06}_{i:06}"] = silhouette * np.uint8(255)
            images[f"mask_visib/{number:06}_{i:06}"] = (view.frame.instances == i + 1) * np.uint8(255)
            infos.append(_info(Patch.of(silhouette), view.sightings[i].part, view.depth))
        files[f"{folder}/depth/{number:06}.png"] = depth_png(view.depth)
        files |= {f"{folder}/{name}.png": png(image) for name, image in images.items()}
        matrix = [lens.fx, 0.0, lens.cx, 0.0, lens.fy, lens.cy, 0.0, 0.0, 1.0]
        camera = {"cam_K": matrix, "depth_scale": DEPTH_STEP * MM} | _pose(T_camera_world, "w2c")
        poses = [{"obj_id": model.id} | _pose(T_camera_world @ T, "m2c") for model, T in placed]
        for table, value in zip(tables.values(), (camera, infos, poses), strict=True):
            table[str(number)] = value
        visible = Counter(
            p["obj_id"] for p, i in zip(poses, infos, strict=True) if i["visib_fract"] >= LEAST_VISIBLE
        )
        targets += [
            {"scene_id": record.index, "im_id": number, "obj_id": id, "inst_count": count}
            for id, count in visible.items()
        ]
    files |= {f"{folder}/{name}.json": json_file(table) for name, table in tables.items()}
    return Item({"models": _infos(own), "targets": targets}, files)


def index(scenes: Iterable[Record], cell: Cell) -> dict[str, Content]:
    named = named_models(cell)
    infos = chain(
        _infos(named).items(), (pair for each in scenes for pair in each["entries"]["models"].items())
    )
    targets = (target for each in scenes if each["split"] == "test" for target in each["entries"]["targets"])
    return {
        **dict(model.file() for model in named),
        "models/models_info.json": streamed_pairs(infos),
        "test_targets_bop19.json": streamed(targets),
        "camera.json": json_file(vars(lens_of(cell.camera)) | {"depth_scale": DEPTH_STEP * MM}),
    }


def _infos(models: list[BopModel]) -> Record:
    return {str(model.id): model.info() for model in models}


def _pose(T: Array, suffix: str) -> Record:
    return {f"cam_R_{suffix}": listed(T[:3, :3].ravel()), f"cam_t_{suffix}": listed(T[:3, 3] * MM, 6)}


def _silhouettes(view: View) -> Iterator[Array]:
    """Each part's mask if nothing stood before it."""
    frame = Frame.empty(view.lens)
    for number, workpiece in enumerate(view.workpieces, 1):
        frame.depth.fill(np.inf)
        frame.draw(workpiece.mesh, invert(view.T_world_camera) @ workpiece.solid.pose, (0, 0, 0), number)
        yield frame.instances == number


def _info(whole: Patch, visible: Patch, depth: Array) -> Record:
    return {
        "bbox_obj": whole.box if visible.pixels else [-1] * 4,
        "bbox_visib": visible.box if visible.pixels else [-1] * 4,
        "px_count_all": whole.pixels,
        "px_count_valid": int(np.isfinite(whole.under(depth)[whole.mask]).sum()),
        "px_count_visib": visible.pixels,
        "visib_fract": visible.pixels / max(whole.pixels, 1),
    }
