"""The cell file's sections for what the simulator draws at random."""

from typing import Annotated

from pydantic import AfterValidator, Field

from dentpick.cell.settings import AnyCase, Section
from dentpick.cell.task import DefectKind


def _ascending(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError("give the least value first")
    return span


Share = Annotated[float, Field(ge=0, le=1)]
Extent = Annotated[float, Field(ge=0.00005, le=0.05)]
Factor = Annotated[float, Field(ge=0.1, le=10)]
Extents = Annotated[tuple[Extent, Extent], AfterValidator(_ascending)]
Factors = Annotated[tuple[Factor, Factor], AfterValidator(_ascending)]
Portion = Annotated[int, Field(ge=0, le=100)]


class DefectRanges(Section):
    share: Share = 0.5  # of the parts
    kinds: tuple[Annotated[DefectKind, AnyCase], ...] = Field(("dent", "scratch"), min_length=1)
    dent_width: Extents = (0.008, 0.015)
    dent_depth: Extents = (0.002, 0.005)
    scratch_length: Extents = (0.010, 0.030)
    scratch_width: Extents = (0.001, 0.003)
    scratch_depth: Extents = (0.0005, 0.0015)


class DatasetConfig(Section):
    """Angles are the most by which a view departs from the cell's camera, either way."""

    splits: tuple[Portion, Portion, Portion] | None = None  # train, val and test; unset, the format's own
    azimuth_deg: float = Field(20.0, ge=0, le=180)
    tilt_deg: float = Field(8.0, ge=0, le=30)
    roll_deg: float = Field(3.0, ge=0, le=180)
    distance: Factors = (0.92, 1.1)
    focal_length: Factors = (0.95, 1.05)
    noise: Factors = (0.7, 1.4)
    painted: Share = 0.3  # of the parts, unless `simulation.colors` is set
    vary_look: bool = True  # lights, table and finishes
    close_up: int = Field(400, ge=64, le=4096)  # pixels across an mvtec3d image
