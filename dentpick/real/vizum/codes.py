"""What VzNLSDK's error codes mean, and what to do about each."""

RESTART = "switch the camera off and on"
CABLE = "check the camera's power and network cable"
VERSION = "check that the SDK is version 3.6.20"
NO_RGB = "set `rgb = false` in [camera.vizum]"
NOTHING_SEEN = "check that the dust cover is open and the scene is in range"

EMPTY = -79989
LACKING = (-80000, -79917)  # a unit may answer a question about a feature with these
MEANINGS = {
    -1: ("unspecified error", RESTART),
    -59998: ("bad argument", VERSION),
    -59995: ("bad handle", VERSION),
    -69999: ("connection failed", CABLE),
    -69993: ("network time-out", CABLE),
    -69988: ("IP conflict", "give the camera an address that nothing else uses"),
    -69987: ("the link is not gigabit", "use a gigabit port, switch and cable"),
    -80000: ("unsupported device or feature", "try `rgb = false` and `configure = false` in [camera.vizum]"),
    -79997: ("device time-out", CABLE),
    -79996: ("device offline", CABLE),
    EMPTY: ("empty result", NOTHING_SEEN),
    -79987: ("a scan is already running", "close any other program that uses the camera"),
    -79968: ("device busy", "close any other program that uses the camera"),
    -79964: ("device not found", CABLE),
    -79962: ("no device", CABLE),
    -79943: ("swing motor fault", RESTART),
    -79942: ("swing motor busy", "wait for it to stop, and try again"),
    -79936: ("swing motor not calibrated", "ask Vizum to calibrate it"),
    -79917: ("no RGB sensor", NO_RGB),
    -79914: ("reboot needed", RESTART),
    -79913: ("RGB not enabled", NO_RGB),
}
