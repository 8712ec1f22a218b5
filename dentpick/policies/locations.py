"""What "left", "front" and the like single out."""

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.task import Location
from dentpick.cell.transforms import Z, cross, invert, unit
from dentpick.policies.workspace import Workspace

TIE = 0.002  # closer than this, the measurement cannot say which is farther out
CLEARLY_ACROSS = 0.02
CLEARLY_OFF_CENTER = 0.1
DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "front": (0, -1), "back": (0, 1)}


def _view(workspace: Workspace) -> tuple[Array, Array, Array]:
    """The middle of the view, the direction to the viewer's right, and the viewer's eye."""
    table, viewpoint = workspace.inspection.table, workspace.cell.camera.viewpoint
    T_world_table = workspace.T_world_scan @ invert(table.T_table_scan)
    middle = T_world_table[:3, 3]
    if viewpoint is None:
        return middle, T_world_table[:3, 0], workspace.sensor
    return middle, unit(cross(middle - viewpoint, Z)), np.array(viewpoint)


def direction_of(side: Location, workspace: Workspace) -> Array:
    """Level, in the world."""
    _, right, _ = _view(workspace)
    return np.array(DIRECTIONS[side]) @ np.array([right, cross(Z, right)])


def apparent_positions(workspace: Workspace) -> Array:
    """Each part's offset from the middle of the view: to the right as pictured, and away from the viewer."""
    middle, right, eye = _view(workspace)
    gaze = middle - eye
    offsets = np.array([part.center for part in workspace.parts]).reshape(-1, 3) - middle
    perspective = (gaze @ gaze) / ((offsets + gaze) @ gaze)
    return np.column_stack([offsets @ right * perspective, offsets @ cross(Z, right)])


def remoteness(positions: Array, location: Location) -> Array:
    """Least for the part that is most at that location."""
    return np.linalg.norm(positions, axis=1) if location == "center" else -positions @ DIRECTIONS[location]


def is_clearly_elsewhere(positions: Array, index: int, location: Location) -> bool:
    """A part on the wrong side of the view still counts if all the others are farther that way."""
    distances = remoteness(positions, location)
    if len(positions) > 1 and distances.argmin() == index:
        return False
    return bool(distances[index] > (CLEARLY_OFF_CENTER if location == "center" else CLEARLY_ACROSS))


def lie_in(positions: Array, location: Location) -> list[bool | None]:
    """Whether each is in that half of the view, or near its middle."""
    limit = CLEARLY_OFF_CENTER if location == "center" else 0.0
    return [is_below(distance, limit) for distance in remoteness(positions, location)]


def is_below(length: float, limit: float) -> bool | None:
    """None where the two are too close to tell."""
    return None if abs(length - limit) < TIE else bool(length < limit)
