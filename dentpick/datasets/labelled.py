"""Reading a folder of scans with their labels."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Scan
from dentpick.perception.files import READERS, read_scan

GOOD, MASK_ENDING = "good", ".mask.npy"


@dataclass(frozen=True, eq=False)
class LabelledScan:
    scan: Scan
    parts: Array  # a part's number for each point, 0 for none; with no such labels the scan is one part
    defective: set[int]
    damage: Array | None  # whether each point lies on a defect


def labelled_files(folder: Path, split: str = "test") -> list[Path]:
    """A split of an MVTec 3D-AD or `points` dataset, or scans in `good` and folders beside it."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    if files := sorted([*folder.glob(f"{split}/*/xyz/*.tiff"), *folder.glob(f"*/{split}/*/xyz/*.tiff")]):
        return files
    if (folder / "manifest.json").exists() and (files := sorted(folder.glob(f"{split}/*.ply"))):
        return files
    files = [path for path in sorted(folder.glob("[!.]*/[!.]*")) if _is_scan(path)]
    if not any(map(_is_good, (path.parent for path in files))):
        raise InputError(
            f'{folder} has no scans in a folder "{GOOD}", and no {split} split of mvtec3d or points'
        )
    return files


def read_labelled(path: Path, units: str | None = None) -> LabelledScan:
    scan = read_scan(path, units=units)
    whole = np.ones(len(scan.points), np.uint8)
    if path.parent.name == "xyz":
        label = path.parents[1]
        rgb, mask = (label / name / f"{path.stem}.png" for name in ("rgb", "gt"))
        scan = replace(scan, colors=_pixels(rgb, "RGB", scan) if rgb.exists() else None)
        damage = _pixels(mask, "L", scan)[:, 0] > 0 if mask.exists() else None
        return LabelledScan(scan, whole, set() if _is_good(label) else {1}, damage)
    if (path.parents[1] / "manifest.json").exists():
        from trimesh.exchange.ply import load_ply

        with path.open("rb") as file:
            labels = load_ply(file)["metadata"]["_ply_raw"]["vertex"]["data"]
        damage = labels["defect"] > 0
        return LabelledScan(scan, labels["part"], set(labels["part"][damage].tolist()), damage)
    mask = path.with_name(path.stem + MASK_ENDING)
    damage = _mask(mask, scan) if mask.exists() else None
    return LabelledScan(scan, whole, set() if _is_good(path.parent) else {1}, damage)


def _is_good(folder: Path) -> bool:
    return folder.name.strip().casefold() == GOOD


def _is_scan(path: Path) -> bool:
    """A PNG is taken for a picture: a depth image would need intrinsics."""
    return path.suffix.lower() in READERS.keys() - {".png"} and not path.name.lower().endswith(MASK_ENDING)


def _pixels(path: Path, mode: str, scan: Scan) -> Array:
    with Image.open(path) as image:
        if image.size[::-1] != scan.grid:
            raise InputError(f"{path} is not the size of its scan")
        return np.array(image.convert(mode)).reshape(len(scan.points), -1)


def _mask(path: Path, scan: Scan) -> Array:
    try:
        return np.asarray(np.load(path).reshape(len(scan.points)) > 0)
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{path} must hold one number for each of the scan's {len(scan.points)} points"
        ) from error
