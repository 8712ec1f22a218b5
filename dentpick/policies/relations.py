"""How one part lies with respect to another, from their fitted solids."""

from dentpick.cell.task import Location, RelationKind
from dentpick.perception.parts import Part
from dentpick.policies.attributes import Answer
from dentpick.policies.blockers import burdens
from dentpick.policies.locations import direction_of, is_below
from dentpick.policies.workspace import Workspace

NEXT_TO = 0.1  # between the surfaces
SIDES: dict[RelationKind, Location] = {
    "left_of": "left",
    "right_of": "right",
    "in_front_of": "front",
    "behind": "back",
}
TO_ANY_ANCHOR = "next_to", "on_top_of", "under"  # the other relations need a single one


def gap(part: Part, other: Part, workspace: Workspace) -> float:
    return float(part.solid.distance(workspace.surfaces[other.id]).min())


def is_related(part: Part, kind: RelationKind, anchor: Part, workspace: Workspace) -> Answer:
    """Nearest and farthest rank the parts, so they hold for all but the anchor."""
    if part is anchor:
        return False
    if kind in SIDES:
        way = direction_of(SIDES[kind], workspace)
        return is_below(anchor.solid.extreme(way), float(part.center @ way))
    if kind not in TO_ANY_ANCHOR:
        return True
    is_on, is_under = part in burdens(anchor, workspace), anchor in burdens(part, workspace)
    if kind == "next_to":
        return not (is_on or is_under) and is_below(gap(part, anchor, workspace), NEXT_TO)
    return is_on if kind == "on_top_of" else is_under
