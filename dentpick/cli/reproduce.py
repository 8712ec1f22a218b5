"""`dentpick reproduce`: the paper's study, in simulation."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from dentpick.cli.language import LlmModel, LlmTimeout, LlmUrl, understand
from dentpick.cli.options import CellFile, RayAddress, Seed, Sensor, WorkerCount, chosen_cell, provenance

HEADLINES = "defect F1", "top-1", "success"


def reproduce(
    out: Annotated[Path, typer.Option(help="A folder for report.html and its records.")] = Path("out/study"),
    quick: Annotated[bool, typer.Option("--quick", help="Every step, on a few scenes.")] = False,
    seed: Seed = 0,
    sensor: Sensor = None,
    llm_url: LlmUrl = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = None,
    workers: WorkerCount = None,
    ray: RayAddress = None,
    cell: CellFile = None,
) -> int:
    """Rerun the paper's study in the simulator, with its method, its baselines and the default stack."""
    from dentpick.batches.folder import claimed
    from dentpick.batches.workers import Workers
    from dentpick.study.protocol import Protocol
    from dentpick.study.running import run_study

    config = chosen_cell(cell, "residual", sensor, every_side=False)
    protocol, model = Protocol(config, seed), None
    if (llm_url, llm_model, llm_timeout) != (None, None, None):
        model = partial(
            understand, cell=config, llm_url=llm_url, llm_model=llm_model, llm_timeout=llm_timeout
        )
        model("pick the cube")  # a server that fails must not pass for a model that misreads
    settings = {"seed": seed, "quick": quick} | provenance(config)
    with claimed(out, {"command": "reproduce"} | settings) as folder:
        settings["language_model"] = llm_model
        summary = run_study(
            protocol.quick() if quick else protocol, folder, Workers(workers, ray), model, settings
        )
    print(f"{'':10} hardware  paper's method  default")
    for name, row in zip(HEADLINES, summary["tables"]["ablation"]["rows"]["paper"], strict=True):
        print(f"{name:10} {row['hardware'][0]:8.2f} {row['paper'][0]:15.2f} {row['default'][0]:8.2f}")
    print(f"The last two are simulated. Saved {out / 'report.html'}")
    return 0
