"""One part as a picture: the view that told most, and its fused defect map from six sides."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dentpick.cell.arrays import Array
from dentpick.cell.transforms import X, Y, Z, frame_with_z, unit
from dentpick.perception.fusion.survey import Survey
from dentpick.perception.picture import CAPTION_HEIGHT, SHADE, heated, splat

PANEL = 170  # pixels
SIDES = {"top": (-Z, X), "+x": (-X, Y), "+y": (-Y, -X), "underside": (Z, X), "-x": (X, -Y), "-y": (Y, X)}
UNSEEN = (70, 110, 200)
FILL = 0.8  # of a panel


def survey_sheet(survey: Survey, caption: str) -> Image.Image:
    sheet = Image.new("RGB", (5 * PANEL, 2 * PANEL + CAPTION_HEIGHT), SHADE)
    pen, font, span = ImageDraw.Draw(sheet), ImageFont.load_default(14), float(survey.part.size.max())
    view = survey.telling
    points, gaze = view.part.points - view.part.center, unit(view.part.center - view.sensor)
    colors = np.full((len(points), 3), 170) if view.colors is None else view.colors
    photo = heated(colors, view.part.defect_map * (view.part.defect_map >= 0.5)) * 0.5 + 0.5 * colors
    panel = _panel(points @ frame_with_z(gaze), photo, 1.3 * span, 2 * PANEL, 1.2 * view.pitch)
    sheet.paste(panel, (0, CAPTION_HEIGHT))
    gap = 0.9 * (survey.part.solid.area / len(survey.spots)) ** 0.5
    for index, (name, (way, right)) in enumerate(SIDES.items()):
        facing = -survey.normals @ way
        plain = np.where(survey.is_seen[:, None], 215, UNSEEN) * (0.5 + 0.5 * facing[:, None])
        front, corner = facing > 0.02, ((2 + index % 3) * PANEL, CAPTION_HEIGHT + index // 3 * PANEL)
        shades = heated(plain, survey.heat * (survey.heat >= 0.5))
        sheet.paste(
            _panel(survey.spots[front] @ frame_with_z(way, right), shades[front], span, PANEL, gap), corner
        )
        pen.text((corner[0] + PANEL / 2, corner[1] + 6), name, "silver", font, "mm")
    pen.text((10, sheet.height - 12), "right: all views fused; blue was not seen", "silver", font, "lm")
    pen.text((10, CAPTION_HEIGHT / 2), caption.replace("×", "x"), "white", font, "lm")
    return sheet


def _panel(points: Array, colors: Array, span: float, size: int, gap: float) -> Image.Image:
    """Seen along z, with gaps between the points filled."""
    scale, far_first = FILL * size / span, np.argsort(-points[:, 2])
    column, row = (points[far_first, :2] * scale + size / 2).astype(int).T
    return Image.fromarray(splat(row, column, colors[far_first], (size, size), gap * scale, SHADE))
