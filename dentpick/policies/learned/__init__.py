"""Language-guided networks, GeoLanG and TrianguLang, as advisers to the planner."""

from dentpick.cell.extras import needing

with needing("learn"):
    import torch  # noqa: F401
