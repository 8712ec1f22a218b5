"""Which parts stand in the way of picking another."""

import numpy as np

from dentpick.cell.transforms import Z, unit
from dentpick.perception.parts import Part
from dentpick.perception.separation.primitives import is_leaning
from dentpick.policies.grasps import rank_grasps
from dentpick.policies.workspace import Workspace

CONTACT = 0.005  # allows for a top that is hidden
UPWARD = 0.3
WITHIN_THE_GRIPPERS_WAY = 0.07


def is_free(part: Part, workspace: Workspace) -> bool:
    """It is one part, its size is not a guess, and nothing lies on it."""
    return part.is_one_body and not part.is_partly_hidden and not burdens(part, workspace)


def blockers(part: Part, workspace: Workspace) -> list[Part]:
    """The parts to move before this one can be picked, the most helpful first."""
    if on_top := burdens(part, workspace):
        return on_top
    if part.is_partly_hidden:
        return _screens(part, workspace)
    near = crowd(part, workspace)
    essential = list(near)
    for other in near[::-1]:  # leave each where it is, if a grasp remains without moving it
        rest = [each for each in essential if each is not other]
        if rank_grasps(part, workspace.without(*rest)).grasps:
            essential = rest
    return essential or _neighbours(part, workspace, CONTACT)  # these can keep it from being lifted


def is_in_a_heap(part: Part, workspace: Workspace) -> bool:
    return bool(_neighbours(part, workspace, 2 * CONTACT))


def crowd(part: Part, workspace: Workspace) -> list[Part]:
    """Where parts block one another in a ring, moving any of these can open it."""
    return _neighbours(part, workspace, WITHIN_THE_GRIPPERS_WAY)


def burdens(part: Part, workspace: Workspace) -> list[Part]:
    """The parts that lie or lean on it."""
    found = []
    for other in _neighbours(part, workspace, CONTACT):
        if -other.solid.extreme(-Z) > CONTACT or is_leaning(other.solid):
            gaps, normals = part.solid.distance_and_normal(workspace.surfaces[other.id])
            above = other.solid.centroid[2] > part.solid.centroid[2]
            if above and ((gaps < CONTACT) & (normals[:, 2] > UPWARD)).any():
                found.append(other)
    return found


def _neighbours(part: Part, workspace: Workspace, within: float) -> list[Part]:
    """Nearest first."""
    gaps = {
        other: part.solid.distance(workspace.surfaces[other.id]).min()
        for other in workspace.parts
        if other.id != part.id
        and part.solid.distance(other.center[None])[0] < np.linalg.norm(other.size) / 2 + within
    }
    return sorted((other for other in gaps if gaps[other] < within), key=gaps.__getitem__)


def _screens(part: Part, workspace: Workspace) -> list[Part]:
    """The parts between it and the camera, by how much they hide."""
    points = workspace.surfaces[part.id]
    rays = unit(workspace.sensor - points)
    hidden = {
        other: np.isfinite(other.solid.trace(points, rays, 1.0)).sum()
        for other in workspace.parts
        if other.id != part.id
    }
    return sorted((other for other in hidden if hidden[other]), key=lambda other: -hidden[other])
