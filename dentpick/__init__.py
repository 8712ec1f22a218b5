"""Find dents and scratches in 3D scans, and pick the right part."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that parsing an instruction does not wait for Numba and SciPy.
_PUBLIC = {
    "Cell": "dentpick.cell.config",
    "DentpickError": "dentpick.cell.errors",
    "InputError": "dentpick.cell.errors",
    "LanguageModel": "dentpick.policies.language.model",
    "NotUnderstood": "dentpick.cell.errors",
    "Scan": "dentpick.cell.scan",
    "fuse": "dentpick.perception.fusion.cameras",
    "inspect": "dentpick.perception.inspection",
    "load_cell": "dentpick.cell.config",
    "parse": "dentpick.policies.language",
    "plan": "dentpick.policies.planning",
    "read_scan": "dentpick.perception.files",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'dentpick' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)


if Path(sys.argv[0]).name != "dentpick":  # the commands that need Gymnasium load it themselves
    import_module("dentpick.envs")
