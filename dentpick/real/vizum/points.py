"""From the SDK's points to a scan."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.drivers.cameras import VizumConfig
from dentpick.cell.errors import DeviceError
from dentpick.cell.scan import Scan
from dentpick.real.vizum.codes import NOTHING_SEEN

MILLIMETRE = 0.001


def to_scan(records: Array, config: VizumConfig) -> Scan:
    records = records[np.isfinite(records["xyz"]).all(axis=1) & (records["xyz"][:, 2] > 0)]
    if not len(records):
        raise DeviceError(f"Vizum camera: the sweep was empty: {NOTHING_SEEN}")
    axes = (*config.axes, "z")
    scales = np.array([-MILLIMETRE if axis[0] == "-" else MILLIMETRE for axis in axes], np.float32)
    points = records["xyz"][:, ["xyz".index(axis[-1]) for axis in axes]] * scales
    colors = _colors(records["nRGB"], config.color_order) if "nRGB" in (records.dtype.names or ()) else None
    return Scan(points, colors=colors, origin_stated=True)


def _colors(packed: Array, order: str) -> Array | None:
    """A channel that never varies is a filler: one real cloud has only its red byte filled."""
    channels = [(packed >> 8 * (3 - order.index(name))).astype(np.uint8) for name in "rgb"]
    return np.column_stack(channels) if all(np.ptp(channel) for channel in channels) else None
