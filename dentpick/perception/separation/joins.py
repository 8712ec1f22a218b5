"""When two stretches of surface belong to one part."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import scipy

from dentpick.cell.arrays import Array
from dentpick.cell.distance import BOX
from dentpick.perception.separation.bodies import GOOD_FIT, SAMPLE, Body, Fitter
from dentpick.perception.separation.guesses import ALIGNED
from dentpick.perception.separation.segments import find_patches, patch_size

SCRAP = 0.15  # of a neighbour's points
BLUR = 8  # tolerances across, below which a stretch of surface has no shape of its own
HIDDEN_LENGTH = 0.2  # how far a solid is followed behind others
LARGEST_BOWL = 0.13  # in radius; beyond this it is a bin
MOST_OF_IT = 0.6


class Bore(NamedTuple):
    axis: Array  # where it stands
    radius: float
    top: float


def joined_up(bodies: list[Body], fitter: Fitter) -> list[Body]:
    one_vessel = partial(_one_vessel, bore_of=cache(partial(_bore, fitter=fitter)))
    for join in partial(_continued, all_bodies=bodies), _one_lump, one_vessel:
        bodies = _merged(bodies, join, fitter)
    return bodies


def _merged(
    bodies: list[Body], join: Callable[[Body, Body, Fitter], Body | None], fitter: Fitter
) -> list[Body]:
    bodies, host = sorted(bodies, key=lambda body: -len(body.members)), 0
    while host < len(bodies):
        pairs = ((k, join(bodies[host], bodies[k], fitter)) for k in range(host + 1, len(bodies)))
        guest, joined = next((pair for pair in pairs if pair[1]), (0, None))
        if joined:
            bodies[host] = joined
            del bodies[guest]
        else:
            host += 1
    return bodies


def _continued(host: Body, guest: Body, fitter: Fitter, all_bodies: list[Body]) -> Body | None:
    """One solid on both sides of something that hides its middle or its corner."""
    if not host.extent or host.fit < GOOD_FIT or (host.is_in_full_view and guest.is_in_full_view):
        return None
    reach, sample = host.extent.stretched(HIDDEN_LENGTH), fitter.points(guest, SAMPLE)
    # Another face of the same box would lie across the stretched one, not along it.
    depths = reach.distance(sample) if _may_be_another_face(host, guest) else np.abs(reach.distance(sample))
    if (depths < host.sighting.tolerance).mean() < MOST_OF_IT:
        return None
    joined = fitter.any_way_up(host.joined(guest))
    holds_both = joined.is_primitive and joined.fit > host.fit - 0.05
    if not holds_both or fitter.share_on(joined.solid, guest) < MOST_OF_IT:
        return None
    others = (
        body for body in all_bodies if body.is_convincing and not np.isin(body.members[0], joined.members)
    )
    return None if any(_runs_through(joined, other) for other in others) else joined


def _runs_through(body: Body, other: Body) -> bool:
    heights = body.solid.distance(other.solid.surface(other.solid.size.max() / 12)[0])
    return bool((heights < -2 * body.sighting.tolerance - 0.004).mean() > 0.05)


def _may_be_another_face(host: Body, guest: Body) -> bool:
    if not (host.is_convincing and guest.is_convincing):
        return True
    cosines = np.abs(host.solid.pose[:3, :3].T @ guest.solid.pose[:3, :3]).max(axis=0)
    return host.solid.form == guest.solid.form == BOX and bool(cosines.min() > ALIGNED)


def _one_lump(host: Body, guest: Body, fitter: Fitter) -> Body | None:
    """What is not understood stays in one piece with whatever like it that it touches."""
    sighting, count = guest.sighting, len(guest.members)
    is_blur = count * sighting.pitch**2 < (BLUR * sighting.tolerance) ** 2
    is_scrap = count < SCRAP * len(host.members) and (is_blur or guest.is_speck)
    is_understood = host.is_convincing or guest.is_convincing or (host.is_primitive and guest.is_primitive)
    if is_understood and not is_scrap:
        return None
    gaps, _ = scipy.spatial.KDTree(fitter.points(host, 3000)).query(fitter.points(guest, SAMPLE))
    if gaps.min() > 3 * patch_size(sighting):
        return None
    return replace(host, members=host.joined(guest).members) if is_scrap else host.joined(guest)


def _one_vessel(a: Body, b: Body, fitter: Fitter, bore_of: Callable[[Body], Bore | None]) -> Body | None:
    """A mug or bowl shows the inside of its far wall and the outside of its near one."""
    for inside, other in (a, b), (b, a):
        is_dent = len(inside.members) <= SCRAP * len(other.members)
        if inside.is_hollow and not is_dent and (bore := bore_of(inside)):
            sample, skin = fitter.points(other, SAMPLE), 2 * inside.sighting.tolerance + 0.004
            radial = np.linalg.norm(sample[:, :2] - bore.axis, axis=1)
            within = (radial < bore.radius + skin) & (sample[:, 2] < bore.top + skin)
            is_content = other.is_convincing and (
                np.median(radial) < 0.6 * bore.radius or bore.radius > LARGEST_BOWL
            )
            if within.mean() > 0.8 and not is_content:
                return a.joined(b)
    return None


def _bore(inside: Body, fitter: Fitter) -> Bore | None:
    own = fitter.points(inside)
    patches = find_patches(own, inside.sighting)
    across = patches.normals[:, [1, 0]] * (1, -1)  # every normal's line meets the upright axis
    axis = np.linalg.lstsq(across, (across * patches.centers[:, :2]).sum(axis=1))[0]
    radius = float(np.percentile(np.linalg.norm(own[:, :2] - axis, axis=1), 98))
    return Bore(axis, radius, own[:, 2].max()) if radius < np.ptp(own, axis=0).max() else None
