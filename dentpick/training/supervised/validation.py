"""How saved weights do on the first scenes of their dataset's validation split."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dentpick.cell.config import Cell
from dentpick.cell.transforms import apply, invert
from dentpick.cell.weights import load_network
from dentpick.datasets.labelled import labelled_files, read_labelled
from dentpick.datasets.referring import read_multiview, read_ocid
from dentpick.datasets.scoring import Detector
from dentpick.evaluation.referring import Marks, grasp_marks, location_marks
from dentpick.perception.table import find_table
from dentpick.policies.learned.geolang import GeoLanG
from dentpick.policies.learned.grasper import Grasper
from dentpick.policies.learned.locator import Locator
from dentpick.policies.learned.sight import FULL, pixels_of, require_picture, sight_of
from dentpick.policies.learned.triangulang import TrianguLang

SCENES = 50


def _geolang(weights: Path, dataset: Path, cell: Cell) -> Iterator[Marks]:
    """The labels stand in for the defect map, since the layout's depth is too coarse to measure a scratch."""
    grasper = Grasper(load_network(weights, "geolang", GeoLanG))
    for example in read_ocid(dataset, "val")[:SCENES]:
        (shot,) = example.shots
        scan, parts = shot.scan(), shot.instances()
        seen, grid = grasper.senses.see([sight_of(find_table(scan), shot.damage())]), require_picture(scan)
        columns, rows = (
            (pixels_of(seen.tokens.blocks[0]).cpu().numpy() * np.divide(grid, FULL)[::-1]).astype(int).T
        )
        for text, _, answer, _, ruled_out in example.questions:
            found = grasper.refer(seen, text, np.isin(parts[rows, columns], ruled_out).tolist(), grid)
            yield grasp_marks(found.mask, found.rectangles, parts == answer, example.rectangles[answer or 0])


def _triangulang(weights: Path, dataset: Path, cell: Cell) -> Iterator[Marks]:
    locator = Locator(load_network(weights, "triangulang", TrianguLang))
    for example in read_multiview(dataset, "val")[:SCENES]:
        views = locator.look([shot.scan() for shot in example.shots], cell)
        parts, T_world_camera = [shot.instances() for shot in example.shots], example.shots[0].T_world_camera
        for text, task, answer, *_ in example.questions:
            assert task
            assert T_world_camera is not None
            found = [(each.masks, each.centroid) for each in locator.locate(views, text, task)[0]]
            if answer is None:
                yield {"absent refused": float(not found)}
            else:
                center = apply(invert(T_world_camera), example.centers[answer])
                yield location_marks(found[0] if found else None, [each == answer for each in parts], center)


def _pointnet(weights: Path, dataset: Path, cell: Cell) -> Iterator[Marks]:
    if not (dataset / "val").is_dir():
        return
    detector = Detector(cell.replace(inspection={"detector": "pointnet", "weights": weights}))
    for labelled in map(read_labelled, labelled_files(dataset, "val")[: 4 * SCENES]):
        for number, (_, verdict) in detector.judge(labelled)[1].items():
            yield {
                "recall" if number in labelled.defective else "false alarms": float(verdict == "defective")
            }


MARKS = {"geolang": _geolang, "triangulang": _triangulang, "pointnet": _pointnet}
