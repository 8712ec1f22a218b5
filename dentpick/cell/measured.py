"""What commissioning measures about a camera, as the cell file holds it."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field, ValidationError

from dentpick.cell.errors import InputError
from dentpick.cell.settings import Point, Row, Section, Small

REFERENCE_RANGE = 0.92  # where a sensor's noise is stated: the middle of the default cell's table
Error = Annotated[float, Field(ge=0, le=0.02)]
Chance = Annotated[float, Field(ge=0, le=1)]


def _rigid(pose: tuple[Row, ...]) -> tuple[Row, ...]:
    R = np.array(pose)[:3, :3]
    if not np.allclose(R @ R.T, np.eye(3), atol=1e-3) or np.linalg.det(R) < 0 or pose[3] != (0, 0, 0, 1):
        raise ValueError("must be a rotation and a translation, with [0, 0, 0, 1] as its last row")
    return pose


Pose = Annotated[tuple[Row, Row, Row, Row], AfterValidator(_rigid)]


class Calibration(Section):
    """Where a camera is, and how well that is known."""

    format_version: Literal[1] = 1
    dentpick_version: str
    pose: Pose  # T_world_camera
    sphere_diameter: Small
    sphere_offset: Point  # of its centre, in the tool's frame
    poses: int  # how many the arm visited
    residuals_mm: tuple[float, ...] = Field(min_length=1)  # each sighting's, from a fit that left it out

    @property
    def T_world_camera(self) -> np.ndarray:
        return np.array(self.pose)

    @property
    def rms_mm(self) -> float:
        return float(np.sqrt(np.mean(np.square(self.residuals_mm))))

    @property
    def worst_mm(self) -> float:
        return max(self.residuals_mm)

    def summary(self) -> str:
        return (
            f"held-out residuals of {self.rms_mm:.2f} mm RMS and {self.worst_mm:.2f} mm at worst, "
            f"from {len(self.residuals_mm)} sightings in {self.poses} poses"
        )


def save_calibration(calibration: Calibration, path: str | Path) -> None:
    """An earlier file stays whole until the new one is."""
    draft = Path(f"{path}.part")
    try:
        draft.write_text(calibration.model_dump_json(indent=2) + "\n", encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def load_calibration(path: str | Path) -> Calibration:
    try:
        return Calibration.model_validate_json(Path(path).read_bytes())
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}; leave `calibration` out until `dentpick calibrate` has written it"
        ) from error
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
        raise InputError(f"{path} is not a calibration of format 1 ({cause}): calibrate again") from error


class SensorNoise(Section):
    """Figures that replace those of the simulator's preset. What is unset stays as the preset has it."""

    noise: Error | None = None  # standard deviation of depth, head on, at the reference range
    warp: Error | None = None  # largest smooth error across the field
    step: Error | None = None  # of quantised depth, at the reference range
    dropout: Chance | None = None

    def as_toml(self, table: str = "camera.noise") -> str:
        figures = self.model_dump(exclude_none=True)
        return f"[{table}]\n" + "".join(f"{name} = {value:.6f}\n" for name, value in figures.items())
