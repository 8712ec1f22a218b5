"""The stand-in SDK, laid out like the vendor's, and the shim compiled against it."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from dentpick.emulators.libraries import build_folder
from dentpick.real.compiler import compile_library
from dentpick.real.hikrobot.build import HEADERS, LIBRARY, SHIM_SOURCE, compile_shim

HEADER, SOURCE = Path(__file__).with_name("stand_in.h"), Path(__file__).with_name("stand_in.cpp")
VENDOR_HEADERS = [
    *(f"MP_{area}_{kind}.h" for area in ("Public", "HAR", "Motion", "IO") for kind in ("API", "Struct")),
    "MP_Public_Error.h",
    "MP_Public_Defines.h",
]


def build_sdk(folder: Path, header: Path = HEADER) -> Path:
    (folder / HEADERS).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as drafts:  # another process may be compiling against these
        shutil.copy(header, Path(drafts, HEADER.name))
        for name in VENDOR_HEADERS:
            Path(drafts, name).write_text(f'#include "{HEADER.name}"\n')
        for name in HEADER.name, *VENDOR_HEADERS:
            Path(drafts, name).replace(folder / HEADERS / name)
    compile_library(SOURCE, folder / LIBRARY, [f"-I{folder / HEADERS}"])
    return folder


def stand_in_shim() -> Path:
    folder = build_folder(HEADER, SOURCE, SHIM_SOURCE)
    shim = folder / "hikrobot_shim.so"
    return shim if shim.is_file() else compile_shim(build_sdk(folder / "MPSDK"), shim)
