"""From a depth image to points."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dentpick.cell.arrays import Array
from dentpick.cell.errors import InputError
from dentpick.cell.scan import Intrinsics
from dentpick.perception.files.cloud import Cloud
from dentpick.perception.files.units import FARTHEST

Lens = Intrinsics | ArrayLike | Path  # fx, fy, cx and cy, a 3×3 matrix, or text or a file that gives either
NEAREST = 0.02
MATRIX_KEYS = ("intrinsic_matrix", "camera_matrix", "cam_K", "K", "k")


def back_projected(image: Array, lens: Lens | None, depth_scale: float | None, unit: float | None) -> Cloud:
    if lens is None:
        raise InputError("a depth image needs --intrinsics: fx,fy,cx,cy in pixels, or a file that holds them")
    intrinsics = _intrinsics(lens, *image.shape)
    if depth_scale is not None:
        if not 0 < depth_scale < math.inf:
            raise InputError("--depth-scale must be a positive number")
        unit = min(depth_scale, 1 / depth_scale)  # RealSense says 0.001 where Open3D says 1000
    whole = image.dtype.kind != "f"
    if whole and unit is None:
        raise InputError("a depth image needs --depth-scale: 0.001 if it counts millimetres")
    valid = (image > 0) & (image < (np.iinfo(image.dtype).max if whole else np.inf))
    if unit and valid.any() and not NEAREST < (distance := unit * np.median(image[valid])) < FARTHEST:
        raise InputError(f"that scale puts the scene {distance:.3g} m away: --depth-scale is metres a step")
    points = intrinsics.back_project(np.where(valid, image, np.float32(np.nan)))
    return Cloud(points, (intrinsics.height, intrinsics.width), unit=unit, intrinsics=intrinsics)


def _intrinsics(lens: Lens, height: int, width: int) -> Intrinsics:
    if isinstance(lens, Intrinsics):
        lens = (lens.fx, lens.fy, lens.cx, lens.cy)
    try:
        numbers = np.array(_parsed(lens) if isinstance(lens, str | Path) else lens, float).ravel()
    except ValueError, TypeError, KeyError, OSError:
        numbers = np.empty(0)
    if len(numbers) == 9:
        matrix = numbers.reshape(3, 3)
        matrix = matrix.T if matrix[2, :2].any() else matrix  # Open3D and MATLAB store columns first
        numbers = matrix[[0, 1, 0, 1], [0, 1, 2, 2]]
    if len(numbers) != 4 or not np.isfinite(numbers).all():
        raise InputError("--intrinsics must be fx,fy,cx,cy, or an existing file with those or a 3×3 matrix")
    fx, fy, cx, cy = numbers.tolist()
    centred = abs(cx / width - 0.5) < 0.2 and abs(cy / height - 0.5) < 0.2
    if not (centred and fx > 0.1 * width and 0.7 < fy / fx < 1.4):
        raise InputError(
            f"fx {fx:g}, fy {fy:g}, cx {cx:g} and cy {cy:g} do not suit a {width}×{height} image"
        )
    return Intrinsics(width, height, fx, fy, cx, cy)


def _parsed(lens: str | Path) -> Any:
    text = Path(lens).read_text(encoding="utf-8-sig") if Path(lens).is_file() else str(lens)
    if not text.lstrip().startswith(("{", "[")):
        return text.replace(",", " ").split()
    content = json.loads(text)
    if not isinstance(content, dict):
        return content
    if key := next((key for key in MATRIX_KEYS if key in content), None):
        return content[key]
    content = {"cx": content.get("ppx"), "cy": content.get("ppy")} | content
    return [content[key] for key in ("fx", "fy", "cx", "cy")]
