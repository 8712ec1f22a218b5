"""Compiling a shared library with the machine's own compiler."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from dentpick.cell.errors import InputError


def compile_library(source: Path, target: Path, options: Sequence[str] = ()) -> Path:
    """C++, by `$CXX` or else `c++`. The target appears whole or not at all."""
    compiler, draft = shlex.split(os.environ.get("CXX", "c++")), target.with_suffix(f".{os.getpid()}.part")
    target.parent.mkdir(parents=True, exist_ok=True)
    command = [*compiler, "-std=c++17", "-O2", "-shared", "-fPIC", "-pthread", source, "-o", draft, *options]
    try:
        subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise InputError(f"no C++ compiler {compiler[0]}: install g++, or name another in CXX") from error
    except subprocess.CalledProcessError as error:
        raise InputError(f"{source.name} does not compile:\n{error.stderr.strip()}") from error
    return draft.replace(target)
