"""Settings of the real cameras."""

from dentpick.cell.settings import Section


class VizumConfig(Section):
    pass


class FolderConfig(Section):
    pass
