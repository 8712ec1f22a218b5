"""Training GeoLanG, TrianguLang and PointNet++ on the output of `dentpick dataset`."""

from dentpick.cell.extras import needing

with needing("learn"):
    import torch  # noqa: F401
