import numpy as np

import hyperbayes as hb


def auto(answers, seed=0):
    return hb.fit(answers, hb.MajorityVote(), hyper=hb.HyperQuestions("auto"), seed=seed)


def test_it_finds_a_few_experts():
    quizzes = [hb.simulate.few_experts(2, 0.95, seed=seed) for seed in range(8)]
    fits = [auto(quiz.answers) for quiz in quizzes]
    assert min(fit.hyper.k for fit in fits) >= 4
    assert np.mean([fit.labels.eq(quiz.truth).mean() for fit, quiz in zip(fits, quizzes, strict=True)]) > 0.88
    assert fits[0].k_evidence["excess"].idxmax() == fits[0].hyper.k


def test_missing_answers_make_k_smaller():
    answers = hb.simulate.few_experts(6, 0.95, n_workers=40).answers
    half = answers.subset(np.random.default_rng(0).random(answers.n_answers) < 0.5)
    assert auto(half).hyper.k < auto(answers).hyper.k


def test_with_nothing_to_find_it_is_the_plain_model():
    answers = hb.simulate.from_model(hb.OneCoin(), n_workers=200, n_questions=30, redundancy=2).answers
    fit = auto(answers)
    assert fit.hyper.k == 1 and fit.first_stage is None
    assert fit.probabilities.equals(hb.fit(answers, hb.MajorityVote()).probabilities)
