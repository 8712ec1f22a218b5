"""DH and Robotiq grippers, as Modbus RTU servers on a pseudo-terminal."""

from dentpick.emulators.grippers.emulator import GripperEmulator

__all__ = ["GripperEmulator"]
