from itertools import product

import numpy as np
import pytest

import hyperbayes as hb
from hyperbayes.redundancy import majority_accuracy
from hyperbayes.redundancy.aggregation import aggregate
from hyperbayes.redundancy.workers import distinct_workers, draw_answers


@pytest.mark.parametrize("n", range(1, 8))
def test_the_closed_form_matches_enumeration(n):
    right = np.array(list(product([0, 1], repeat=n))).sum(axis=1)
    expected = 0.7**right * 0.3 ** (n - right) @ np.heaviside(right - n / 2, 0.5)
    assert majority_accuracy(0.7, n) == pytest.approx(expected)


@pytest.mark.parametrize(("accuracy", "redundancy"), list(product([0.3, 0.6, 0.9], [2, 5, 20, 50])))
def test_the_closed_form_matches_the_studys_own_simulation(accuracy, redundancy):
    rng, n = np.random.default_rng(redundancy), 10_000
    confusion = np.tile([[accuracy, 1 - accuracy], [1 - accuracy, accuracy]], (60, 1, 1))
    truth = np.zeros(n, dtype=int)  # all of one class, which shows any bias in settling ties
    worker = distinct_workers(n, redundancy, 60, rng)
    labels = aggregate(worker, draw_answers(confusion, worker, truth, rng), 2, hb.MajorityVote(), "map", rng)
    p = majority_accuracy(accuracy, redundancy)
    assert (labels == truth).mean() == pytest.approx(p, abs=3.5 * np.sqrt(p * (1 - p) / n) + 1 / n)


@pytest.mark.parametrize(("accuracy", "redundancy"), [(60, 3), (0.6, 0), (0.6, 2.5)])
def test_impossible_values_are_refused(accuracy, redundancy):
    with pytest.raises(ValueError, match="must"):
        majority_accuracy(accuracy, redundancy)
