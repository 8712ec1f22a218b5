"""The part of VzNLSDK's binary interface that the driver uses, as of version 3.6.20."""

from ctypes import POINTER, Structure, c_char, c_char_p, c_int, c_ubyte, c_uint, c_void_p
from typing import Any, NamedTuple

import numpy as np

Bool = c_ubyte  # the rest of a returned register is undefined
Handle = c_void_p
ETHERNET_LASER_CAMERAS = 0x10
MASTER_TRIGGER = SWEEP_ONCE = 1
ERROR_TEXT_BYTES = 256


class ConfigParam(Structure):
    _fields_ = (("nDeviceTimeOut", c_uint),)


class DeviceInfo(Structure):
    _fields_ = (
        ("nSize", c_uint),
        ("eDeviceType", c_int),
        ("szDeviceName", c_char * 64),
        ("byServerIP", c_char * 16),
        ("byMAC", c_char * 18),
        ("szGUID", c_char * 64),
        ("szDeviceID", c_char * 64),
        ("szDesc", c_char * 256),
        ("bValidDevice", Bool),
    )


class OpenParam(Structure):
    _fields_ = (("eEyeResolution", c_int), ("eSDKType", c_int), ("bStopStream", Bool))


class PointType(NamedTuple):
    number: int
    layout: np.dtype


PLAIN = PointType(1, np.dtype([("xyz", np.float32, 3)]))
COLORED = PointType(3, np.dtype([("xyz", np.float32, 3), ("nRGB", np.uint32)]))

_Info, _Error, _Buffer = POINTER(DeviceInfo), POINTER(c_int), POINTER(c_void_p)
# The result, then the arguments, of each function that begins with VzNL_.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "Init": (c_int, POINTER(ConfigParam)),
    "Destroy": (None,),
    "GetErrorInfo": (c_int, c_int, c_char_p),
    "ResearchDevice": (c_int, c_uint),
    "GetEyeCBDeviceInfo": (c_int, _Info, POINTER(c_int)),
    "BindEthernetEye": (c_int, _Info),
    "OpenDevice": (Handle, _Info, POINTER(OpenParam), _Error),
    "CloseDevice": (c_int, Handle),
    "SetTriggerMode": (c_int, Handle, c_uint),
    "EnableCalibROI": (c_int, Handle, Bool),
    "IsSupportSwingMotor": (Bool, Handle, _Error),
    "EnableSwingMotor": (c_int, Handle, Bool),
    "SetSwingScanMode": (c_int, Handle, c_int),
    "RotateSwingToStartPos": (c_int, Handle),
    "IsSupportCoverCamera": (Bool, Handle, _Error),
    "CoverCamera": (c_int, Handle, Bool),
    "IsSupportRGBCamera": (Bool, Handle, _Error),
    "IsEnableRGB": (Bool, Handle, _Error),
    "EnableRGB": (c_int, Handle, Bool),
    "BeginDetectLaser": (c_int, Handle),
    "EndDetectLaser": (None, Handle),
    "PointCloudSnapShort": (c_int, Handle, c_int, c_uint, Bool, Bool, _Buffer, POINTER(c_uint), _Buffer),
    "ReleasePointCloudSnapShortResult": (c_int, _Buffer, _Buffer),
}
