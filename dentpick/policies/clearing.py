"""Setting aside, one at a time, the parts that keep the gripper from the one that is wanted."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from dentpick.cell.places import Place
from dentpick.cell.solid import Solid
from dentpick.cell.transforms import apply
from dentpick.perception.parts import Part
from dentpick.perception.robust import some
from dentpick.policies.blockers import blockers, burdens, crowd, is_free
from dentpick.policies.grasps import Grasp, tight_grasps
from dentpick.policies.routes import Route, first_route
from dentpick.policies.workspace import Workspace

ELBOW_ROOM = 0.05  # between a part set aside and any other: it hides nothing, and can be picked again
TABLE_SAMPLES, SPOTS_TRIED = 6000, 3
ON_TABLE, WIDEST_HOLE = 0.006, 0.012
RING = np.exp(2j * np.pi * np.arange(10) / 10)


def route_aside(wanted: list[Part], workspace: Workspace, failed: list[Grasp]) -> Route | None:
    """The first move towards freeing one of the wanted parts. None if moving others would not help."""
    hopeful = [part for part in wanted if _can_be_freed(part, workspace)]
    for in_the_way, last_resort in (blockers, False), (crowd, False), (blockers, True):
        for other in _outwards(hopeful, in_the_way, workspace):
            if route := _way_aside(other, workspace, failed, last_resort):
                return route
    return None


def _outwards(
    parts: list[Part], in_the_way: Callable[[Part, Workspace], list[Part]], workspace: Workspace
) -> Iterator[Part]:
    """What is in the way of the parts, then what is in the way of that, and so on."""
    queue, seen = deque(parts), set(parts)
    while queue:
        for other in in_the_way(queue.popleft(), workspace):
            if other not in seen:
                seen.add(other)
                queue.append(other)
                yield other


def _way_aside(part: Part, workspace: Workspace, failed: list[Grasp], last_resort: bool) -> Route | None:
    """Only as a last resort is a wedged part moved, or one whose shape is unknown."""
    if not is_free(part, workspace) or (part.kind == "other" and not last_resort):
        return None
    fresh = (grasp for grasp in tight_grasps(part, workspace) if not any(map(grasp.resembles, failed)))
    grasps = [replace(grasp, may_rub=last_resort) for grasp in fresh]
    spots = bare_spots(part, workspace) if grasps else []
    return next(filter(None, (first_route([(part, grasps)], spot, workspace) for spot in spots)), None)


def _can_be_freed(part: Part, workspace: Workspace) -> bool:
    """Played through in thought first, so that nothing is moved in vain."""
    while not _can_be_gripped(part, workspace):
        loose = [
            other for other in workspace.parts if other.id != part.id and _can_be_gripped(other, workspace)
        ]
        if not loose:
            return False
        workspace = workspace.without(*loose)
    return True


def _can_be_gripped(part: Part, workspace: Workspace) -> bool:
    """A hidden side will show once the others are gone."""
    return not burdens(part, workspace) and (part.is_partly_hidden or bool(tight_grasps(part, workspace)))


def bare_spots(part: Part, workspace: Workspace) -> list[Place]:
    """On table that the camera saw to be bare, outside the cell's places, nearest first."""
    points = apply(workspace.T_world_scan, some(workspace.inspection.scan.points, TABLE_SAMPLES))
    bare = points[np.abs(points[:, 2]) < ON_TABLE] * (1, 1, 0)
    radius = float(np.linalg.norm(part.size)) / 2
    taken = [other.solid for other in workspace.parts]
    taken += [Solid.box((*place.size, 1), (*place.center, 0)) for place in workspace.cell.places.values()]
    spots = bare
    for solid in taken:
        level = spots + np.array([0, 0, max(solid.center[2], 0)])
        spots = spots[solid.distance(level) > radius + ELBOW_ROOM]
    around = (spots[:, :1] + 1j * spots[:, 1:2]) + np.outer([0.6, 1.3], radius * RING).ravel()
    gaps, _ = KDTree(bare[:, :2]).query(np.stack([around.real, around.imag], axis=-1))
    spots = spots[gaps.max(axis=1) < WIDEST_HOLE]
    chosen: list[Place] = []
    while len(spots) and len(chosen) < SPOTS_TRIED:
        x, y, _ = nearest = spots[np.linalg.norm(spots - part.center, axis=1).argmin()]
        chosen.append(Place(center=(x, y)))
        spots = spots[np.linalg.norm(spots - nearest, axis=1) > 2 * radius]
    return chosen
