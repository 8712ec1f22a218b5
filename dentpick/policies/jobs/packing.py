"""Where in a bin or tray the next part may go."""

from collections.abc import Iterable

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.places import Place
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import Z
from dentpick.policies.workspace import Workspace

STEP = 0.015  # between the spots tried in a bin
ROOM = 0.014  # around a part, for a finger


class Stowage:
    """The parts that have been put in places. Each is added before it is let go."""

    def __init__(self, solids: Iterable[Solid] = ()) -> None:
        self.solids = list(solids)

    def add(self, solid: Solid) -> None:
        self.solids.append(solid)


def free_spots(place: Place, solid: Solid, workspace: Workspace) -> Array:
    """A tray's empty slots in order, or the spots of a bin with room all round, from one corner."""
    taken = [*workspace.stowed, *(part.solid for part in workspace.parts if part.solid is not solid)]
    taken = [other for other in taken if place.holds(other.center)]
    if place.slots:
        spots = place.slot_centers
        return np.delete(spots, [slot_at(place, other.center) - 1 for other in taken], axis=0)
    radius = _radius(solid)
    reach = np.maximum(np.divide(place.size, 2) - radius - ROOM * (place.wall_height > 0), 0)
    xs, ys = (np.linspace(-each, each, int(2 * each / STEP) + 1) for each in reach)
    spots = place.center + np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    for other in taken:
        spots = spots[np.linalg.norm(spots - other.center[:2], axis=1) > radius + _radius(other) + ROOM]
    return np.asarray(spots)


def slot_at(place: Place, point: Array) -> int:
    """Counted from 1."""
    return int(np.linalg.norm(place.slot_centers - point[:2], axis=1).argmin()) + 1


def _radius(solid: Solid) -> float:
    """Of its footprint, however it is turned about the vertical."""
    points, _ = solid.surface(0.01)
    offsets = points - solid.center
    return float(np.linalg.norm(offsets - np.outer(offsets[:, 2], Z), axis=1).max())
