"""The kind of a defect seen edge on, which shows as a sliver of its far wall.

Where a grazing ray crossed the lip is uncertain by millimetres, but where it landed is not. The landings
trace the wall: a dent's curves tightly round towards the sensor, and a scratch's runs nearly straight.
"""

from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.task import DefectKind
from dentpick.cell.transforms import frame_with_z, unit
from dentpick.perception.defects.incidence import BLIND, SELDOM_RETURNS
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.robust import some

MM = 1e-3
DENT_RADII, SCRATCH_RADII = np.array([4, 5, 6, 7.5, 9]) * MM, np.array([19, 27, 45, 1000]) * MM
WIDEST_GROOVE, SHORTEST_GROOVE = 3.2 * MM, 6 * MM
RIM_REACH, RIM_SPREAD = 1.15, 0.06  # in radii
FIT_ERROR, RAGGEDNESS = 0.15 * MM, 0.2 * MM  # of a steep face's position, and of a wall's course
WALL_RUN, WALL_RUN_SPREAD = 0.8, 0.45  # from a point on a wall to its lip, over its depth
# Misfits are in variances.
STRAY, POOR_FIT = 5.0, 3.6  # the most that one point counts for, and that the mean point may
NEARBY = 3.0  # in template units
DECISIVE = 2.5
FEWEST_POINTS, FEWEST_IN_LINE, MOST_POINTS = 3, 5, 14


class _Landings(NamedTuple):
    places: Array  # complex, on the face, with the rays running along the real axis
    depths: Array
    noise: Array
    facing: Array

    @property
    def setback(self) -> Array:
        """How far inside the lip each is expected."""
        return WALL_RUN * np.maximum(self.depths, 0)

    @property
    def variances(self) -> Array:
        """Of a place. Noise is measured across the face, but lies along the ray."""
        along_ray = self.noise**2 / (2 * np.maximum(self.facing, 0.1))
        return np.asarray(RAGGEDNESS**2 + along_ray + (WALL_RUN_SPREAD / WALL_RUN * self.setback) ** 2)


def kind_of_sliver(residuals: Residuals, members: Array) -> DefectKind | None:
    """None unless one kind of wall fits, and plainly better than the other."""
    rays, found, members = (
        residuals.rays,
        len(members),
        some(_on_wall_or_rim(residuals, members), MOST_POINTS),
    )
    if len(members) < FEWEST_POINTS:
        return None
    points, normal = residuals.points[members], unit(rays.normals[members].mean(axis=0))
    places = points @ frame_with_z(normal, points.mean(axis=0) - residuals.eye) @ np.array([1, 1j, 0])
    landings = _Landings(
        places, rays.depths[members], residuals.noise[members], np.maximum(rays.facing[members], 0.03)
    )
    dent, scratch = (
        np.minimum(misfits(landings), STRAY).sum(axis=1).min() for misfits in (_off_dents, _off_scratches)
    )
    if abs(dent - scratch) < DECISIVE or min(dent, scratch) > POOR_FIT * len(members):
        return None
    if dent < scratch:
        return "dent"
    # A few points off a dent can lie in line by chance, but not farther apart than it is wide.
    shortest = SHORTEST_GROOVE if min(found, len(members)) >= FEWEST_IN_LINE else 2 * DENT_RADII[-1]
    return "scratch" if np.abs(places[:, None] - places).max() > shortest else None


def _on_wall_or_rim(residuals: Residuals, members: Array) -> Array:
    """The members less any sound surface, and the points nearby that the detector passed over."""
    rays, near = residuals.rays, residuals.around(members, NEARBY * residuals.unit)[len(members) :]
    near = near[
        rays.hit[near] & (rays.facing[near] < 0.3) & (rays.own_to_edge[near] > residuals.edge_clearance)
    ]

    def unsound(points: Array, sigmas: float, facing: float) -> Array:
        is_off_the_face = np.abs(rays.depths[points]) > sigmas * residuals.noise[points]
        return np.asarray(points[is_off_the_face | (rays.facing[points] < facing)])

    return np.append(unsound(members, 2, SELDOM_RETURNS), unsound(near, 3, BLIND))


def _off_dents(landings: _Landings) -> Array:
    """For each trial dent, how far each landing is from its far wall or from its rim."""
    radii, reach, beyond = _circles(landings.places, DENT_RADII)
    wall = (reach + landings.setback - radii) ** 2 / landings.variances
    wall += (np.minimum(beyond, 0) / 0.2) ** 2  # the near wall is out of sight
    rim = (reach - RIM_REACH * radii) ** 2 / (landings.variances + (RIM_SPREAD * radii) ** 2)
    rim += np.maximum(landings.depths / FIT_ERROR + 0.5, 0) ** 2 + 1  # it is raised, and most have none
    return np.asarray(np.minimum(wall, rim))


def _off_scratches(landings: _Landings) -> Array:
    """For each trial scratch, how far each landing is from its far wall."""
    radii, reach, beyond = _circles(landings.places, SCRATCH_RADII)
    wall = (reach + np.sign(beyond) * landings.setback - radii) ** 2 / landings.variances
    raised = np.minimum(landings.depths + FIT_ERROR / 2, 0) ** 2 / (landings.noise**2 + FIT_ERROR**2 / 4)
    crossed = np.maximum(landings.depths - FIT_ERROR, 0) / landings.facing * np.abs(beyond)
    return np.asarray(wall + raised + (np.maximum(crossed - WIDEST_GROOVE, 0) / (0.5 * MM)) ** 2)


def _circles(places: Array, radii: Array) -> tuple[Array, Array, Array]:
    """A row for each circle of those radii through two of the places.

    Gives its radius, each place's distance from its centre, and the cosine of that way with the rays.
    """
    first, second = np.triu_indices(len(places), 1)
    middles, chords = (places[first] + places[second]) / 2, places[second] - places[first] + 1e-9
    signed = np.append(radii, -radii)[:, None]
    aside = np.sign(signed) * np.sqrt(np.maximum(signed**2 - np.abs(chords) ** 2 / 4, 0))
    outward = places - (middles + 1j * chords / np.abs(chords) * aside).reshape(-1, 1)
    reach = np.abs(outward) + 1e-9
    return np.repeat(np.abs(signed), len(chords))[:, None], reach, outward.real / reach
