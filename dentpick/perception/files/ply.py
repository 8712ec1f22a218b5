"""The vertices of a PLY cloud or mesh."""

from itertools import islice, takewhile
from pathlib import Path

import numpy as np

from dentpick.cell.errors import InputError
from dentpick.perception.files.cloud import Cloud, check_claim, color_bytes, from_fields, stacked
from dentpick.perception.files.headers import ascii_records, bytes_left, header_lines

SMALLEST_VERTEX = 6  # bytes


def read_ply(path: Path) -> Cloud:
    with path.open("rb") as file:
        lines = header_lines(file, "end_header", "PLY")
        counts: dict[str, int] = {}
        properties: dict[str, list[str]] = {}
        for keyword, *words in lines:
            if keyword == "element":
                counts[words[0]], properties[words[0]] = int(words[1]), []
            elif keyword == "property":
                properties[next(reversed(counts))].append(words[-1])
        if "vertex" not in counts:
            raise InputError("not a point cloud: it has no vertex element")
        if ["format", "ascii", "1.0"] in lines:  # trimesh would make an array of each line
            earlier = sum(counts[name] for name in takewhile("vertex".__ne__, counts))
            next(islice(file, earlier, earlier), None)
            dtype = np.dtype([(name, float) for name in properties["vertex"]])
            return from_fields(ascii_records(file, dtype, counts["vertex"]))
        from trimesh.exchange.ply import load_ply

        check_claim(counts["vertex"], bytes_left(file) // SMALLEST_VERTEX)
        file.seek(0)
        loaded = load_ply(file, skip_materials=True, fix_texture=False)
    colors = loaded.get("vertex_colors")
    return Cloud(stacked(loaded["vertices"].T), colors=None if colors is None else color_bytes(colors.T[:3]))
