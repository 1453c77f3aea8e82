import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hyperbayes.redundancy import summarise
from hyperbayes.redundancy.summary import probability_best


@pytest.mark.parametrize("repeats", [2, 3, 10])
def test_two_options_give_the_paired_t_test(repeats):
    rng = np.random.default_rng(repeats)
    scores = rng.normal([[0.5], [0]], 1, (2, repeats)) + rng.normal(0, 10, repeats)
    expected = stats.ttest_rel(*scores, alternative="less").pvalue
    np.testing.assert_allclose(probability_best(scores), [expected, 1 - expected], atol=0.01)


def test_ties_failures_and_single_repeats():
    nan = np.nan
    np.testing.assert_allclose(probability_best(np.zeros((4, 3))), 0.25)
    np.testing.assert_allclose(probability_best(np.array([[1, 2, nan], [nan] * 3, [0, 1, 9]])), [1, nan, 0])
    assert np.isnan(probability_best(np.array([[1.0], [0.0]]))).all()
    assert np.isnan(probability_best(np.full((2, 3), nan))).all()


def test_the_best_redundancy_of_each_condition_in_the_order_given():
    index = pd.MultiIndex.from_product(
        [[900, 90, 9], [0.5], [3, 1], ["vote"], [0, 1]],
        names=["budget", "accuracy", "redundancy", "aggregator", "repeat"],
    )
    f1 = [0.9, 0.8, 0.6, 0.5, 0, 0, 0, 0, *[np.nan] * 4]
    result = summarise(pd.DataFrame({"f1": f1}, index=index).reset_index())
    np.testing.assert_array_equal(result.best_redundancy.squeeze(), [3, 1, np.nan])
    np.testing.assert_allclose(result.confidence.squeeze(), [1, 0.5, np.nan])
    assert result.n_items.to_numpy().tolist() == [[300, 900], [30, 90], [3, 9]]
