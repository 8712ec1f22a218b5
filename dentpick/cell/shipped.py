"""Where trained weights are found."""

from pathlib import Path

FILE = "model.safetensors"  # in a folder of `dentpick train`
SHIPPED = Path(__file__).parents[1] / "weights"


def weights_path(name: str | Path) -> Path:
    """Of a model that comes with dentpick, a training folder, or the file itself."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.safetensors")}
    return shipped.get(str(name).lower()) or (Path(name, FILE) if Path(name).is_dir() else Path(name))
