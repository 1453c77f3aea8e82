import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import hyperbayes as hb
from hyperbayes.hyper import groups

LETTERS = list("ABCDE")


def wide(*workers):
    return hb.Answers.from_wide(
        pd.DataFrame({f"w{i}": list(w) for i, w in enumerate(workers)}).replace("-", None), choices=LETTERS
    )


def hyper_vote(answers, k, **arguments):
    return hb.fit(answers, hb.MajorityVote(), hyper=hb.HyperQuestions(k, "all"), **arguments)


def test_the_worked_example():
    """Two experts among five, and the other three happen to agree on question 2."""
    answers = wide("AAAA", "AAAA", "ABDC", "CBED", "DBAE")
    assert "".join(hb.fit(answers, hb.MajorityVote()).labels) == "ABAA"
    hyper = hb.HyperQuestions(k=3, rounds="all").transform(answers)
    assert hyper.n_questions == 4 and np.exp(hyper.codes.log_choices) == pytest.approx([125] * 4)
    assert hyper.to_frame().query("worker == 'w2'").answer.map("".join).tolist() == [
        "ABD",
        "ABC",
        "ADC",
        "BDC",
    ]
    assert "".join(hyper_vote(answers, 3).labels) == "AAAA"


def test_two_perfect_experts_among_twenty():
    quizzes = [hb.simulate.few_experts(2, 1.0, n_questions=9, seed=seed) for seed in range(20)]
    plain = [(hb.fit(q.answers, hb.MajorityVote()).labels == q.truth).mean() for q in quizzes]
    assert np.mean(plain) < 0.6
    assert all(hyper_vote(q.answers, 5).labels.eq(q.truth).all() for q in quizzes)


def by_hand(table, k, gold):
    """Hyper-MV as the paper words it."""
    votes = Counter()
    for group in itertools.combinations(table.index, k):
        given = Counter(tuple(column) for _, column in table.loc[list(group)].dropna(axis=1).items())
        given = {t: n for t, n in given.items() if all(gold.get(q, c) == c for q, c in zip(group, t, strict=True))}
        winners = [t for t, n in given.items() if n == max(given.values())]
        for winner in winners:
            votes.update({pair: 1 / len(winners) for pair in zip(group, winner, strict=True)})
    votes = pd.Series(votes)
    return votes / votes.groupby(level=0).transform("sum")


@pytest.mark.parametrize("seed", range(12))
def test_decoding_equals_the_papers_procedure(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.choice(["A", "B", "C", None], size=(6, 7)))
    k, gold = int(rng.integers(1, 5)), {0: "A"} if seed % 2 else {}
    fit = hyper_vote(hb.Answers.from_wide(table, choices=LETTERS), k, gold=gold)
    expected = by_hand(table, k, gold)
    np.testing.assert_allclose(fit.probabilities[expected.index], expected)
    np.testing.assert_allclose(fit.probabilities.groupby("question").sum(), 1)


def test_an_uncovered_question_gets_the_plain_result():
    fit = hyper_vote(wide("AB-", "AB-", "--C", "--C", "--D"), 2)
    assert fit.n_uncovered == 1 and "".join(fit.labels) == "ABC"
    assert fit.probabilities[2, "C"] == pytest.approx(2 / 3)
    nothing = hyper_vote(wide("A--", "-B-", "--C"), 2)
    assert nothing.n_uncovered == 3 and "".join(nothing.labels) == "ABC"


def test_each_round_uses_a_question_at_most_once():
    found = groups.at_random(11, 3, 50, np.random.default_rng(0))
    assert found.shape == (150, 3)
    assert all(len(set(round_)) == 9 for round_ in found.reshape(50, 9))
    assert len(np.unique(found, axis=0)) > 80


def test_grouping_by_overlap_keeps_the_answers_of_batched_work():
    """Forty teams of three, each with twelve questions of its own."""
    rng = np.random.default_rng(5)
    question = np.repeat(rng.permutation(480), 3)
    worker = np.repeat(np.arange(40), 36) * 3 + np.tile([0, 1, 2], 480)
    answers = hb.Answers.from_long({"question": question, "worker": worker, "answer": rng.integers(3, size=1440)})
    groupings = ("auto", "overlap", "random")
    kept = {g: hb.HyperQuestions(3, 10, g).join(answers.codes, rng).codes.n_answers for g in groupings}
    assert kept["auto"] == kept["overlap"] == 10 * 1440 / 3
    assert kept["random"] < 50


def test_very_many_choices_stay_in_logs():
    quiz = hb.simulate.few_experts(2, 1.0, n_workers=5, n_questions=400, n_choices=26)
    fit = hb.fit(quiz.answers, hb.GLAD(), hyper=hb.HyperQuestions(k=300, rounds=20), method="map")
    assert fit.first.tuples.codes.log_choices.min() > 900
    assert fit.labels.eq(quiz.truth).all()


def test_a_repeated_answer_is_one_of_those_given():
    table = {"question": [1, 1, 2], "worker": ["a"] * 3, "answer": ["x", "y", "x"]}
    counts = hb.HyperQuestions(2, 200).transform(table).to_frame().answer.value_counts()
    assert set(counts.index) == {("x", "x"), ("y", "x")} and counts.min() > 70 and counts.sum() == 200


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 41}, "more than the 40 questions"),
        ({"k": 0}, "whole number"),
        ({"k": 2.5}, "whole number"),
        ({"rounds": "every"}, "or 'all'"),
        ({"grouping": "near"}, "'random' or 'overlap'"),
        ({"k": 20, "rounds": "all"}, "Use rounds=100"),
        ({"k": "auto"}, "settled by hb.fit"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        hb.HyperQuestions(**arguments).transform(hb.simulate.few_experts(n_questions=40).answers)
