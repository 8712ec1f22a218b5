"""The way from a lifted part to a spot where it is set down, and home again."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.places import Place
from dentpick.cell.transforms import Z, invert, rigid, rotation, turn_between
from dentpick.perception.separation.primitives import is_leaning
from dentpick.policies.grasps import Grasp
from dentpick.policies.motion import Motion

RELEASE_GAP, GENTLE_GAP = 0.001, 0.0002
DESCENTS_TRIED = 12


@dataclass(frozen=True, eq=False)
class Delivery:
    """Lists are joint targets. The rest are tool poses, reached in a straight line."""

    carry: list[Array]  # to above the spot
    release: Array
    above: Array
    homeward: list[Array]
    is_gentle: bool

    def transfer(self, grasp: Grasp) -> Array:
        """How it moves a part that was gripped so."""
        return self.release @ invert(grasp.pose)


def delivery_to(
    place: Place, spots: Iterable[Array], motion: Motion, way_back: list[Array], is_gentle: bool = False
) -> Delivery | None:
    """To the first spot that has room. `way_back` runs from where the arm is to where it lifted the part."""
    releases = (release for spot in spots for release in _releases(place, spot, motion, is_gentle))
    rise = motion.kinematics.forward(way_back[-1])[2, 3] - motion.grasp.pose[2, 3]
    for _, release in zip(range(DESCENTS_TRIED), filter(motion.fits_at, releases), strict=False):
        height = rise - motion.part.solid.extreme(-Z) - RELEASE_GAP
        if delivery := setting_down(
            release, rigid(position=height * Z) @ release, motion, way_back, is_gentle
        ):
            return delivery
    return None


def setting_down(
    release: Array,
    over: Array,
    motion: Motion,
    way_back: list[Array],
    is_gentle: bool,
    above: Array | None = None,
) -> Delivery | None:
    """The part comes down from `over`. The empty gripper leaves by the same way, or else to `above`."""
    kinematics, above = motion.kinematics, over if above is None else above
    release = motion.off_the_table(release)
    carry, leaving = kinematics.inverse(np.array([over, above]), way_back[-1])
    shortcuts = (way_back[: end + 1] for end in range(len(way_back)))
    way = next((way for way in shortcuts if motion.swing_is_clear(way[-1], carry, holding=True)), None)
    if way is None or motion.line(carry, release, holding=True) is None:
        return None
    outward = motion.travel(kinematics.home, above, leaving, gone=True)
    if outward is None:
        return None
    return Delivery([*way[1:], carry], release, above, [*outward[-2::-1], kinematics.home], is_gentle)


def _releases(place: Place, spot: Array, motion: Motion, is_gentle: bool) -> Iterable[Array]:
    """The part turns with the arm's base, which spares the wrist, unless it must lie square in a pocket."""
    solid, base, goal = motion.part.solid, motion.kinematics.T_world_base[:3, 3], np.append(spot, 0.0)
    swing = math.atan2(*(goal - base)[1::-1]) - math.atan2(*(solid.center - base)[1::-1])
    heading = swing + math.atan2(*motion.grasp.pose[1::-1, 0])
    square = swing + math.remainder(-heading, math.pi / 2)
    others = [square + eighths * math.pi / 4 for eighths in (0, 2, 1, -1)]
    # A part that leaned on another is laid flat.
    flat = turn_between(solid.underside(), -Z) if is_leaning(solid) else np.eye(3)
    for yaw in others if place.slots else [swing, *others]:
        transfer = rigid(rotation(Z, yaw) @ flat, goal) @ rigid(position=-solid.center)
        transfer[2, 3] += solid.moved(transfer).extreme(-Z) + (GENTLE_GAP if is_gentle else RELEASE_GAP)
        yield transfer @ motion.grasp.pose
