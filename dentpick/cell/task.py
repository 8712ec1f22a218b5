"""What an instruction asks for: the paper's task tuple."""

from dataclasses import dataclass
from typing import Literal

Shape = Literal["cone", "cube", "cylinder", "prism"]
Action = Literal["pick", "pick_and_place"]
DefectKind = Literal["dent", "scratch"]
Condition = Literal["any", "defective", "clean", "dent", "scratch"]
Location = Literal["left", "right", "center", "front", "back"]
PlaceName = Literal["bin", "left", "right"]
Constraint = Literal["stable_grasp", "collision_free", "avoid_defects", "gentle"]


def name_words(name: str) -> tuple[str, ...]:
    """A part's name as it is spoken: `Motor_mount` is "motor mount"."""
    return tuple(name.casefold().replace("_", " ").replace("-", " ").split())


@dataclass(frozen=True)
class Task:
    action: Action = "pick"
    shape: Shape | Literal["any"] = "any"
    defect: Condition = "any"
    location: Location | None = None
    place: PlaceName | None = None
    constraints: tuple[Constraint, ...] = ("stable_grasp", "collision_free")
    name: str | None = None  # of a part in the cell file

    @property
    def kind(self) -> str:
        """The name or shape asked for, or "any"."""
        return self.name or self.shape

    def describe_target(self) -> str:
        """The part asked for, as in "dented cube on the left"."""
        condition = {"any": "", "dent": "dented", "scratch": "scratched"}.get(self.defect, self.defect)
        where = {None: "", "center": "in the center", "front": "at the front", "back": "at the back"}
        noun = "part" if self.kind == "any" else self.kind
        return f"{condition} {noun} {where.get(self.location, f'on the {self.location}')}".strip()
