"""The self-contained page that reports a run of trials."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, Template

from dentpick.batches.journal import Record

SHOWN_OF_A_CAUSE = 20
RATES = {
    "success_rate": "Trials that succeeded",
    "emptied_rate": "Every part taken away, with no collision",
    "escape_rate": "Defective parts passed as good",
    "false_reject_rate": "Good parts not passed",
    "success_cone": "… of cones",
    "success_cube": "… of cubes",
    "success_cylinder": "… of cylinders",
    "success_prism": "… of prisms",
    "grounding_top1": "Right part ranked first",
    "no_match_refused": "Instructions with no match refused",
    "defect_recall": "Defective parts found",
    "defect_precision": "Flagged parts truly defective",
    "shape_accuracy": "Shapes right",
    "unsure_rate": "Parts left unsure",
    "pad_on_defect_rate": "Picks with a pad on a defect",
}


def template(package: str) -> Template:
    """A package's report.html, which extends the page that all reports share."""
    loader = ChoiceLoader([PackageLoader(each, ".") for each in (package, "dentpick.evaluation")])
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template("report.html")


def render_report(summary: dict[str, Any], records: list[Record], folder: Path, replay: str | None) -> str:
    """`replay` is the command, if there is one, that reruns a trial once its index is added."""
    failures = {
        cause: [record for record in records if record["cause"] == cause][:SHOWN_OF_A_CAUSE]
        for cause in summary["failures"]
    }
    return template("dentpick.evaluation").render(
        summary=summary,
        rates=RATES,
        failures=failures,
        replay=replay,
        base64=lambda name: base64.b64encode((folder / name).read_bytes()).decode(),
    )
