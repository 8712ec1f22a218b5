"""How a job ends."""

from typing import Literal

from dentpick.policies.jobs.ledger import Entry

Status = Literal["done", "no_match", "no_grasp", "unsure", "full", "failed", "dropped"]


class Ending(Exception):
    """Raised wherever it turns out that the job can go no further."""

    def __init__(self, status: Status, message: str = "") -> None:
        super().__init__(message)
        self.status, self.message = status, message


def place_is_full(place: str, entry: Entry) -> Ending:
    return Ending(
        "full",
        f'"{place}" has no room in reach for part {entry.number}: empty it, and run again with --emptied',
    )
