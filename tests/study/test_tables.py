import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import contingency_tables

from dentpick.cell.config import DEFAULT_CELL
from dentpick.evaluation.measures import mcnemar
from dentpick.perception.paper.judges import MEASURES
from dentpick.study.experiments import chosen_thresholds
from dentpick.study.outcomes import Outcomes
from dentpick.study.protocol import Protocol
from dentpick.study.significance import leads
from dentpick.study.tables import agrees, figure


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=60))
def test_mcnemar_is_statsmodels(pairs):
    table = [[pairs.count((a, b)) for b in (False, True)] for a in (False, True)]
    assert mcnemar(*np.array(pairs).T) == pytest.approx(contingency_tables.mcnemar(table).pvalue)


def test_leads_are_paired_and_adjusted_within_their_measure():
    def trial(i):
        error = 0.001 + i * 1e-4  # it varies far more than the lead does
        return {
            "methods": {
                "full": {"success": True, "grasp_error": error},
                "worse": {"success": i >= 8, "grasp_error": None if i < 8 else error + 2e-4 + i * 1e-7},
                "same": {"success": True, "grasp_error": None},
            }
        }

    protocol = Protocol(DEFAULT_CELL, 0, trials=40, repeats=1, resamples=500)
    outcomes = Outcomes(protocol, {}, [], [], list(map(trial, range(40))))
    rivals = [(measure, rival) for measure in ("success", "grasp_error") for rival in ("worse", "same")]
    success, tie, error, unmeasured = leads(outcomes, "full", rivals)
    assert (success.difference, success.p) == pytest.approx((0.2, 2 * 2 * 0.5**8))
    assert 0.05 < success.low < 0.2 < success.high < 0.36
    assert tie == (0, 0, 0, 1)
    assert error[:3] == pytest.approx([-0.2] * 3, abs=0.004)
    assert (error.p, unmeasured) == (pytest.approx(2 * 0.5**32), None)


def test_only_the_validation_parts_choose_a_threshold():
    def row(part, defective, value):
        return {"part": part, "defective": defective, "figures": dict.fromkeys([*MEASURES, "paper"], value)}

    validation = [row(i, i >= 8, 0.1 * i) for i in range(16)]
    pool = [row(16 + i, True, 0.2) for i in range(64)]
    assert list(chosen_thresholds(validation + pool).values()) == pytest.approx([0.75] * (len(MEASURES) + 1))


def test_a_figure_reproduces_within_three_deviations():
    assert figure([0.8, None, 0.9, 1.0]) == pytest.approx((0.9, 0.1))
    assert [agrees((0.84, 0.03), (here, 0.04)) for here in (0.74, 0.76, 0.92, 0.94)] == [
        False,
        True,
        True,
        False,
    ]
