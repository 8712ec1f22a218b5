"""How the emulated camera answers each of the SDK's calls, and the faults that it can be given."""

import threading
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.emulators.rig import Rig

UNSPECIFIED, BAD_HANDLE, UNSUPPORTED = -1, -59995, -80000
OFFLINE, SCANNING, BUSY, NOT_FOUND, NO_RGB_SENSOR = -79996, -79987, -79968, -79964, -79917
XYZ, XYZ_RGB = 1, 3
ADDRESS = "127.0.0.1"


class Reply(NamedTuple):
    code: int = 0
    value: int = 0
    data: bytes = b""


@dataclass
class Session:
    """From OpenDevice to CloseDevice."""

    rgb: bool = False
    detecting: bool = False
    sweeping: bool = False


@dataclass
class Unit:
    """Set a fault at any time, also from `rig.on_event` for the sweep that was just asked for."""

    rig: Rig
    index: int = 0
    hung: bool = False  # sweeps are taken, but return only once this is cleared
    empty: bool = False  # sweeps succeed with no points
    offline: bool = False
    error_code: int = 0  # what sweeps fail with
    has_rgb: bool = True
    bound: bool = True
    covered: bool = False
    startup_delay: float = 0.0  # seconds
    sdk_from_camera: Array = field(default_factory=lambda: 1000 * np.eye(3))  # its axes and its unit

    def __post_init__(self) -> None:
        self.device_id = f"EMULATED-{self.index}"
        self.calls: list[str] = []
        self.misuses: list[str] = []  # calls that came out of order
        self.unreleased_buffers = 0
        self.session: Session | None = None
        self._listed = False
        self._switched_off = threading.Event()

    def answer(self, function: str, argument: int) -> Reply:
        self.calls.append(function)
        if (
            self.session
            and self.session.sweeping
            and function in ("EndDetectLaser", "CloseDevice", "Destroy")
        ):
            self.misuses.append(f"{function} during a sweep")
        match function:
            case "Init":
                self._listed = False
            case "Destroy":
                if self.session:
                    return self._misuse("Destroy before CloseDevice")
            case "ResearchDevice":
                self._switched_off.wait(self.startup_delay)
                self._listed = bool(argument & 0x10) and not self.offline
            case "GetEyeCBDeviceInfo":
                return Reply(0, self._listed, f"{ADDRESS} {self.device_id} {self.bound:d}".encode())
            case "BindEthernetEye":
                self.bound = True
            case "OpenDevice":
                return self._open(valid=bool(argument))
            case "ReleasePointCloudSnapShortResult":
                self.unreleased_buffers -= 1
            case _ if self.session:
                return self._answer_when_open(self.session, function, argument)
            case _:
                return self._misuse(f"{function} before OpenDevice", BAD_HANDLE)
        return Reply()

    def _open(self, valid: bool) -> Reply:
        if self.offline or not (self._listed and valid):
            return Reply(NOT_FOUND)
        if self.session:
            return Reply(BUSY)
        self.session = Session()
        return Reply()

    def _answer_when_open(self, session: Session, function: str, argument: int) -> Reply:
        match function:
            case "PointCloudSnapShort":
                return self._sweep(session, argument)
            case "EndDetectLaser":
                session.detecting = False
            case "CloseDevice":
                self.session = None
                if session.detecting:
                    return self._misuse("CloseDevice before EndDetectLaser")
            case _ if self.offline:
                return Reply(OFFLINE)
            case "BeginDetectLaser":
                session.detecting = True
            case "IsSupportRGBCamera":
                return Reply(0, self.has_rgb)
            case "IsEnableRGB":
                return Reply(0, session.rgb)
            case "EnableRGB" if not self.has_rgb:
                return Reply(NO_RGB_SENSOR)
            case "EnableRGB":
                session.rgb = bool(argument)
            case "IsSupportSwingMotor" | "IsSupportCoverCamera":
                return Reply(0, True)
            case "CoverCamera":
                self.covered = bool(argument)
        return Reply()

    def _sweep(self, session: Session, point_type: int) -> Reply:
        if not session.detecting:
            return self._misuse("PointCloudSnapShort before BeginDetectLaser")
        if session.sweeping:
            return self._misuse("PointCloudSnapShort during a sweep", SCANNING)
        if point_type not in (XYZ, XYZ_RGB):
            return Reply(UNSUPPORTED)
        session.sweeping = True
        try:
            self.rig.note("sweep")
            points = self._points(session.rgb)[:, : 3 if point_type == XYZ else 4]
            while self.hung and self.session is session and not self._switched_off.wait(0.01):
                pass
        finally:
            session.sweeping = False
        if self.offline or self.session is not session or self._switched_off.is_set():
            return Reply(OFFLINE)
        if self.error_code:
            return Reply(self.error_code)
        self.unreleased_buffers += 1
        return Reply(0, len(points), points.tobytes())

    def _points(self, colored: bool) -> Array:
        """Four words each: x, y and z as floats, and 0x00RRGGBB."""
        if self.empty or self.covered or self.offline or self.error_code:
            return np.empty((0, 4), np.uint32)
        scan = self.rig.submit(lambda: self.rig.episode.cameras[self.index].capture()).result()
        seen = scan.points[:, 2] > 0
        words = np.zeros((seen.sum(), 4), np.uint32)
        words[:, :3] = (scan.points[seen] @ self.sdk_from_camera.T).astype(np.float32).view(np.uint32)
        if colored and scan.colors is not None:
            words[:, 3] = scan.colors[seen] @ (1 << 16, 1 << 8, 1)
        return words

    def _misuse(self, what: str, code: int = UNSPECIFIED) -> Reply:
        self.misuses.append(what)
        return Reply(code)
