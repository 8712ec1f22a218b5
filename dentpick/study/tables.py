"""The study's tables. Each cell sets the paper's hardware beside its method here, and our default."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.evaluation.measures import f1
from dentpick.study import published
from dentpick.study.outcomes import Outcomes
from dentpick.study.protocol import COMMAND_TYPES, SHAPES
from dentpick.study.significance import leads
from dentpick.study.variants import ABLATIONS

Figure = tuple[float, float | None]  # a mean, and its deviation over the repeats
Table = dict[str, Any]
DEFAULTS = {"paper": "default", "pointnet": "default_pointnet"} | {
    each: f"default_{each}" for each in ABLATIONS
}
LADDER = "paper", "our_parts", "our_detector", "our_grounding", "default"
AGREEMENT = 3  # of the hardware's deviations, within which a figure reproduces
USUAL_DEVIATION = 0.02  # the full method's, for the tables that give none


class Column(NamedTuple):
    title: str
    of: Callable[[str], Figure | None]  # a method's figure
    digits: int = 2
    is_judged: bool = True  # whether a figure here can be held against the hardware's


def tables(outcomes: Outcomes, parsing: Mapping[str, Mapping[str, int] | None]) -> dict[str, Table]:
    """`parsing` counts the commands that each parser read right, field by field."""
    by_shape = [Column(shape.capitalize(), _f1(outcomes, [shape])) for shape in SHAPES]
    detection = Column("Defect F1", _f1(outcomes, SHAPES))
    top1, success = Column("Top-1", _mean(outcomes, "top1")), Column("Success", _mean(outcomes, "success"))
    by_type = [
        Column(title, _mean(outcomes, "top1", slice(first, None, len(COMMAND_TYPES))))
        for first, title in enumerate(COMMAND_TYPES)
    ]
    execution = [
        success,
        Column("Grasp error, mm", _mean(outcomes, "grasp_error"), 1, is_judged=False),
        Column("Placement error, mm", _mean(outcomes, "placement_error"), 1, is_judged=False),
        Column("Time, s", _mean(outcomes, "simulated_time"), 1, is_judged=False),
        Column("Pad on a defect", _mean(outcomes, "pad_on_defect"), 3),
    ]
    return {
        "parsing": _parsing(parsing, outcomes.protocol.commands),
        "sweep": _sweep(outcomes),
        "detection": _table(
            {**published.DETECTION, "retuned": (), "our_parts": ()},
            [*by_shape, detection._replace(title="Average")],
        ),
        "grounding": _table(published.GROUNDING, [top1, Column("Top-3", _mean(outcomes, "top3"))]),
        "by_type": _table(published.BY_TYPE, [*by_type, top1._replace(title="All")]),
        "execution": _table(published.EXECUTION, execution),
        "ablation": _table(published.ABLATION, [detection, top1, success]),
        "comparisons": _comparisons(outcomes),
        "ladder": {
            name: {"top1": top1.of(name), "success": success.of(name), "failures": outcomes.failures(name)}
            for name in LADDER
        },
        "lost": {
            shape: float(np.isinf(outcomes.figures("paper")[:, outcomes.shapes == shape]).mean())
            for shape in SHAPES
        },
    }


def figure(values: Iterable[float | None]) -> Figure | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    return float(np.mean(known)), float(np.std(known, ddof=1)) if len(known) > 1 else None


def agrees(hardware: Figure, here: Figure) -> bool:
    return abs(hardware[0] - here[0]) <= AGREEMENT * (hardware[1] or USUAL_DEVIATION)


def _mean(outcomes: Outcomes, measure: str, among: slice = slice(None)) -> Callable[[str], Figure | None]:
    def of(method: str) -> Figure | None:
        repeats = outcomes.of_trials(method, measure)[:, among]
        return figure(np.nanmean(each) for each in repeats if np.isfinite(each).any())

    return of


def _f1(outcomes: Outcomes, shapes: Sequence[str]) -> Callable[[str], Figure | None]:
    def averaged(flagged: Array, among: Array) -> float | None:
        groups = [among[outcomes.shapes[among] == shape] for shape in shapes]
        mean = figure(f1(flagged[each], outcomes.defective[each]) for each in groups)
        return mean and mean[0]

    def of(detector: str) -> Figure | None:
        repeats, pool = outcomes.flagged(detector), np.arange(outcomes.protocol.pool)
        whole = figure(averaged(flagged, pool) for flagged in repeats)
        if detector != "pointnet" or whole is None:
            return whole
        by_fold = figure(averaged(repeats[0], fold) for fold in outcomes.fold_parts)
        return whole[0], by_fold and by_fold[1]

    return of


def _table(rows: Mapping[str, Sequence[Figure | None]], columns: list[Column]) -> Table:
    """A row that the paper lacks has no figures. A None leaves a cell empty for all."""

    def cell(method: str, column: Column, hardware: Figure | None) -> dict[str, Any]:
        default = column.of(DEFAULTS[method]) if method in DEFAULTS else None
        return _cell(hardware, column.of(method), default, column.is_judged)

    return {
        "columns": {column.title: column.digits for column in columns},
        "rows": {
            method: [
                _cell() if figures[i : i + 1] == (None,) else cell(method, column, (*figures[i:], None)[0])
                for i, column in enumerate(columns)
            ]
            for method, figures in rows.items()
        },
    }


def _cell(
    hardware: Figure | None = None,
    here: Figure | None = None,
    default: Figure | None = None,
    is_judged: bool = False,
) -> dict[str, Any]:
    verdict = agrees(hardware, here) if is_judged and hardware and here else None
    return {"hardware": hardware, "paper": here, "default": default, "agrees": verdict}


def _parsing(parsing: Mapping[str, Mapping[str, int] | None], count: int) -> Table:
    def share(parser: str, field: str) -> Figure | None:
        return (counts[field] / count, None) if (counts := parsing[parser]) else None

    rows = {
        field: [_cell((right / 60, None), share("paper", field), share("default", field))]
        for field, right in published.PARSING.items()
    }
    return {"columns": {"Read right": 2}, "rows": rows}


def _sweep(outcomes: Outcomes) -> Table:
    truth, scores = outcomes.defective, outcomes.figures("paper")

    def measures(repeats: Array) -> list[Figure | None]:
        return [
            figure(truth[flagged].mean() for flagged in repeats if flagged.any()),
            figure(flagged[truth].mean() for flagged in repeats),
            figure(f1(flagged, truth) for flagged in repeats),
        ]

    rows = {
        f"{threshold:.2f}": [
            _cell((hardware, None), here, default, is_judged=True)
            for hardware, here, default in zip(
                row, measures(scores > threshold), measures(outcomes.flagged("default")), strict=True
            )
        ]
        for threshold, row in published.SWEEP.items()
    }
    return {"columns": dict.fromkeys(("Precision", "Recall", "F1"), 2), "rows": rows}


def _comparisons(outcomes: Outcomes) -> Table:
    """The default meets its own ablations, and the paper's baselines."""
    theirs = list(published.COMPARISONS)
    ours = [(measure, DEFAULTS[rival] if rival in ABLATIONS else rival) for measure, rival in theirs]
    rows = []
    for (measure, rival), here, default in zip(
        theirs, leads(outcomes, "paper", theirs), leads(outcomes, "default", ours), strict=True
    ):
        hardware = published.COMPARISONS[measure, rival]
        holds = bool(here and here.p < 0.05 and here.difference * hardware[0] > 0)
        sides = {"hardware": hardware, "paper": here, "default": default}
        rows.append({"measure": measure, "rival": rival, **sides, "agrees": holds})
    return {"rows": rows}
