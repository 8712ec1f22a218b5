"""Settings of the real grippers."""

from typing import Self

from pydantic import Field, model_validator

from dentpick.cell.settings import Positive, Section


class ModbusGripperConfig(Section):
    port: str | None = Field(None, min_length=1)
    baud: int = Field(115200, ge=1200, le=4_000_000)
    unit: int
    open_count: int  # the position read with the pads `gripper.stroke` apart
    closed_count: int  # and with the pads touching
    force_range: tuple[Positive, Positive] | None = None  # newtons, at the weakest and strongest setpoint
    speed_percent: int = Field(50, ge=1, le=100)
    timeout: float = Field(0.5, gt=0, le=60)  # seconds, for one reply
    move_timeout: float = Field(10.0, gt=0, le=600)
    status_lag: float = Field(0.5, gt=0, le=10)  # how long the status may still describe the command before

    @model_validator(mode="after")
    def _scales_have_length(self) -> Self:
        if self.open_count == self.closed_count:
            raise ValueError("open_count and closed_count must differ")
        if self.force_range and self.force_range[0] >= self.force_range[1]:
            raise ValueError("force_range is the weakest grip in newtons, then the strongest")
        return self


class DhConfig(ModbusGripperConfig):
    unit: int = Field(1, ge=1, le=247)
    open_count: int = Field(1000, ge=0, le=1000)
    closed_count: int = Field(0, ge=0, le=1000)


class RobotiqConfig(ModbusGripperConfig):
    unit: int = Field(9, ge=1, le=247)
    open_count: int = Field(0, ge=0, le=255)
    closed_count: int = Field(255, ge=0, le=255)
