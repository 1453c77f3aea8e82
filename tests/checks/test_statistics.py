from itertools import combinations

import numpy as np
import pytest

import hyperbayes as hb
from hyperbayes.checks.statistics import Statistics


@pytest.mark.parametrize("seed", range(3))
def test_against_plain_loops(seed):
    crowd = hb.simulate.from_model(hb.GLAD(), n_workers=6, n_questions=40, redundancy=4, seed=seed)
    frame, codes = crowd.answers.to_frame(), crowd.answers.codes
    numbers, rates = Statistics(codes)(codes.choice)
    wide = frame.pivot(index="question", columns="worker", values="answer")
    both = [wide[[a, b]].dropna().to_numpy() for a, b in combinations(wide, 2)]
    same = [pair[:, 0] == pair[:, 1] for pair in both]
    votes = [[*row.value_counts(), 0] for _, row in wide.iterrows()]
    np.testing.assert_allclose(rates["pair_agreement"], [s.mean() for s in same if len(s) >= 5])
    np.testing.assert_allclose(rates["margin"], [(v[0] - v[1]) / 4 for v in votes])
    with_others = [((wide.eq(wide[w], axis=0).sum(axis=1) - 1) / 3)[wide[w].notna()].mean() for w in wide]
    np.testing.assert_allclose(rates["worker_agreement"], with_others)
    assert numbers["agreement"] == pytest.approx(np.concatenate(same).mean())
    assert numbers["unanimous"] == pytest.approx((wide.nunique(axis=1) == 1).mean())


def test_pairs_stay_within_the_budget():
    codes = hb.simulate.layout(n_workers=2000, n_questions=10).codes
    _, rates = Statistics(codes)(codes.choice)
    assert 25_000 < len(rates["pair_agreement"]) <= 30_000
