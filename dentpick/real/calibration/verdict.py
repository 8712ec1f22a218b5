"""Turns sightings into a calibration, or says why they cannot be trusted."""

from dataclasses import replace

import numpy as np

from dentpick import __version__
from dentpick.cell.arrays import Array
from dentpick.cell.errors import DentpickError
from dentpick.cell.measured import Calibration
from dentpick.cell.transforms import apply
from dentpick.real.calibration.clearance import LARGEST_OFFSET
from dentpick.real.calibration.solver import Sightings, alignment, held_out_misses, solve
from dentpick.real.calibration.spheres import Ball

FEWEST_SIGHTINGS, FEWEST_TO_AIM = 12, 4
STRAY = 2 * LARGEST_OFFSET  # a sighting this far from the tool is of something else
MOST_STRAYS = 0.25
LARGEST_RMS_MM, LARGEST_MISS_MM = 1.0, 2.5
SCALE_TOLERANCE, DIAMETER_TOLERANCE = 0.005, 0.03
LEAST_DEPTH = 0.01  # standard deviation of the sightings about their best plane
ARM_ADVICE = "check the arm's lengths, joint signs and zeros, and that neither camera nor sphere can move"


def rough_pose(tools: list[Array], balls: list[Ball]) -> Array | None:
    """`T_world_camera`, well enough to aim further poses; None if the sightings do not settle it."""
    if len(balls) < FEWEST_TO_AIM:
        return None
    sightings = Sightings.of(tools, balls)
    kept = sightings[_agreeing(sightings)]
    return alignment(kept.centers, kept.tools[:, :3, 3]) if len(kept) >= FEWEST_TO_AIM else None


def judge(tools: list[Array], balls: list[Ball], diameter: float, poses: int) -> Calibration:
    if len(balls) < FEWEST_SIGHTINGS:
        raise DentpickError(
            f"the sphere was seen in {len(balls)} of {poses} poses, and {FEWEST_SIGHTINGS} are needed: check "
            "its diameter, that it is matt, and the camera's rough pose in the cell file"
        )
    sightings = _without_strays(Sightings.of(tools, balls))
    pose, offset = solve(sightings, warped=False)
    held = sightings.held_at(offset)
    if np.linalg.svd(held - held.mean(axis=0))[1][-1] < LEAST_DEPTH * np.sqrt(len(held)):
        raise DentpickError(
            "the sphere was seen in little more than one plane, which cannot show a mirrored cloud: "
            "give `workspace` more height, or mount the camera higher"
        )
    measured = 2 * float(np.median([ball.radius for ball in balls]))
    scale = float(np.sqrt(sightings.centers.var(axis=0).sum() / held.var(axis=0).sum()))
    if abs(scale - 1) > SCALE_TOLERANCE and _is_explained_by(scale, sightings):
        raise DentpickError(
            f"the camera measures {scale:.3f} times the distances that the arm moves: check the camera's "
            "scale and the arm's lengths"
        )
    if abs(measured / diameter - 1) > DIAMETER_TOLERANCE:
        raise DentpickError(
            f"the sphere measures {measured * 1e3:.1f} mm across, not {diameter * 1e3:.1f}: "
            "correct its diameter"
        )
    pose, offset = solve(sightings)
    calibration = Calibration(
        dentpick_version=__version__,
        pose=pose.tolist(),
        sphere_diameter=diameter,
        sphere_offset=offset.tolist(),
        poses=poses,
        residuals_mm=(held_out_misses(sightings) * 1e3).round(3).tolist(),
    )
    if calibration.rms_mm > LARGEST_RMS_MM or calibration.worst_mm > LARGEST_MISS_MM:
        raise DentpickError(
            f"the calibration is poor, with {calibration.summary()} (the limits are {LARGEST_RMS_MM:g} and "
            f"{LARGEST_MISS_MM:g} mm): {ARM_ADVICE}"
        )
    return calibration


def _without_strays(sightings: Sightings) -> Sightings:
    """A mirror image of nearly level sightings fits roughly too, so the two hands are compared closely."""
    mirrored = replace(sightings, centers=sightings.centers * (-1, 1, 1))
    kept, kept_mirrored = (each[_agreeing(each)] for each in (sightings, mirrored))
    least = max(FEWEST_SIGHTINGS, (1 - MOST_STRAYS) * len(sightings))
    if len(kept_mirrored) >= least and (len(kept) < least or _misfit(kept_mirrored) < _misfit(kept) / 3):
        raise DentpickError(
            "the cloud is mirrored: its axes are left-handed. Flip one axis in the camera's settings, or "
            "else check the arm's joint signs"
        )
    if len(kept) < least:
        raise DentpickError(
            f"only {len(kept)} of {len(sightings)} sightings follow the arm: take other round things out of "
            f"view, check the camera's units, and {ARM_ADVICE}"
        )
    return kept


def _misfit(sightings: Sightings) -> float:
    return float(np.median(sightings.misses(*solve(sightings, warped=False))))


def _is_explained_by(scale: float, sightings: Sightings) -> bool:
    return _misfit(replace(sightings, centers=sightings.centers / scale)) < 0.6 * _misfit(sightings)


def _agreeing(sightings: Sightings) -> Array:
    """The largest set that one pose of the camera puts near the tool, by RANSAC with a fixed seed."""
    rng, held = np.random.default_rng(0), sightings.tools[:, :3, 3]
    samples = (rng.choice(len(held), FEWEST_TO_AIM, replace=False) for _ in range(100))
    poses = (alignment(sightings.centers[each], held[each]) for each in samples)
    return max(
        (np.linalg.norm(apply(T, sightings.centers) - held, axis=1) < STRAY for T in poses), key=np.sum
    )
