"""Settings of the Hikrobot arm."""

from ipaddress import IPv4Address
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from dentpick.cell.settings import AnyCase, DevicePath, PerJoint, Positive, Section


class HikrobotConfig(Section):
    shim: DevicePath | None = None
    address: Annotated[str, AfterValidator(lambda text: str(IPv4Address(text)))] | None = None
    port: int | None = Field(None, ge=1, le=65535)
    speed_percent: int = Field(10, ge=1, le=100)
    piece_travel: float = Field(0.15, ge=0.005, le=0.5)  # of the tool, in one queued move
    piece_sweep_deg: float = Field(45.0, ge=1, le=180)  # of any joint, in one queued move
    joint_unit: Annotated[Literal["deg", "rad"], AnyCase] = "deg"
    joint_signs: Annotated[tuple[Literal[1, -1], ...], Field(min_length=6, max_length=6)] = (1,) * 6
    joint_zeros_deg: PerJoint = (0.0,) * 6  # what the controller reads where our joints are zero
    flange_rpy_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)  # the controller's flange frame, in ours
    agreement: float = Field(0.002, gt=0, le=0.01)  # between our flange pose and the controller's
    agreement_deg: float = Field(0.5, gt=0, le=1.5)  # any looser, and a wrong sign could pass its check
    settle_samples: int = Field(5, ge=1, le=100)
    status_timeout: Positive = 1.0
    call_timeout: Positive = 5.0
    stall_timeout: Positive = 2.0
    piece_timeout: Positive = 120.0
