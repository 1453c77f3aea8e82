from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import hyperbayes as hb
from hyperbayes.comparison import held_out

VOTE = hb.MajorityVote()


def test_folds_are_even_and_keep_repeats_together():
    table = hb.simulate.few_experts(n_workers=10, seed=0).answers.to_frame()
    answers = hb.Answers.from_long(table.loc[[*table.index, *table.index[::7]]])
    folds = answers.to_frame().assign(fold=held_out.deal(answers.codes, 5, seed=1))
    assert (folds.groupby(["question", "worker"])["fold"].nunique() == 1).all()
    assert (folds.groupby(["question", "fold"])["worker"].nunique() == 2).all()
    assert (folds["fold"] != held_out.deal(answers.codes, 5, seed=2)).any()


def test_elpd_equals_refits_by_hand():
    answers = hb.simulate.from_model(hb.GLAD(), n_workers=5, n_questions=8, n_choices=3, redundancy=4).answers
    table, fold, log_p = answers.to_frame(), held_out.deal(answers.codes, 3, seed=0), []
    for f in range(3):
        fit = hb.fit(answers.subset(fold != f), hb.GLAD(), method="map")
        for question, worker, answer in table[fold == f].itertuples(index=False):
            right = expit(fit.workers["ability"][worker] * np.exp(fit.questions["easiness"][question]))
            true = fit.probabilities[question, answer]
            log_p.append(np.log(true * right + (1 - true) * (1 - right) / 2))
    result = hb.compare(answers, [hb.GLAD(), VOTE], method="map", folds=3, progress=False)
    assert result.table["elpd"].tolist() == pytest.approx([np.mean(log_p), np.nan], nan_ok=True, rel=1e-4)


def test_an_answers_own_vote_is_not_counted():
    codes = hb.simulate.from_model(hb.GLAD(), n_questions=200, redundancy=5).answers.codes
    fold = held_out.deal(codes, 5, seed=0)
    given = []
    for choice in range(4):
        changed = replace(codes, choice=np.where(np.arange(codes.n_answers) == 0, choice, codes.choice))
        given.append(held_out.by_votes(changed, fold)[0])
    assert sum(given) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("shared", [True, False])
def test_nothing_predicts_guesses(shared):
    """A score that leaked the held-out answers would beat chance here."""
    answers = hb.simulate.from_model(hb.OneCoin(), parameters={"ability": 0.2}, n_choices=5, shared=shared).answers
    methods = [
        VOTE,
        hb.GLAD(),
        (VOTE, hb.HyperQuestions(k=2, rounds=20)),
        (hb.GLAD(), hb.HyperQuestions(2, 5)),
    ]
    table = hb.compare(answers, methods, method="map", progress=False).table
    assert table["predictive"].between(-np.log(5) - 0.03, -np.log(5) + 0.005).all()
    assert (table["elpd"].dropna() < -np.log(5)).all()


def test_without_truth_it_prefers_the_method_that_finds_the_experts():
    answers = hb.simulate.few_experts(n_experts=4, expert_accuracy=0.95, n_questions=60, seed=0).answers
    result = hb.compare(answers, [VOTE, (VOTE, hb.HyperQuestions(k=3))], progress=False)
    assert result.metrics == ["predictive"]
    assert result.differences()["difference_lb"].item() > 0


def test_it_prefers_the_model_that_made_the_data():
    confusion = [[0.95, 0.05], [0.45, 0.55]]
    parameters = {"confusion": confusion, "prevalence": [0.5, 0.5]}
    crowd = hb.simulate.from_model(hb.DawidSkene(), parameters=parameters, n_workers=6, n_questions=400, n_choices=2)
    result = hb.compare(crowd.answers, [hb.OneCoin(), hb.DawidSkene()], method="map", progress=False)
    assert result.differences(metric="elpd")["difference_lb"].item() > 0


def test_questions_with_one_answer_or_none():
    table = {"question": [1, 2, 3, 3, 3, 4], "worker": list("abcaba"), "answer": [*"xyxxy", None]}
    result = hb.compare(table, [VOTE, hb.GLAD()], method="map", progress=False)
    assert np.isfinite(result.table["predictive"]).all()
    assert result.differences()["n"].item() == 3


def test_workers_who_lean_together_do_not_favour_the_methods_they_mislead(real_data):
    methods = [VOTE, hb.GLAD(), hb.DawidSkene()]
    table = hb.compare(hb.datasets.load("bluebird"), methods, method="map", folds=5, progress=False).table
    assert table["predictive"].idxmax() == table["accuracy"].idxmax() == "DawidSkene"
