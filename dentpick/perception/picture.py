"""A scan as a picture, with its defect heat map and each part's verdict."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import distance_transform_edt

from dentpick.cell.arrays import Array
from dentpick.cell.scan import Intrinsics
from dentpick.cell.transforms import apply, frame_with_z, invert, rigid
from dentpick.perception.inspection import Inspection
from dentpick.perception.labels import label_center, pixels_under
from dentpick.perception.parts import Part
from dentpick.perception.robust import some
from dentpick.perception.view import point_pitch

Ink = tuple[int, int, int]
WIDTH, CAPTION_HEIGHT = 1120, 36
INKS = {"defective": (255, 120, 100), "clean": (130, 235, 150), "unsure": (255, 210, 90)}
PLAIN_TABLE, NO_RETURN, SHADE = (84, 96, 108), (40, 44, 52), (24, 26, 30)
HEAT_STOPS = (0.0, 0.5, 1.0), ((255, 230, 90), (255, 170, 30), (225, 20, 30))


class ScanPicture:
    """Drawn from where the sensor was. Positions are given in the scan's frame."""

    def __init__(self, inspection: Inspection) -> None:
        scan = inspection.scan
        valid = np.flatnonzero(np.isfinite(scan.points[:, 2]))
        self._T_view_scan, self._lens = _framing(inspection, valid)
        self._zoom = WIDTH / max(self._lens.width, self._lens.height)
        size = round(self._lens.width * self._zoom), round(self._lens.height * self._zoom)
        column, row = np.floor(self._project(scan.points[valid]) / self._zoom).astype(int).T
        shape = self._lens.height, self._lens.width
        pixels = splat(row, column, point_colors(inspection)[valid], shape, 1.5, NO_RETURN)
        self.image = Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC)
        self._pen, self._font = ImageDraw.Draw(self.image), ImageFont.load_default(15)
        taken = self._project(scan.points[some(np.flatnonzero(inspection.labels), 2000)])
        for part in inspection.parts:
            taken = np.vstack([taken, self._label(part, taken)])

    def mark_grasp(self, pose: Array, width: float) -> None:
        for line in grasp_outline(pose, width):
            self._pen.line(self._project(line).ravel().tolist(), (70, 220, 255), 3, "curve")

    def caption(self, text: str) -> None:
        self._pen.rectangle((0, 0, self.image.width, CAPTION_HEIGHT), SHADE)
        self._pen.text((12, 18), text, "white", ImageFont.load_default(18), "lm")

    def _project(self, points: Array) -> Array:
        return (self._lens.project(apply(self._T_view_scan, points)) + 0.5) * self._zoom

    def _label(self, part: Part, taken: Array) -> Array:
        """Clear of the `taken` pixels, with a line to the part. Returns those that it takes."""
        details = (defect.describe().replace("×", "x") for defect in part.defects[:3])
        text, ink = "\n".join([f"{part.id} {part.kind}: {part.verdict}", *details]), INKS[part.verdict]
        style: dict[str, Any] = {"font": self._font, "anchor": "mm", "align": "center", "stroke_width": 2}
        size = 2 * np.array(self._pen.multiline_textbbox((0, 0), text, **style)[2:])
        outline = self._project(some(part.points, 500))
        center = label_center(outline, size, taken, np.array([0, CAPTION_HEIGHT]), np.array(self.image.size))
        spot = outline[np.linalg.norm(outline - outline.mean(axis=0), axis=1).argmin()]
        self._pen.line([*spot.clip(center - size / 2, center + size / 2), *spot], ink)
        self._pen.ellipse([*(spot - 2), *(spot + 2)], ink)
        self._pen.multiline_text(tuple(center), text, ink, stroke_fill=SHADE, **style)
        return pixels_under(center, size)


def _framing(inspection: Inspection, valid: Array) -> tuple[Array, Intrinsics]:
    """The scan's own camera, or one at the sensor that takes it all in at about one pixel a point."""
    scan = inspection.scan
    if scan.intrinsics:
        return np.eye(4), scan.intrinsics
    right, *_, middle = invert(inspection.table.T_table_scan)[:3].T
    T_view_scan = invert(rigid(frame_with_z(middle - scan.origin, right), scan.origin))
    seen = apply(T_view_scan, scan.points[some(valid, 400_000)])
    seen = seen[seen[:, 2] > 0.2 * np.linalg.norm(seen, axis=1)]
    flat = seen[:, :2] / seen[:, 2:]
    low, extent = flat.min(axis=0), np.ptp(flat, axis=0)
    focal = min(1 / point_pitch(flat - low), WIDTH / extent.max())
    width, height = (extent * focal + 1).astype(int).tolist()
    return T_view_scan, Intrinsics(width, height, focal, focal, *(-low * focal))


def grasp_outline(pose: Array, width: float) -> list[Array]:
    """The fingers and the wrist, as two lines."""
    fingers = [(-width / 2, 0, 0.009), (-width / 2, 0, -0.05), (width / 2, 0, -0.05), (width / 2, 0, 0.009)]
    return [apply(pose, np.array(line)) for line in (fingers, [(0, 0, -0.05), (0, 0, -0.07)])]


def point_colors(inspection: Inspection) -> Array:
    scan = inspection.scan
    colors = np.tile(PLAIN_TABLE, (len(scan.points), 1)) if scan.colors is None else scan.colors.astype(int)
    light = np.array([-0.35, -0.45, 0.82]) @ inspection.table.T_table_scan[:3, :3]
    for part in inspection.parts:
        if scan.colors is None and part.shape == "other":  # its solid is only a bounding box
            lit = part.points @ light
            colors[part.indices] = np.interp(lit, (lit.min(), lit.max()), (110, 215))[:, None]
        elif scan.colors is None:
            colors[part.indices] = (
                140 + 80 * (part.solid.distance_and_normal(part.points)[1] @ light)[:, None]
            )
        colors[part.indices] = heated(colors[part.indices], part.defect_map)
    return colors


def heated(colors: Array, defect_map: Array) -> Array:
    stops, inks = HEAT_STOPS
    heat = np.column_stack([np.interp(defect_map, stops, channel) for channel in zip(*inks, strict=True)])
    opacity = np.where(defect_map >= 0.5, 1.0, defect_map)[:, None]
    return np.asarray(opacity * heat + (1 - opacity) * colors)


def splat(
    row: Array, column: Array, colors: Array, shape: tuple[int, int], reach: float, ground: Ink
) -> Array:
    """Each pixel takes the colour of the nearest point within reach. Later points cover earlier ones."""
    inside = (row >= 0) & (row < shape[0]) & (column >= 0) & (column < shape[1])
    pixels, empty = np.zeros((*shape, 3), np.uint8), np.ones(shape, bool)
    pixels[row[inside], column[inside]], empty[row[inside], column[inside]] = colors[inside], False
    gap, nearest = distance_transform_edt(empty, return_indices=True)
    return np.where(gap[..., None] < reach, pixels[tuple(nearest)], ground).astype(np.uint8)
