"""The settings from which a language-guided network is built. Its weights file keeps them."""

from dataclasses import dataclass

from dentpick.cell.task import Task


@dataclass(frozen=True)
class Design:
    image_encoder: str
    text_encoder: str
    image_channels: list[int]
    text_width: int
    kinds: list[str]  # of part, which the trunk learns to tell apart on the side
    facts: list[str]  # of an instruction, such as "shape=cone", which the reader learns likewise
    without: list[str]  # the modules that an ablation leaves out
    width: int = 96
    heads: int = 4
    layers: int = 3

    def never_met(self, task: Task) -> str:
        """What its training never spoke of. An outside dataset does not say what it speaks of."""
        return ", ".join(sorted(facts_of(task) - set(self.facts))) if self.facts else ""


def facts_of(task: Task) -> set[str]:
    """Of the part that it describes."""
    stated = task.description().stated()
    facts = {f"{name}={value}" for name, value in stated.items() if name != "relation"}
    if relation := task.relation:
        facts |= {f"relation={relation.kind}", *(f"anchor's {fact}" for fact in facts_of(relation.anchor))}
    return facts
