"""The cell file: one frozen, validated description of the camera, arm, gripper and table."""

import math
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from dentpick.cell.errors import InputError
from dentpick.cell.task import Shape, name_words

Positive = Annotated[float, Field(gt=0)]
Small = Annotated[float, Field(gt=0, le=0.5)]  # the bound catches millimetres typed for metres
Length = Annotated[float, Field(gt=0, le=10)]
Coordinate = Annotated[float, Field(ge=-10, le=10)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Row = tuple[float, float, float, float]
PerJoint = Annotated[tuple[float, ...], Field(min_length=6, max_length=6)]
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Depth = Annotated[float, Field(gt=0, le=0.02)]
MESH_SUFFIXES = (".stl", ".obj", ".ply")


def _beside_cell_file(path: Path, info: ValidationInfo) -> Path:
    path = ((info.context or Path()) / path.expanduser()).resolve()
    if not path.is_file():
        raise ValueError(f"no such file: {path}")
    return path


def _part_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_]+([ _-][^\W_]+)*", name):
        raise ValueError("a part's name is letters and digits, with one space, _ or - between words")
    if name.casefold() in ("any", "other", *get_args(Shape)):
        raise ValueError("that name is taken by a built-in shape")
    return name


File = Annotated[Path, AfterValidator(_beside_cell_file)]
PartName = Annotated[str, AfterValidator(_part_name)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class CameraConfig(Section):
    sensor: Annotated[Literal["ideal", "laser", "structured", "consumer", "vizum"], AnyCase] = "laser"
    width: int = Field(640, ge=16, le=4096)
    height: int = Field(480, ge=16, le=4096)
    fov_deg: float = Field(35.0, ge=5, le=120)
    mount_height: Length = 0.8
    tilt_deg: float = Field(30.0, ge=0, le=70)
    azimuth_deg: float = 0.0
    pose: tuple[Row, Row, Row, Row] | None = None
    viewpoint: Point | None = None

    @model_validator(mode="after")
    def _pose_is_rigid(self) -> Self:
        if self.pose is not None:
            T = np.array(self.pose)
            R = T[:3, :3]
            if (
                not np.allclose(R @ R.T, np.eye(3), atol=1e-3)
                or np.linalg.det(R) < 0
                or any(T[3] != (0, 0, 0, 1))
            ):
                raise ValueError(
                    "pose must be a rotation and a translation, with [0, 0, 0, 1] as its last row"
                )
        return self

    @property
    def T_world_camera(self) -> np.ndarray:
        """The calibrated pose, or else a mount that looks at the origin."""
        from dentpick.cell.transforms import X, Z, rigid, rotation  # late: reading a cell file needs no Numba

        if self.pose is not None:
            return np.array(self.pose)
        tilt = math.radians(self.tilt_deg)
        mount = rigid(
            rotation(X, math.pi + tilt), (0, -self.mount_height * math.tan(tilt), self.mount_height)
        )
        return rigid(rotation(Z, math.radians(self.azimuth_deg))) @ mount


class ArmConfig(Section):
    """An arm with a spherical wrist, by its OPW lengths. The defaults are the Hikrobot HAR7-910's."""

    base: Point = (0.0, 0.55, 0.0)
    base_yaw_deg: float = -90.0
    a1: Coordinate = 0.040
    a2: Coordinate = -0.0325
    c1: Length = 0.353
    c2: Length = 0.440
    c3: Length = 0.429
    c4: Length = 0.080
    lower_deg: PerJoint = (-154.5, -137, -75, -200, -130, -360)
    upper_deg: PerJoint = (154.5, 92, 210, 200, 130, 360)
    speed_deg: PerJoint = (330, 265, 355, 440, 450, 700)
    home_deg: PerJoint = (0, 8, -47, 0, -51, 0)
    acceleration_deg: PerJoint = (300, 300, 400, 800, 800, 1200)
    tool_speed: Positive = 0.6
    tool_acceleration: Positive = 2.0
    jerk_time: Positive = 0.08

    @model_validator(mode="after")
    def _limits_make_sense(self) -> Self:
        if not all(
            a <= q <= b for a, q, b in zip(self.lower_deg, self.home_deg, self.upper_deg, strict=True)
        ):
            raise ValueError("home_deg must lie between lower_deg and upper_deg")
        if min(*self.speed_deg, *self.acceleration_deg) <= 0:
            raise ValueError("speed_deg and acceleration_deg must be positive")
        return self


class GripperConfig(Section):
    stroke: Small = 0.085
    force: Positive = 12.0
    force_alarm: Positive = 15.0
    speed: Positive = 0.1
    pad_friction: float = Field(0.9, ge=0, le=5)
    pad_width: Small = 0.018
    pad_length: Small = 0.018
    finger_length: Small = 0.065
    finger_thickness: Small = 0.008
    palm_size: tuple[Small, Small, Small] = (0.11, 0.045, 0.07)

    @model_validator(mode="after")
    def _can_grip(self) -> Self:
        if self.force >= self.force_alarm:
            raise ValueError("force must be below force_alarm, or every grip would raise the alarm")
        if self.pad_length > self.finger_length:
            raise ValueError("pad_length cannot exceed finger_length")
        return self

    @property
    def tool_length(self) -> float:
        """From the flange to the tool centre point, midway between the pads' centres."""
        return self.palm_size[2] + self.finger_length - self.pad_length / 2


class Place(Section):
    """Where parts are put: a bin or, with no walls, an area of the table."""

    center: tuple[Coordinate, Coordinate]
    size: tuple[Length, Length] = (0.2, 0.2)
    wall_height: float = Field(0.0, ge=0, le=1)


class Region(Section):
    """A box whose sides run along the axes."""

    low: tuple[float, float, float]
    high: tuple[float, float, float]

    @model_validator(mode="after")
    def _has_volume(self) -> Self:
        if any(low >= high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError("each of low's three numbers must be less than high's")
        return self


class Fixture(Section):
    """An upright box that nothing may touch."""

    center: Point
    size: tuple[Length, Length, Length]


class InspectionConfig(Section):
    detector: Annotated[Literal["residual", "multicue"], AnyCase] = "residual"
    region: Region | None = None  # in the scan's own frame; points outside it are ignored
    table: bool | None = None  # false if scans show one surface alone; unset, each scan is judged by itself
    reject_dent_depth: Depth = 0.0003
    reject_scratch_depth: Depth = 0.0003
    max_detectable_depth: Depth = 0.001
    max_spacing: Depth = 0.0018


class PartConfig(Section):
    """A named part: what a good one looks like, and how far another may depart from that."""

    mesh: File | None = None
    scans: tuple[File, ...] = ()
    units: Annotated[Literal["m", "cm", "mm", "in"] | None, AnyCase] = None
    size_tolerance: Depth = 0.001
    surface_tolerance: Depth = 0.0005
    edge_radius: float = Field(0.0005, ge=0, le=0.005)
    reject_dent_depth: Depth | None = None
    reject_scratch_depth: Depth | None = None
    ignore: tuple[Region, ...] = ()  # in the frame of the mesh or scans

    @model_validator(mode="after")
    def _has_one_reference(self) -> Self:
        if bool(self.mesh) == bool(self.scans):
            raise ValueError("give either `mesh`, or `scans` of a good part")
        if self.mesh and self.mesh.suffix.lower() not in MESH_SUFFIXES:
            raise ValueError(f"{self.mesh.name} is not an STL, OBJ or PLY file: export it as one")
        return self

    def limits(self, usual: InspectionConfig) -> InspectionConfig:
        own = self.model_dump(include={"reject_dent_depth", "reject_scratch_depth"}, exclude_none=True)
        return usual.model_copy(update=own)


class RecoveryConfig(Section):
    enabled: bool = True
    attempts: int = Field(3, ge=1, le=10)
    max_deviation: Small = 0.010


class SimulationConfig(Section):
    defect_grip_loss: float = Field(1.0, ge=0, le=1)
    part_density: Positive = 2700.0
    spawn: tuple[str, ...] = ()  # shapes and names; by default the parts with a mesh, or else the shapes


class Cell(Section):
    format_version: Literal[1] = 1
    camera: CameraConfig = CameraConfig()
    arm: ArmConfig = ArmConfig()
    gripper: GripperConfig = GripperConfig()
    places: dict[Annotated[Literal["bin", "left", "right"], AnyCase], Place] = Field(
        {
            "bin": Place(center=(0.47, 0.32), wall_height=0.05),
            "left": Place(center=(-0.44, 0.04), size=(0.16, 0.16)),
            "right": Place(center=(0.44, 0.04), size=(0.16, 0.16)),
        },
        min_length=1,
    )
    fixtures: tuple[Fixture, ...] = ()
    parts: dict[PartName, PartConfig] = {}
    inspection: InspectionConfig = InspectionConfig()
    recovery: RecoveryConfig = RecoveryConfig()
    simulation: SimulationConfig = SimulationConfig()

    @model_validator(mode="after")
    def _names_are_sound(self) -> Self:
        if len({name_words(name) for name in self.parts}) < len(self.parts):
            raise ValueError("parts: two names would be spoken alike")
        known = [*get_args(Shape), *(name for name, part in self.parts.items() if part.mesh)]
        for kind in set(self.simulation.spawn) - set(known):
            raise ValueError(
                f'simulation.spawn: "{kind}" is no shape or part with a mesh: choose from {", ".join(known)}'
            )
        return self

    @property
    def spawned(self) -> tuple[str, ...]:
        """The shapes and named parts that the simulator draws its scenes from."""
        meshes = tuple(name for name, part in self.parts.items() if part.mesh)
        return self.simulation.spawn or meshes or get_args(Shape)

    def replace(self, **sections: Any) -> "Cell":
        """A copy with some settings changed, as in `cell.replace(camera={"sensor": "ideal"})`."""
        settings = self.model_dump()
        for name, new in sections.items():
            settings[name] = settings.get(name, {}) | new if isinstance(new, dict) else new
        return _validate(settings, "cell")


DEFAULT_CELL = Cell()


def load_cell(path: str | Path | None) -> Cell:
    """Read a cell file; with no path, the default cell."""
    if path is None:
        return DEFAULT_CELL
    try:
        settings = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path}: not a UTF-8 TOML file: {error}") from error
    return _validate(settings, str(path), Path(path).parent)


def _validate(settings: dict[str, Any], source: str, folder: Path | None = None) -> Cell:
    try:
        return Cell.model_validate(settings, context=folder)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        name = ".".join(str(key) for key in first["loc"] if key != "[key]")
        raise InputError(
            ": ".join(filter(None, [source, name, cause.removeprefix("Value error, ")]))
        ) from error
