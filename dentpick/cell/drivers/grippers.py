"""Settings of the real grippers."""

from dentpick.cell.settings import Section


class DhConfig(Section):
    pass


class RobotiqConfig(Section):
    pass
