"""The cell in a browser. Nothing here opens a real device."""

from dentpick.cell.extras import needing

with needing("view"):
    import viser  # noqa: F401
