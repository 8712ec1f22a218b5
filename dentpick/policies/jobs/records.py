"""What a job leaves for each part: a line of JSON, a row of CSV and a picture. Lengths are millimetres."""

import csv
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.errors import InputError
from dentpick.cell.transforms import apply, invert
from dentpick.perception.fusion.sheet import survey_sheet
from dentpick.perception.fusion.survey import Survey
from dentpick.perception.parts import Defect, Part
from dentpick.policies.jobs.ledger import Entry, Went
from dentpick.policies.jobs.packing import slot_at

FORMAT_VERSION = 1
FILES = "parts.jsonl", "parts.csv"
COLUMNS = (
    *("part", "kind", "verdict", "reason", "seen", "views", "defect_count"),
    *("defect_kind", "depth_mm", "length_mm", "width_mm", "went", "place", "slot", "x_mm", "y_mm", "picture"),
    "format_version",
)


@dataclass(frozen=True, eq=False)
class PartRecord:
    number: int
    part: Part  # with the verdict of all its views
    origin: Array  # where it was first seen
    position: Array  # where it was left
    went: Went
    place: str | None
    slot: int | None
    grips: int
    survey: Survey = field(repr=False)

    @classmethod
    def of(cls, entry: Entry, cell: Cell) -> PartRecord:
        position = (entry.resting or entry.part.solid).center
        place = cell.places[entry.place] if entry.place else None
        return cls(
            entry.number,
            entry.as_known(cell.inspection.turns_parts),
            entry.origin,
            position,
            entry.went,
            entry.place,
            slot_at(place, position) if place and place.slots else None,
            entry.grips,
            entry.survey,
        )

    def describe(self) -> str:
        fate = f"to {self.place}{f', slot {self.slot}' if self.slot else ''}" if self.place else self.went
        return f"part {self.number}, {self.part.describe().partition(', ')[2]}; {fate}"

    def to_dict(self) -> dict[str, Any]:
        part = self.part
        return {
            "part": self.number,
            "kind": part.kind,
            "size_mm": _mm(part.size),
            "verdict": part.verdict,
            "reason": part.reason,
            "seen": round(part.seen, 4),
            "views": len(self.survey.views),
            "grips": self.grips,
            "defects": [self._defect(each) for each in sorted(part.defects, key=lambda each: -each.depth)],
            "from_mm": _mm(self.origin),
            "went": self.went,
            "place": self.place,
            "slot": self.slot,
            "position_mm": _mm(self.position),
            "format_version": FORMAT_VERSION,
        }

    def _defect(self, defect: Defect) -> dict[str, Any]:
        sizes = {f"{name}_mm": round(1e3 * getattr(defect, name), 2) for name in ("depth", "length", "width")}
        center = _mm(apply(invert(self.survey.part.solid.pose), defect.center))
        return {
            "kind": defect.kind,
            **sizes,
            "depth_is_estimate": defect.depth_is_estimate,
            "center_mm": center,
        }


class RecordFolder:
    """Each record is on disk before the arm moves again."""

    def __init__(self, folder: Path, may_replace: bool = False) -> None:
        self._folder = folder
        for name in FILES:
            if (folder / name).exists() and not may_replace:
                raise InputError(f"{folder} already holds another job's {name}: choose another folder")
            (folder / name).unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / FILES[0]).touch()
        self._write_row(dict(zip(COLUMNS, COLUMNS, strict=True)))

    def __call__(self, record: PartRecord) -> None:
        content: dict[str, Any] = record.to_dict() | {"picture": f"part-{record.number}.png"}
        with (self._folder / FILES[0]).open("a", encoding="utf-8") as lines:
            print(json.dumps(content, ensure_ascii=False), file=lines)
        deepest = content["defects"][0] if content["defects"] else {}
        x, y, _ = content["position_mm"]
        extras = {
            "defect_count": len(content["defects"]),
            "defect_kind": deepest.get("kind"),
            "x_mm": x,
            "y_mm": y,
        }
        self._write_row(deepest | content | extras)
        survey_sheet(record.survey, record.describe()).save(self._folder / content["picture"])

    def _write_row(self, row: dict[str, Any]) -> None:
        # The byte-order mark lets a spreadsheet read Chinese names. No name can start as a formula does.
        with (self._folder / FILES[1]).open("a", encoding="utf-8-sig", newline="") as table:
            csv.DictWriter(table, COLUMNS, extrasaction="ignore").writerow(row)


def _mm(metres: Array) -> list[float]:
    return list((1e3 * metres).round(1).tolist())
