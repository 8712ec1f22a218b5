import json
import shutil
from pathlib import Path

import pytest

from dentpick.cell.config import load_cell
from dentpick.factory.drivers import Drivers


@pytest.fixture(scope="session")
def example():
    if not shutil.which("c++"):
        pytest.skip("the stand-in libraries need a C++ compiler")
    return Path(__file__).parents[2] / "examples/emulated.toml"


@pytest.fixture(scope="session")
def quick(example):
    """The example at full speed, with a sensor that is quicker to simulate and short time-outs."""
    return load_cell(example).replace(
        camera={"sensor": "laser", "pose": load_cell(None).camera.T_world_camera.tolist(), "vizum": {}},
        arm={"hikrobot": {"speed_percent": 100, "call_timeout": 1.5, "stall_timeout": 1.5}},
        emulator={"speed_up": 15},
    )


@pytest.fixture
def emulate():
    """Drivers on emulated hardware, with parts of a test's own choosing on the table."""
    opened = []

    def start(cell, parts):
        opened.append(drivers := Drivers(cell).__enter__())
        drivers.emulated.rig.reset(parts=parts)
        return drivers

    yield start
    for drivers in opened:
        drivers.close()


@pytest.fixture(scope="session")
def as_file():
    def write(cell, path):
        def value(item):
            if isinstance(item, dict):
                return "{" + ", ".join(f"{k} = {value(v)}" for k, v in item.items() if v is not None) + "}"
            return "[" + ", ".join(map(value, item)) + "]" if isinstance(item, list) else json.dumps(item)

        settings = cell.model_dump(mode="json", exclude_unset=True)
        path.write_text("\n".join(f"{k} = {value(v)}" for k, v in settings.items() if v is not None))
        return str(path)

    return write
