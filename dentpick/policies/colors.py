"""The names of a part's colour, as a camera sees it under uneven light."""

import colorsys

import numpy as np

from dentpick.cell.arrays import Array

# Neighbouring ranges overlap where people would disagree; a colour there has both names.
HUES = {  # degrees
    "red": (-22, 18),
    "orange": (14, 44),
    "yellow": (40, 74),
    "green": (68, 175),
    "blue": (185, 260),
    "purple": (254, 320),
}
BRIGHTNESSES = {"black": (0.0, 0.28), "gray": (0.22, 0.82), "white": (0.7, 1.0)}
SURELY_TINTED, SURELY_NEUTRAL = 0.35, 0.22  # saturation
LEAST_CHROMA = 0.08  # in the dark, saturation is noise
WELL_LIT = 90  # the percentile of brightness that is out of the shade, but short of the highlights


def color_names(colors: Array) -> set[str]:
    """Every name that may fit these RGB bytes. Shading changes their brightness, but hardly their hue."""
    hue, saturation, value = colorsys.rgb_to_hsv(*np.median(colors, axis=0) / 255)
    if saturation * value < LEAST_CHROMA:
        saturation = 0.0
    brightness = np.percentile(colors.max(axis=1), WELL_LIT) / 255
    tints = {name for name, (low, high) in HUES.items() if (hue * 360 - low) % 360 <= high - low}
    neutrals = {name for name, (low, high) in BRIGHTNESSES.items() if low <= brightness <= high}
    if saturation < SURELY_NEUTRAL:
        return neutrals
    return tints if saturation > SURELY_TINTED else tints | neutrals
