import numpy as np
import pandas as pd
import pytest

from hyperbayes.answers import Answers, choices

QUIZ = pd.DataFrame(
    [["Paris", "Lyon", "Paris"], ["4", "5", "6"], ["iron", "tin", "iron"], ["owl", "owl", "owl"]],
    index=["capital", "sum", "metal", "bird"],
    columns=list("abc"),
)


def test_options_that_differ_by_question_are_recognised():
    answers = Answers.from_wide(QUIZ)
    assert not answers.shared
    assert answers.codes.n_listed.tolist() == [2, 2, 2, 3]
    assert answers.slot_index[:2].tolist() == [("bird", "owl"), ("bird", choices.UNCHOSEN)]
    assert "each question has its own" in repr(answers)
    assert Answers.from_wide(QUIZ, choices="shared").codes.n_listed.tolist() == [8] * 4


def test_an_unanswered_question_still_has_two_choices():
    answers = Answers.from_wide(QUIZ.reindex([*QUIZ.index, "empty", "void"]))
    assert answers.codes.n_listed.tolist() == [2, 2, 2, 2, 3, 2]
    assert answers.slot_index.is_unique
    assert answers.to_frame().equals(Answers.from_wide(QUIZ).to_frame().astype(answers.to_frame().dtypes))


@pytest.mark.parametrize(("n_classes", "n_questions"), [(4, 5), (10, 20), (100, 100), (1000, 2000)])
def test_many_classes_are_still_shared(n_classes, n_questions):
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=(n_questions, 1))
    table = np.where(rng.random((n_questions, 3)) < 0.7, truth, rng.integers(n_classes, size=(n_questions, 3)))
    assert Answers.from_wide(table).shared


def test_free_text_is_refused():
    frame = pd.DataFrame({"question": np.arange(90) // 3, "worker": np.arange(90) % 3})
    with pytest.raises(ValueError, match=r"free text.*answer="):
        Answers.from_long(frame.assign(answer=[f"remark {i}" for i in range(90)]))


def test_limits_are_checked_before_the_slots_are_made():
    def frame(n_questions, n_classes):
        return {"question": np.arange(n_questions), "worker": 0, "answer": np.arange(n_questions) % n_classes}

    with pytest.raises(ValueError, match="at most 5,000 choices"):
        Answers.from_long(frame(6000, 6000))
    with pytest.raises(ValueError, match=r"400,000,000 .* pairs"):
        Answers.from_long(frame(100_000, 4000))


def test_a_stated_option_may_differ_in_case_between_questions():
    frame = {"question": [1, 2], "worker": "a", "answer": ["turkey", "turkey"]}
    answers = Answers.from_long(frame, choices={1: ["Peru", "Turkey"], 2: ["turkey", "duck"]})
    assert answers.to_frame()["answer"].tolist() == ["Turkey", "turkey"]


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ("xy", "not understood"),
        (["x", "x"], "each label once"),
        ({1: "xy"}, "not understood"),
        ({1: ["x", "y"]}, "no entry for the questions 2"),
        ({1: ["x", "z"], 2: ["x", "z"], 3: ["y"]}, "'y' to question 2"),
    ],
)
def test_bad_choices_are_named(stated, message):
    with pytest.raises(ValueError, match=message):
        Answers.from_long({"question": [1, 2], "worker": "a", "answer": ["x", "y"]}, choices=stated)
