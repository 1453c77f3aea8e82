"""Every table and check, on every kind of fit and on awkward data: a result or a clear refusal."""

import warnings

import numpy as np
import pandas as pd
import pytest

import hyperbayes as hb
from tests.every_fit import ALL, over


def ones(index):
    return pd.DataFrame({"x": np.arange(len(index))}, index)


CALLS = {
    "ranks": hb.workers.ranks,
    "hire": lambda fit: hb.workers.hire(fit, 1),
    "flags": hb.workers.flags,
    "against_gold": lambda fit: hb.workers.against_gold(fit, fit.labels.dropna()),
    "overruled": hb.questions.overruled,
    "explain": lambda fit: hb.questions.explain(fit, fit.answers.questions[-1]),
    "agreement": hb.checks.agreement,
    "confusion": hb.workers.confusion,
    "sensitivity": lambda fit: hb.workers.sensitivity(fit, fit.answers.labels[0]),
    "prevalence": hb.workers.prevalence,
    "rank_probabilities": hb.workers.rank_probabilities,
    "better": lambda fit: hb.workers.better(fit, fit.answers.workers),
    "regress": lambda fit: hb.workers.regress(fit, ones(fit.answers.workers)),
    "regress_questions": lambda fit: hb.questions.regress(fit, ones(fit.answers.questions)),
    "ask_again": hb.questions.ask_again,
    "posterior": lambda fit: hb.checks.posterior_predictive(fit, draws=8).table,
    "prior": lambda fit: hb.checks.prior_predictive(fit, draws=8).table,
    "patterns": lambda fit: hb.checks.patterns(fit, draws=8),
    "log_likelihood": lambda fit: hb.checks.log_likelihood(fit, draws=8).to_dataframe(),
    "predict": lambda fit: hb.predict(fit, fit.answers).questions,
}
ALWAYS = list(CALLS)[:7]
WITH_LIKELIHOOD = ["ask_again", "prior", "posterior", "patterns", "predict"]

DATA = {
    "blanks": ({"a": "xyxzx.", "b": "xyyz..", "c": "yyx.x.", "d": "......"}, "shared"),
    "own choices": ({"a": "pruw", "b": "qsuw", "c": "ptvw", "d": "pru."}, "per-question"),
    "one label": ({"a": "xxx", "b": "xxx"}, "shared"),
}


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr("hyperbayes.prediction.weighting._BUDGET", 1)
    monkeypatch.setattr("hyperbayes.prediction.weighting._ROUNDS", 2)


@over(ALL)
@pytest.mark.parametrize("data", DATA)
def test_a_table_or_a_refusal(fit_by, data):
    columns, choices = DATA[data]
    wide = pd.DataFrame({name: list(text) for name, text in columns.items()}).replace(".", None)
    answers = hb.Answers.from_wide(wide, choices=choices)
    if "DawidSkene" in fit_by.model and not answers.shared:
        return
    fit = fit_by(answers, gold={0: wide.iloc[0, 0]}, draws=20)
    needed = ALWAYS + (WITH_LIKELIHOOD if fit_by.model != "MajorityVote" else [])
    for name, call in CALLS.items():
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                assert isinstance(call(fit), pd.DataFrame)
        except ValueError as error:
            assert name not in needed
            assert str(error).endswith("."), f"{name}: {error}"  # a sentence of ours, not NumPy's
