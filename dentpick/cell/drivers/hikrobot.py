"""Settings of the Hikrobot arm."""

from dentpick.cell.settings import Section


class HikrobotConfig(Section):
    pass
