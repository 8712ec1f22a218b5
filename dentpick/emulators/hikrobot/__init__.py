"""An emulated Hikrobot controller, and a stand-in for the SDK that reaches it."""

from dentpick.emulators.hikrobot.emulator import HikrobotEmulator

__all__ = ["HikrobotEmulator"]
