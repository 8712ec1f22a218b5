"""What an instruction asks for: the paper's task tuple."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal

Shape = Literal["cone", "cube", "cylinder", "prism"]
Action = Literal["pick", "pick_and_place", "sort", "inspect"]
DefectKind = Literal["dent", "scratch"]
Condition = Literal["any", "defective", "clean", "dent", "scratch"]
Location = Literal["left", "right", "center", "front", "back"]
Color = Literal["red", "orange", "yellow", "green", "blue", "purple", "black", "white", "gray"]
Superlative = Literal["largest", "smallest", "tallest", "shortest", "most_damaged", "least_damaged"]
RelationKind = Literal[
    "left_of",
    "right_of",
    "in_front_of",
    "behind",
    "next_to",
    "on_top_of",
    "under",
    "nearest_to",
    "farthest_from",
]
Constraint = Literal["stable_grasp", "collision_free", "avoid_defects", "gentle"]


def name_words(name: str) -> tuple[str, ...]:
    """A part's name as it is spoken: `Motor_mount` is "motor mount"."""
    return tuple(name.casefold().replace("_", " ").replace("-", " ").split())


@dataclass(frozen=True)
class Relation:
    kind: RelationKind
    anchor: Task  # only its description of a part counts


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
    color: Color | None = None
    superlative: Superlative | None = None
    ordinal: int | None = None  # from 2 up: its rank by the superlative, by distance or else by the location
    relation: Relation | None = None

    @property
    def is_relative(self) -> bool:
        """Whether the part meant depends on what else is on the table."""
        return self != self.attributes_only()

    @property
    def asks_for_verdicts(self) -> bool:
        return self.action in ("sort", "inspect")

    @property
    def asks_for_absence(self) -> bool:
        """Whether it depends on a defect not being there, which no single look can show."""
        return self.defect == "clean" or bool(self.without)

    def attributes_only(self) -> Task:
        return replace(self, location=None, superlative=None, ordinal=None, relation=None)

    def description(self) -> Task:
        """Without what is to be done to the part."""
        return replace(self, action=Task.action, place=None, constraints=Task.constraints)

    def noun(self) -> Task:
        """Only the kind and the colour."""
        return Task(shape=self.shape, name=self.name, color=self.color)

    @property
    def kind(self) -> str:
        """The name or shape asked for, or "any"."""
        return self.name or self.shape

    def describe(self) -> str:
        """As in "pick and place: every dented cube, to bin"."""
        amount = {1: "", "all": "every "}.get(self.count, f"{self.count} x ")
        return f"{self.action.replace('_', ' ')}: {amount}{self.describe_target()}" + (
            f", to {self.place}" if self.place else ""
        )

    def describe_target(self) -> str:
        """The part asked for, as in "dented cube on the left"."""
        condition = {"any": "", "dent": "dented", "scratch": "scratched"}.get(self.defect, self.defect)
        where = {None: "", "center": "in the center", "front": "at the front", "back": "at the back"}
        words = [
            self.ordinal and ordinal_words(self.ordinal),
            self.superlative and self.superlative.replace("_", " "),
            "" if (self.superlative, condition) == ("most_damaged", "defective") else condition,
            self.color,
            "part" if self.kind == "any" else self.kind,
            self.without and "with no " + " or ".join(self.without),
            where.get(self.location, f"on the {self.location}"),
            self.relation
            and f"{self.relation.kind.replace('_', ' ')} the {self.relation.anchor.describe_target()}",
        ]
        return " ".join(word for word in words if isinstance(word, str) and word)

    def stated(self) -> dict[str, Any]:
        """The fields that are not at their defaults, as in JSON."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}
        if self.relation:
            values["relation"] = {"kind": self.relation.kind, "anchor": self.relation.anchor.stated()}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


def ordinal_words(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
