"""What a dataset holds, counted in one pass."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from dentpick.batches.journal import Record

BINS_MM = {"length": 2.0, "width": 0.5, "depth": 0.25}


def statistics(scenes: Iterable[Record]) -> Record:
    totals = Counter(dict.fromkeys(("scenes", "images", "parts", "defects", "hidden_defects"), 0))
    splits: dict[str, Counter[str]] = defaultdict(Counter)
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    sizes: dict[str, Counter[float]] = defaultdict(Counter)
    for scene in scenes:
        defects = [defect for part in scene["parts"] for defect in part["defects"]]
        counts = 1, len(scene["views"]), len(scene["parts"]), len(defects), sum(d["hidden"] for d in defects)
        for counter in totals, splits[scene["split"]]:
            counter.update(dict(zip(totals, counts, strict=True)))
        for part in scene["parts"]:
            kinds[part["kind"]].update([defect["kind"] for defect in part["defects"]] or ["good"])
        for defect in defects:
            for name, step in BINS_MM.items():
                sizes[f"{defect['kind']}_{name}"][defect[name] * 1e3 // step * step] += 1
    return {
        **totals,
        "splits": splits,
        "kinds": {kind: dict(sorted(counts.items())) for kind, counts in sorted(kinds.items())},
        "histograms_mm": {name: dict(sorted(counts.items())) for name, counts in sorted(sizes.items())},
    }
