"""The cell file: one frozen, validated description of the camera, arm, gripper and table."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    Field,
    ValidationError,
    model_validator,
)

from dentpick.cell.errors import InputError
from dentpick.cell.hardware import ArmConfig, CameraConfig, GripperConfig
from dentpick.cell.places import DEFAULT_PLACES, Place, SortingConfig
from dentpick.cell.settings import (
    AnyCase,
    Depth,
    File,
    Length,
    PartName,
    PlaceName,
    Point,
    Positive,
    Section,
    Small,
    Unit,
)
from dentpick.cell.task import Shape, name_words
from dentpick.cell.variation import DatasetConfig, DefectRanges

MESH_SUFFIXES = (".stl", ".obj", ".ply")
BARE_METAL = (196, 200, 206), (176, 182, 192), (208, 204, 194)
Byte = Annotated[int, Field(ge=0, le=255)]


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
    detector: Annotated[Literal["residual", "multicue", "pointnet"], AnyCase] = "residual"
    weights: File | None = None  # pointnet's; unset, those that come with dentpick
    region: Region | None = None  # in the scan's own frame; points outside it are ignored
    table: bool | None = None  # false if scans show one surface alone; unset, each scan is judged by itself
    reject_dent_depth: Depth = 0.0003
    reject_scratch_depth: Depth = 0.0003
    max_detectable_depth: Depth = 0.001
    max_spacing: Depth = 0.0018
    every_side: bool | None = None  # unset, it is on, except in scenarios whose defects all face the camera
    max_unseen: Depth = 0.004  # the widest patch that may go unseen on a part that passes
    nearest_look: Length = 0.35  # how near the camera a part may be held

    @property
    def turns_parts(self) -> bool:
        """Whether the arm turns a part before the camera when one look cannot settle it."""
        return self.every_side is not False


class PartConfig(Section):
    """A named part: what a good one looks like, and how far another may depart from that."""

    mesh: File | None = None
    scans: tuple[File, ...] = ()
    units: Unit = None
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
    scenario: str = "hidden"  # of the scene for `run`, `calibrate` and `doctor`
    seed: int = Field(0, ge=0)
    part_density: Positive = 2700.0
    colors: tuple[tuple[Byte, Byte, Byte], ...] = Field(BARE_METAL, min_length=1)  # of the parts
    spawn: tuple[str, ...] = ()  # shapes and names; by default the parts with a mesh, or else the shapes
    defects: DefectRanges = DefectRanges()


class EmulatorConfig(Section):
    """With this section, the real drivers talk to stand-ins that the simulator backs."""

    speed_up: float = Field(10.0, ge=0.1, le=100)  # simulated seconds a second, at most
    camera_shift: Point = (
        0.0,
        0.0,
        0.0,
    )  # of the true camera from where the cell file has it, in its own frame
    camera_turn_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)


class Cell(Section):
    format_version: Literal[1] = 1
    camera: CameraConfig = CameraConfig()
    extra_cameras: tuple[CameraConfig, ...] = ()
    arm: ArmConfig = ArmConfig()
    gripper: GripperConfig = GripperConfig()
    places: dict[PlaceName, Place] = Field(DEFAULT_PLACES, min_length=1)
    sorting: SortingConfig = SortingConfig()
    workspace: Region | None = None  # in the world; the tool centre point never leaves it
    fixtures: tuple[Fixture, ...] = ()
    parts: dict[PartName, PartConfig] = Field(default_factory=dict)
    inspection: InspectionConfig = InspectionConfig()
    recovery: RecoveryConfig = RecoveryConfig()
    simulation: SimulationConfig = SimulationConfig()
    dataset: DatasetConfig = DatasetConfig()
    emulator: EmulatorConfig | None = None

    @model_validator(mode="after")
    def _names_are_sound(self) -> Self:
        for section, names in ("parts", self.parts), ("places", self.places):
            if len({name_words(name) for name in names}) < len(names):
                raise ValueError(f"{section}: two names would be spoken alike")
        known = [*get_args(Shape), *(name for name, part in self.parts.items() if part.mesh)]
        for kind in set(self.simulation.spawn) - set(known):
            raise ValueError(
                f'simulation.spawn: "{kind}" is no shape or part with a mesh: choose from {", ".join(known)}'
            )
        return self

    def __hash__(self) -> int:
        """So that what is worked out from a cell can be cached."""
        return hash((self.camera.sensor, *self.places))

    @property
    def cameras(self) -> tuple[CameraConfig, ...]:
        return self.camera, *self.extra_cameras

    @property
    def drivers(self) -> dict[str, bool]:
        """For each device, whether it is real."""
        cameras = {
            f"extra_cameras.{i}" if i else "camera": c.vizum or c.folder for i, c in enumerate(self.cameras)
        }
        others = {"arm": self.arm.hikrobot, "gripper": self.gripper.dh or self.gripper.robotiq}
        return {name: table is not None for name, table in (cameras | others).items()}

    @property
    def spawned(self) -> tuple[str, ...]:
        """The shapes and named parts that the simulator draws its scenes from."""
        meshes = tuple(name for name, part in self.parts.items() if part.mesh)
        return self.simulation.spawn or meshes or get_args(Shape)

    def replace(self, **sections: Any) -> Cell:
        """A copy with some settings changed, as in `cell.replace(camera={"sensor": "ideal"})`."""
        settings = self.model_dump(exclude_unset=True)  # a real cell must know what its file left unsaid
        settings |= self.model_dump(include={"places"} & set(sections))
        for name, new in sections.items():
            settings[name] = (settings.get(name) or {}) | new if isinstance(new, dict) else new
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
