"""Finding the cell's camera among those on the network."""

from ctypes import c_int, sizeof

from dentpick.cell.drivers.cameras import VizumConfig
from dentpick.cell.errors import DeviceError
from dentpick.real.vizum import abi, codes
from dentpick.real.vizum.sdk import Sdk, decoded


def find_camera(sdk: Sdk, config: VizumConfig) -> abi.DeviceInfo:
    camera = _choose(_search(sdk), config)
    if not camera.bValidDevice and config.bind:
        sdk.require("BindEthernetEye", camera)
        camera = _choose(_search(sdk), config)
    if not camera.bValidDevice:
        remedy = "check this machine's subnet" if config.bind else "set `bind = true` in [camera.vizum]"
        raise DeviceError(f"Vizum camera {describe(camera)} is not bound to this machine: {remedy}")
    return camera


def describe(camera: abi.DeviceInfo) -> str:
    return f"{decoded(camera.szDeviceID)} at {decoded(camera.byServerIP)}"


def _search(sdk: Sdk) -> list[abi.DeviceInfo]:
    sdk.require("ResearchDevice", abi.ETHERNET_LASER_CAMERAS)
    count = c_int()
    sdk.require("GetEyeCBDeviceInfo", None, count)
    if count.value <= 0:
        return []
    cameras = (abi.DeviceInfo * count.value)(*[abi.DeviceInfo(sizeof(abi.DeviceInfo))] * count.value)
    sdk.require("GetEyeCBDeviceInfo", cameras, count)
    return cameras[: count.value]


def _choose(cameras: list[abi.DeviceInfo], config: VizumConfig) -> abi.DeviceInfo:
    matches = [
        camera
        for camera in cameras
        if config.address in (None, decoded(camera.byServerIP))
        and config.device_id in (None, decoded(camera.szDeviceID))
    ]
    if len(matches) == 1:
        return matches[0]
    wanted = " ".join(filter(None, [config.device_id, config.address and f"at {config.address}"]))
    if not cameras:
        raise DeviceError(f"no Vizum camera {wanted}, nor any other: {codes.CABLE}")
    raise DeviceError(
        f"{'more than one' if matches else 'no'} Vizum camera {wanted}:"
        f" set camera.vizum.address or device_id to one of {', '.join(map(describe, cameras))}"
    )
