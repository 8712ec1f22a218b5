"""What an instruction asks for: the paper's task tuple."""

from dataclasses import dataclass, replace
from typing import Literal

Shape = Literal["cone", "cube", "cylinder", "prism"]
Action = Literal["pick", "pick_and_place", "sort", "inspect"]
DefectKind = Literal["dent", "scratch"]
Condition = Literal["any", "defective", "clean", "dent", "scratch"]
Location = Literal["left", "right", "center", "front", "back"]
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
    place: str | None = None  # in the cell file
    constraints: tuple[Constraint, ...] = ("stable_grasp", "collision_free")
    name: str | None = None  # of a part in the cell file
    without: tuple[DefectKind, ...] = ()  # kinds of defect that it must not have; others do not matter
    count: int | Literal["all"] = 1

    @property
    def is_relative(self) -> bool:
        """Whether the part meant depends on what else is on the table."""
        return self != self.attributes_only()

    def attributes_only(self) -> "Task":
        return replace(self, location=None)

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
