"""The defects on one side of a part's surface: its hollows, or its bumps."""

from dataclasses import dataclass, replace

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import InspectionConfig
from dentpick.cell.distance import CONE
from dentpick.perception.defects.correlation import Correlation
from dentpick.perception.defects.detector import CERTAIN, SIGNIFICANT, Finding, detect
from dentpick.perception.defects.false_returns import OPEN_FACE
from dentpick.perception.defects.measurement import measure_defect
from dentpick.perception.defects.residuals import Residuals
from dentpick.perception.defects.surfaces import PrimitiveSurface
from dentpick.perception.parts import Defect

PIECE_GAP = 4.0  # in template units
EDGE_BAND, EDGE_RELIEF = 0.0025, 0.0008
OUTLYING, SCATTERED, FEWEST_SCATTERED = 3.0, 0.15, 4
HIGHEST_RIM = 0.3  # of the depth
GRAZED = 0.4  # in pitches
NEARLY_REJECTING = 0.5  # of the limit; a sensor's warp makes shallower hollows on any part


@dataclass(frozen=True, eq=False)
class Flaw:
    """A hollow or a bump, if it is real."""

    defect: Defect
    significance: float
    members: Array  # indices into the residuals

    @property
    def is_certain(self) -> bool:
        return self.significance >= CERTAIN

    def share_of(self, limits: InspectionConfig) -> float:
        """Its depth over the depth that rejects."""
        return self.defect.depth / max(rejecting_depth(self.defect.kind, limits), 1e-9)


@dataclass(frozen=True, eq=False)
class Search:
    flaws: list[Flaw]  # deep enough to reject the part
    strongest: float  # the best match anywhere, rejecting or not
    evidence: Array  # for each point, in standard deviations
    blemishes: list[Flaw]  # certain, but measured a little too shallow to reject
    grooves: list[Flaw]  # certain scratches, so shallow that the points may only have grazed them


def search(
    residuals: Residuals, correlation: Correlation, marks: list[Array], limits: InspectionConfig
) -> Search:
    hollows = _search_below(residuals, correlation, marks, limits)
    if not residuals.surface.has_bumps:
        return hollows
    bumps = _search_below(residuals.inverted(), correlation, [], limits)
    raised = [replace(flaw, defect=replace(flaw.defect, kind="other", raised=True)) for flaw in bumps.flaws]
    return Search(
        _without_rims(hollows.flaws + raised, residuals),
        max(hollows.strongest, bumps.strongest),
        np.maximum(hollows.evidence, bumps.evidence),
        hollows.blemishes,
        hollows.grooves,
    )


def _search_below(
    residuals: Residuals, correlation: Correlation, marks: list[Array], limits: InspectionConfig
) -> Search:
    detection = detect(residuals, correlation, marks, rejecting_depth("other", limits))
    measured = [_measured(finding, residuals) for finding in detection.findings]
    rejecting = [flaw for flaw in measured if flaw.share_of(limits) >= 1]
    shallow = [flaw for flaw in measured if flaw.is_certain and flaw.share_of(limits) < 1]
    blemishes = [flaw for flaw in shallow if flaw.share_of(limits) >= NEARLY_REJECTING]
    grooves = [
        flaw
        for flaw in shallow
        if flaw.defect.kind == "scratch" and flaw.defect.depth < GRAZED * residuals.pitch
    ]
    rejecting = [
        replace(flaw, significance=min(flaw.significance, SIGNIFICANT))
        if _may_be_the_edge(flaw, residuals) or _may_be_local_noise(flaw, residuals)
        else flaw
        for flaw in rejecting
    ]
    certain = _merged([flaw for flaw in rejecting if flaw.is_certain], residuals)
    doubtful = [flaw for flaw in rejecting if not flaw.is_certain]
    return Search(certain + doubtful, detection.strongest, detection.evidence, blemishes, grooves)


def rejecting_depth(kind: str, limits: InspectionConfig) -> float:
    depths = {"dent": limits.reject_dent_depth, "scratch": limits.reject_scratch_depth}
    return depths.get(kind, min(depths.values()))


def _may_be_the_edge(flaw: Flaw, residuals: Residuals) -> bool:
    """Where a side is fitted a little too far out, the true edge looks like a shallow groove."""
    if not isinstance(residuals.surface, PrimitiveSurface):
        return False
    # The rounding of a cone's acute rim takes twice as much away as that of a square edge.
    relief = EDGE_RELIEF * (2 if residuals.surface.bounds.form == CONE else 1)
    return bool(
        flaw.defect.depth < relief and (residuals.rays.to_edge[flaw.members] < EDGE_BAND).mean() > 0.7
    )


def _may_be_local_noise(flaw: Flaw, residuals: Residuals) -> bool:
    """A dark or shiny strip is noisier than the rest, and scatters points to both sides of the surface."""
    near = residuals.around(flaw.members, 4 * residuals.pitch)
    sigmas, is_open = residuals.depths[near] / residuals.noise[near], residuals.rays.facing[near] > OPEN_FACE
    below, above = sigmas[sigmas > OUTLYING], -sigmas[(sigmas < -OUTLYING) & is_open]
    return len(above) >= FEWEST_SCATTERED and bool(above @ above > SCATTERED * (below @ below))


def _measured(finding: Finding, residuals: Residuals) -> Flaw:
    return Flaw(measure_defect(residuals, finding.members), finding.significance, finding.members)


def _merged(pieces: list[Flaw], residuals: Residuals) -> list[Flaw]:
    """A long or ragged defect is found in pieces, and one that shows in colour is found twice."""
    wholes: list[Flaw] = []
    for piece in pieces:
        touching = _touching(piece, wholes, residuals)
        wholes = [whole for whole in wholes if whole not in touching]
        if touching:
            members = np.unique(np.concatenate([each.members for each in (piece, *touching)]))
            significance = max(each.significance for each in (piece, *touching))
            piece = _measured(Finding(significance, members), residuals)
        wholes.append(piece)
    return wholes


def _without_rims(flaws: list[Flaw], residuals: Residuals) -> list[Flaw]:
    """A dent pushes up a rim, which is no second defect."""
    kept: list[Flaw] = []
    for flaw in sorted(flaws, key=lambda flaw: (not flaw.is_certain, -flaw.defect.depth)):
        larger = [each for each in kept if each.defect.depth * HIGHEST_RIM > flaw.defect.depth]
        if not _touching(flaw, larger, residuals):
            kept.append(flaw)
    return kept


def _touching(flaw: Flaw, others: list[Flaw], residuals: Residuals) -> list[Flaw]:
    if not others:
        return []
    nearby = np.zeros_like(residuals.usable)
    nearby[residuals.around(flaw.members, PIECE_GAP * residuals.unit)] = True
    return [other for other in others if nearby[other.members].any()]
