"""Compiling the shim against a copy of the SDK."""

from pathlib import Path

from dentpick.cell.errors import InputError
from dentpick.real.compiler import compile_library

SHIM_SOURCE = Path(__file__).with_name("shim.cpp")
HEADERS = Path("Include/Public")
LIBRARY = Path("Libs/Linux/LX64/64/libMPSDK_PUBLIC_COMPAT.so")


def compile_shim(sdk: Path, target: Path) -> Path:
    sdk = sdk.expanduser().resolve()
    for needed in HEADERS / "MP_Public_API.h", LIBRARY:
        if not (sdk / needed).is_file():
            raise InputError(f"{sdk} has no {needed}: name the MPSDK folder that holds Include and Libs")
    if target.is_dir():
        raise InputError(f"{target} is a folder: name the file to write")
    # The old kind of search path also serves the libraries that the SDK's own library needs.
    search = ["-Wl,--disable-new-dtags", "-Xlinker", f"-rpath={(sdk / LIBRARY).parent}"]
    options = [f"-I{sdk / HEADERS}", str(sdk / LIBRARY), "-Wl,--no-undefined", *search]
    return compile_library(SHIM_SOURCE, target.expanduser().resolve(), options)
