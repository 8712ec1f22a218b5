"""The `build-shim` command."""

from pathlib import Path
from typing import Annotated

import typer


def build_shim(
    sdk_folder: Annotated[Path, typer.Argument(help="Hikrobot's MPSDK: the folder with Include and Libs.")],
    out: Annotated[Path, typer.Option(help="The library to write.")] = Path("hikrobot_shim.so"),
) -> None:
    """Compile the Hikrobot arm's shim against your copy of the vendor's SDK."""
    from dentpick.real.hikrobot.build import compile_shim

    shim = compile_shim(sdk_folder, out)
    print(f'Built. In the cell file, under [arm.hikrobot], set shim = "{shim}"')
