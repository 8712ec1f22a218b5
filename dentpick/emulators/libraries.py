"""Where the stand-in libraries are built, once for each version of their source."""

import hashlib
from pathlib import Path

from platformdirs import user_cache_path


def build_folder(*sources: Path) -> Path:
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    return user_cache_path("dentpick") / digest[:16]
