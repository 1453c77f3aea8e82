import numpy as np
import pytest

from hyperbayes.comparison.paired import mean_and_interval, paired


@pytest.mark.parametrize(("over", "between_data", "between_seeds"), [("data", 1, 0), ("questions", 0, 0.2)])
def test_intervals_cover_the_true_difference(over, between_data, between_seeds):
    rng = np.random.default_rng(0)

    def differences(n):
        return rng.normal(0, between_data) + rng.normal(0, between_seeds, (10, 1)) + rng.normal(0, 1, n)

    ends = np.array([mean_and_interval([differences(n) for n in (30, 90, 200)], over, 0.89) for _ in range(1500)])
    assert np.mean((ends[:, 1] < 0) & (ends[:, 2] > 0)) == pytest.approx(0.89, abs=0.025)


def test_rounding_error_is_no_win():
    row = paired([np.array([[0.1 + 0.2 - 0.3, 1, 1, -1]])], "questions", None)
    assert (row["higher"], row["lower"], row["n"]) == (2, 1, 4)


def test_one_question_gives_no_interval():
    row = paired([np.array([[1.0]])], "questions", None)
    assert row["difference"] == 1
    assert np.isnan(row["difference_lb"])
