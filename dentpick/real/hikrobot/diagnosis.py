"""Why our forward kinematics and the controller's flange pose differ: which settings would explain it."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.hardware import ArmConfig
from dentpick.cell.kinematics import Kinematics
from dentpick.cell.transforms import invert
from dentpick.real.hikrobot.conventions import Conventions, angles_of, gap, pose_from
from dentpick.real.hikrobot.link import Status

LENGTHS = "a1", "a2", "c1", "c2", "c3", "c4"
GENERAL = "check joint_signs, joint_zeros_deg and flange_rpy_deg in [arm.hikrobot], and the lengths in [arm]"


class Diagnosis:
    def __init__(self, arm: ArmConfig, conventions: Conventions, samples: Sequence[Status]) -> None:
        self._arm, self._ours, self._config = arm, conventions, conventions.config
        self._readings = np.array([status.joints for status in samples])
        self._flanges = np.array([pose_from(status.flange) for status in samples])

    @property
    def agrees(self) -> bool:
        return self._fits(self._ours)

    @property
    def gap(self) -> tuple[float, float]:
        distance, angle = np.max(
            list(map(gap, self._expected(self._ours), self._flanges, strict=True)), axis=0
        )
        return float(distance), float(angle)

    @property
    def other_unit_fits(self) -> bool:
        return self._fits(self._with(joint_unit=self._other_unit))

    def advice(self) -> str:
        """One pose seldom leaves a single cause, so all the simple ones that fit are named."""
        if self.agrees:
            return ""
        if self.other_unit_fits:
            return f'the joints\' unit is wrong: set arm.hikrobot.joint_unit = "{self._other_unit}"'
        causes = [*self._signs(), *self._zeros(), *self._flange_frame(), *self._lengths()]
        return "likely " + ", or ".join(causes) if causes else f"no one setting explains it: {GENERAL}"

    def complaint(self) -> str:
        distance, angle = self.gap
        return (
            f"the controller puts the flange {distance * 1000:.1f} mm and {math.degrees(angle):.2f}° "
            f"from where its joints should: {self.advice()}"
        )

    @property
    def _other_unit(self) -> str:
        return "rad" if self._config.joint_unit == "deg" else "deg"

    def _with(self, **settings: Any) -> Conventions:
        return Conventions(self._ours.kinematics, self._config.model_copy(update=settings))

    def _expected(self, guess: Conventions) -> Array:
        return guess.flange(guess.joints(self._readings))

    def _fits(self, guess: Conventions) -> bool:
        return all(map(guess.agree, self._expected(guess), self._flanges, strict=True))

    def _flipped(self, joints: Sequence[int]) -> list[int]:
        return [-sign if joint in joints else sign for joint, sign in enumerate(self._config.joint_signs)]

    def _signs(self) -> Iterator[str]:
        """The fewest flips that fit."""
        for count in range(1, 7):
            for joints in combinations(range(6), count):
                if self._fits(self._with(joint_signs=(signs := self._flipped(joints)))):
                    names = " and ".join(f"joint {joint + 1}" for joint in joints)
                    yield f"the sign of {names} (arm.hikrobot.joint_signs = {signs})"
                    return

    def _zeros(self) -> Iterator[str]:
        for joint in range(6):
            for what, signs in ("zero", self._flipped([])), ("sign and zero", self._flipped([joint])):
                guess, zeros = self._with(joint_signs=signs), list(self._config.joint_zeros_deg)
                joints = guess.joints(self._readings[0])
                nudged = guess.flange(joints + np.eye(6)[joint])
                axis, turn = (self._turn(guess.flange(joints), to) for to in (nudged, self._flanges[0]))
                shift = math.degrees(axis @ turn)
                zeros[joint] = round(zeros[joint] - signs[joint] * shift, 2)
                is_new = abs(shift) > self._config.agreement_deg / 10
                if is_new and self._fits(self._with(joint_signs=signs, joint_zeros_deg=zeros)):
                    yield f"the {what} of joint {joint + 1} (arm.hikrobot.joint_zeros_deg = {zeros})"
                    break

    @staticmethod
    def _turn(start: Array, end: Array) -> Array:
        return np.asarray(Rotation.from_matrix(end[:3, :3] @ start[:3, :3].T).as_rotvec())

    def _flange_frame(self) -> Iterator[str]:
        turn = invert(self._expected(self._with(flange_rpy_deg=(0, 0, 0)))[0]) @ self._flanges[0]
        angles = (angles_of(turn.round(4) + 0.0).round(2) + 0.0).tolist()  # adding zero drops its minus sign
        if self._fits(self._with(flange_rpy_deg=angles)):
            yield f"the flange's frame (arm.hikrobot.flange_rpy_deg = {angles})"

    def _lengths(self) -> Iterator[str]:
        def with_length(name: str, length: float) -> Conventions:
            return Conventions(Kinematics(self._arm.model_copy(update={name: length}), 0), self._config)

        expected = self._expected(self._ours)[0]
        for name in LENGTHS:
            length = getattr(self._arm, name)
            direction = (self._expected(with_length(name, length + 1))[0] - expected)[:3, 3]
            length += direction @ (self._flanges[0] - expected)[:3, 3]
            if self._fits(with_length(name, length)):
                yield f"a length (arm.{name} = {length:.4f})"
