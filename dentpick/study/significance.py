"""The paper's table 12: paired tests on the first repeat alone, since the others use its parts again."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import bootstrap, wilcoxon

from dentpick.cell.arrays import Array
from dentpick.evaluation.measures import f1, holm, mcnemar
from dentpick.study.outcomes import MILLIMETRES, Outcomes

Comparison = tuple[str, str]  # a measure, and the method that is the rival


class Lead(NamedTuple):
    difference: float
    low: float
    high: float
    p: float


def leads(outcomes: Outcomes, method: str, comparisons: list[Comparison]) -> list[Lead | None]:
    """None where fewer than two trials have a figure for both. Holm's families are the measures."""
    found = [_lead(outcomes, measure, method, rival) for measure, rival in comparisons]
    for family in {measure for measure, _ in comparisons}:
        members = {i: lead for i, lead in enumerate(found) if lead and comparisons[i][0] == family}
        for (i, lead), p in zip(members.items(), holm([lead.p for lead in members.values()]), strict=True):
            found[i] = lead._replace(p=p)
    return found


def _lead(outcomes: Outcomes, measure: str, *methods: str) -> Lead | None:
    resamples = outcomes.protocol.resamples
    if measure == "f1":
        truth, (mine, theirs) = outcomes.defective, (outcomes.flagged(each)[0] for each in methods)
        return paired_lead(
            _f1_lead, (mine, theirs, truth), mcnemar(mine == truth, theirs == truth), resamples
        )
    pairs = np.array([outcomes.of_trials(each, measure)[0] for each in methods])
    mine, theirs = pairs[:, np.isfinite(pairs).all(axis=0)]
    if len(mine) < 2:
        return None
    if measure in MILLIMETRES:
        p = wilcoxon((mine - theirs)[mine != theirs]).pvalue if (mine != theirs).any() else 1.0
    else:
        p = mcnemar(mine > 0, theirs > 0)
    return paired_lead(lambda a, b: np.mean(a - b), (mine, theirs), p, resamples)


def _f1_lead(mine: Array, theirs: Array, truth: Array) -> float:
    return (f1(mine, truth) or 0.0) - (f1(theirs, truth) or 0.0)


def paired_lead(
    statistic: Callable[..., float], samples: tuple[Array, ...], p: float, resamples: int
) -> Lead:
    interval = bootstrap(
        samples, statistic, n_resamples=resamples, paired=True, vectorized=False, method="percentile", rng=0
    ).confidence_interval
    return Lead(*map(float, (statistic(*samples), *interval, p)))
