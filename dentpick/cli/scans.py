"""The commands that read scans and move nothing: `inspect` and `plan`."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import dentpick
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError, NotUnderstood
from dentpick.cli.language import LlmModel, LlmTimeout, LlmUrl, understand
from dentpick.cli.options import (
    CellFile,
    DepthScale,
    Detector,
    IntrinsicsText,
    Json,
    LearnedPolicy,
    SensorAt,
    Units,
    chosen_cell,
    complain,
    print_json,
    provenance,
    write_json,
)

if TYPE_CHECKING:
    from dentpick.perception.inspection import Inspection


def inspect(
    scans: Annotated[list[Path], typer.Argument(help="PCD, PLY, XYZ, CSV, NPY, NPZ, TIFF or PNG files.")],
    json: Json = False,
    out: Annotated[Path | None, typer.Option(help="A folder for heat maps and point labels.")] = None,
    fuse: Annotated[
        bool, typer.Option("--fuse", help="The scans are of one scene, from the cell's cameras in order.")
    ] = False,
    units: Units = None,
    intrinsics: IntrinsicsText = None,
    depth_scale: DepthScale = None,
    sensor_at: SensorAt = None,
    detector: Detector = None,
    cell: CellFile = None,
) -> int:
    """Find the parts in scans, and their dents and scratches."""
    config, status = chosen_cell(cell, detector), 0
    if out and not fuse:
        stem, uses = Counter(path.stem.casefold() for path in set(scans)).most_common(1)[0]
        if uses > 1:
            raise InputError(
                f'{uses} scans are named "{stem}", so their results would overwrite each other in {out}'
            )
    if out:
        out.mkdir(parents=True, exist_ok=True)
    read = partial(
        dentpick.read_scan, units=units, intrinsics=intrinsics, depth_scale=depth_scale, sensor_at=sensor_at
    )
    for path, *others in [scans] if fuse else ([path] for path in scans):
        result: dict[str, object] = {"scan": str(path), "status": "ok", "message": "", "points": None}
        try:
            scan = read(path)
            result["points"] = len(scan.points)
            inspection = (
                dentpick.fuse([scan, *map(read, others)], config) if fuse else dentpick.inspect(scan, config)
            )
        except InputError as error:
            status = 2
            complain(error if str(path) in str(error) else f"{path}: {error}")
            if json:
                print_json(result | {"status": "error", "message": str(error), "parts": []})
            continue
        if out or json:  # only then are the defects' cues worked out
            result |= inspection.to_dict()
        if out:
            _save(inspection, result, config, out, path.stem)
        if json:
            print_json(result)
        else:
            count = len(inspection.parts)
            print(f"{path}: {len(scan.points):,} points, {count} part{'s' * (count != 1)}")
            for part in inspection.parts:
                print(f"  {part.describe()}")
    return status


def _save(inspection: Inspection, result: dict[str, object], cell: Cell, out: Path, stem: str) -> None:
    import numpy as np

    from dentpick.perception.picture import ScanPicture

    np.save(out / f"{stem}.labels.npy", inspection.labels)
    ScanPicture(inspection).image.save(out / f"{stem}.heatmap.png")
    write_json(out / f"{stem}.inspection.json", result | provenance(cell))


def plan(
    scan: Annotated[Path, typer.Argument(help="Any file that `inspect` reads.")],
    instruction: Annotated[str, typer.Argument(help='For example "pick the dented cone".')],
    json: Json = False,
    units: Units = None,
    intrinsics: IntrinsicsText = None,
    depth_scale: DepthScale = None,
    sensor_at: SensorAt = None,
    detector: Detector = None,
    policy: LearnedPolicy = None,
    llm_url: LlmUrl = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = None,
    cell: CellFile = None,
) -> int:
    """Choose the part that an instruction means, and a grasp on it. Nothing moves."""
    from dentpick.policies.advice import learned_adviser
    from dentpick.policies.planning import Plan, plan_for

    try:
        config = chosen_cell(cell, detector)
        cloud = dentpick.read_scan(
            scan, units=units, intrinsics=intrinsics, depth_scale=depth_scale, sensor_at=sensor_at
        )
        task = understand(instruction, config, llm_url, llm_model, llm_timeout)
        result = plan_for(cloud, task, config, learned_adviser(policy, instruction, task))
    except NotUnderstood as refusal:
        result = Plan("not_understood", str(refusal))
    except InputError as error:
        if json:
            print_json({"status": "error", "message": str(error), "target": None, "grasp": None})
        raise
    if json:
        print_json(result.to_dict())
    elif result.target and result.grasp:
        center, approach = (result.grasp.pose[:3, column].round(4).tolist() for column in (3, 2))
        print(f"target: {result.target.describe()}")
        print(f"grasp:  {result.grasp.width * 1e3:.1f} mm wide at {center} m, approaching along {approach}")
    if result.message and not json:
        complain(result.message)
    return int(result.status != "ok")
