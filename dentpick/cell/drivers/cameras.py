"""Settings of the real cameras."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dentpick.cell.settings import AnyCase, DevicePath, File, Point, Positive, Section, Unit

Axis = Annotated[Literal["x", "-x", "y", "-y"], AnyCase]
ColorOrder = Annotated[Literal["argb", "abgr", "rgba", "bgra"], AnyCase]
Timeout = Annotated[float, Field(gt=0, le=600)]  # the bound catches milliseconds typed for seconds
Delay = Annotated[float, Field(ge=0, le=600)]
Text = Annotated[str, Field(min_length=1)]


class VizumConfig(Section):
    library: DevicePath | None = None  # libVzNLDetect.so
    companions: tuple[Text, ...] = (  # loaded first, if they lie beside it
        "libVzLog.so",
        "libVzKernel.so",
        "libVzEyeSecurityLoader-shared.so",
        "libVzNLGraphics.so",
    )
    address: Text | None = None
    device_id: Text | None = None
    bind: bool = False
    configure: bool = False  # set master trigger and single sweeps, and open the dust cover
    rgb: bool = True
    color_order: ColorOrder = "argb"  # of a point's four colour bytes, most significant first
    axes: tuple[Axis, Axis] = ("x", "y")  # the SDK's axes that point right and down, seen from the camera
    open_timeout: Timeout = 60.0
    sweep_timeout: Timeout = 10.0

    @model_validator(mode="after")
    def _axes_differ(self) -> Self:
        if self.axes[0][-1] == self.axes[1][-1]:
            raise ValueError("axes must name x once and y once")
        return self


class FolderConfig(Section):
    path: DevicePath | None = None
    pattern: Text = "*"
    trigger: tuple[Text, ...] = ()  # a program and its arguments
    timeout: Timeout = 30.0
    settle: Timeout = 0.5  # a file that stays unchanged for so long is finished
    latency: Delay = 0.0  # the longest from the start of a scan until its file appears
    clock_lag: Delay = 0.0  # how far the files' dates may lag behind this machine's clock
    units: Unit = None
    intrinsics: tuple[Positive, Positive, Positive, Positive] | File | None = None
    depth_scale: Positive | None = None
    sensor_at: Point | None = None

    @model_validator(mode="after")
    def _leaves_time_for_a_scan(self) -> Self:
        if self.timeout <= self.latency + 2 * self.settle:
            raise ValueError("timeout must exceed latency plus twice settle, or no scan could come in time")
        return self
