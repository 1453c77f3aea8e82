import pandas as pd
import pytest
from scipy.stats import entropy

import hyperbayes as hb


def bits(p):
    return entropy([p, 1 - p], base=2)


def test_against_the_binary_symmetric_channel():
    wide = pd.DataFrame({"a": ["x", "x", "x", None], "b": ["y", "x", "y", None]}, ["tie", "sure", "gold", "new"])
    model = hb.OneCoin(ability=hb.Prior("Beta", alpha=80_000, beta=20_000))
    table = hb.questions.ask_again(hb.fit(hb.Answers.from_wide(wide), model, method="map", gold={"gold": "x"}))
    p = 0.64 / 0.68
    expected = {"new": 1 - bits(0.8), "tie": 1 - bits(0.8), "sure": bits(0.8 * p + 0.2 * (1 - p)) - bits(0.8)}
    assert table["information"].to_dict() == pytest.approx(expected, abs=1e-3)
    assert table.index[-1] == "sure"
    assert pd.isna(table.loc["new", "label"])


def test_an_expert_would_tell_more_than_a_guesser():
    parameters = {"ability": [0.95, 0.25, 0.6, 0.6, 0.6]}
    fit = hb.fit(hb.simulate.from_model(hb.OneCoin(), parameters=parameters, n_workers=5).answers, hb.OneCoin())
    expert, anyone, guesser = (hb.questions.ask_again(fit, 5, workers=w) for w in ("w1", None, "w2"))
    assert expert["information"].min() > anyone["information"].max() > 5 * guesser["information"].max()
    assert (expert["information"] < expert["entropy"]).all()
