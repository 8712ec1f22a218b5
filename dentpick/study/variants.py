"""Every method that the study runs, as changes to the paper's or to the default one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dentpick.perception.defects.multicue import judge_by_cues
from dentpick.perception.paper.judges import Threshold
from dentpick.perception.paper.separators import colour_masks, euclidean_clusters
from dentpick.policies.grounding import EXPONENTS
from dentpick.policies.paper.method import Method
from dentpick.policies.paper.regions import region_grasps

PAPER = Method(euclidean_clusters, judge_by_cues, tuple(EXPONENTS), region_grasps)
DEFAULT = Method()
ABLATIONS: dict[str, dict[str, Any]] = {
    "no_location": {"assumes": (("location", None),)},
    "no_contact_term": {"avoids_defects": False},
    "no_recovery": {"recovers": False},
}
PLANS_ONLY = ("no_language",)  # the paper gives no picks for it


def separating(measure: str) -> Method:
    """The method whose parts a simple detector is given."""
    return replace(PAPER, separator=colour_masks) if measure == "mask" else PAPER


def picking(thresholds: Mapping[str, float]) -> dict[str, Method]:
    """The methods that are given commands."""
    return {
        "paper": PAPER,
        "language_only": replace(PAPER, terms=("shape", "location"), assumes=(("defect", "any"),)),
        "no_language": replace(PAPER, terms=("defect",), assumes=(("shape", "any"), ("defect", "defective"))),
        **{
            measure: replace(separating(measure), judge=Threshold(measure, thresholds[measure]))
            for measure in ("mask", "box", "single_cue")
        },
        **{name: replace(PAPER, **changes) for name, changes in ABLATIONS.items()},
        "our_parts": replace(PAPER, separator=None),
        "our_detector": replace(PAPER, separator=None, judge=None),
        "our_grounding": replace(DEFAULT, grasper=region_grasps),
        "default": DEFAULT,
        **{f"default_{name}": replace(DEFAULT, **changes) for name, changes in ABLATIONS.items()},
    }
