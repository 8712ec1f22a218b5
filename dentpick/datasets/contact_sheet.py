"""A dataset's first pictures on one sheet, with their labels drawn in."""

import math
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dentpick.datasets.encoding import png
from dentpick.datasets.record import SceneRecord, View

TILES, COLUMNS, TILE_WIDTH, CAPTION = 12, 4, 480, 24
INKS = {"dent": (255, 70, 60), "scratch": (255, 200, 0)}
OUTLINE, PAPER, ROOM = (90, 255, 160), (24, 26, 30), 5


def contact_sheet(records: Iterable[SceneRecord]) -> bytes:
    tiles = [_tile(view, record.split) for record in records for view in record.views][:TILES]
    width, height = tiles[0].size
    sheet = Image.new(
        "RGB", (width * min(len(tiles), COLUMNS), height * math.ceil(len(tiles) / COLUMNS)), PAPER
    )
    for number, tile in enumerate(tiles):
        sheet.paste(tile, (number % COLUMNS * width, number // COLUMNS * height))
    return png(np.asarray(sheet))


def _tile(view: View, split: str) -> Image.Image:
    rgb, parts = view.rgb.copy(), view.frame.instances
    rgb[1:, 1:][(parts[1:, 1:] != parts[:-1, 1:]) | (parts[1:, 1:] != parts[1:, :-1])] = OUTLINE
    zoom = TILE_WIDTH / view.lens.width
    picture = Image.fromarray(rgb).resize(
        (TILE_WIDTH, round(view.lens.height * zoom)), Image.Resampling.BILINEAR
    )
    tile = Image.new("RGB", (picture.width + 2, picture.height + CAPTION), PAPER)
    tile.paste(picture, (1, 0))
    pen, font, hidden = ImageDraw.Draw(tile), ImageFont.load_default(13), 0
    for workpiece, sighting in zip(view.workpieces, view.sightings, strict=True):
        for defect, patch in zip(workpiece.defects, sighting.defects, strict=True):
            hidden += not patch.pixels
            if patch.pixels:
                (x, y, width, height), ink = np.multiply(patch.box, zoom), INKS[defect.kind]
                pen.rectangle((x - ROOM, y - ROOM, x + width + ROOM, y + height + ROOM), outline=ink)
                pen.text(
                    (x + width / 2, y - ROOM - 2),
                    defect.kind,
                    ink,
                    font,
                    "md",
                    stroke_width=1,
                    stroke_fill=PAPER,
                )
    caption = f"{view.name}, {split}" + f", hidden defects: {hidden}" * bool(hidden)
    pen.text((6, picture.height + CAPTION / 2), caption, "white", font, "lm")
    return tile
