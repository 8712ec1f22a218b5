"""PointNet++ (Qi et al., 2017) as a defect detector: the paper's learned baseline."""

from dentpick.cell.extras import needing

with needing("learn"):
    import torch  # noqa: F401
