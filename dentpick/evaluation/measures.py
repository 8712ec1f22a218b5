"""Statistics of outcomes. Each is None where there is nothing to measure."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest, mannwhitneyu

from dentpick.cell.arrays import Array


def mean(values: Iterable[float]) -> float | None:
    values = list(values)
    return float(np.mean(values)) if values else None


def interval(outcomes: list[bool]) -> dict[str, float]:
    """Wilson's, at 95 %."""
    low, high = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
    return {"hits": sum(outcomes), "of": len(outcomes), "low": float(low), "high": float(high)}


def f1(flagged: ArrayLike, truth: ArrayLike) -> float | None:
    either = np.count_nonzero(flagged) + np.count_nonzero(truth)
    return float(2 * np.count_nonzero(np.logical_and(flagged, truth)) / either) if either else None


def auroc(scores: Array, truth: Array) -> float | None:
    if truth.all() or not truth.any():
        return None
    wins = mannwhitneyu(scores[truth], scores[~truth], method="asymptotic").statistic
    return float(wins / truth.sum() / (~truth).sum())


def mcnemar(first: Array, second: Array) -> float:
    """The exact, two-sided p that paired outcomes differ by chance."""
    differing = np.count_nonzero(first != second)
    return float(binomtest(np.count_nonzero(first & ~second), differing).pvalue) if differing else 1.0


def holm(ps: Sequence[float]) -> list[float]:
    from statsmodels.stats.multitest import multipletests  # late: it imports pandas

    return list(multipletests(ps, method="holm")[1].tolist()) if ps else []
