import numpy as np
import pandas as pd
import pytest

import hyperbayes as hb


@pytest.fixture(scope="module")
def answers():
    """The expert is right on 40 gold questions, and two others on half. On the last they win the vote."""
    wide = {"expert": "xy" * 20 + "x", "b": "xyyx" * 10 + "y", "c": "yxxy" * 10 + "y"}
    frame = pd.DataFrame({name: list(text) for name, text in wide.items()})
    return hb.Answers.from_wide(frame.assign(key=[*"xy" * 20, None]), gold="key")


def test_the_expert_is_named(answers):
    row = hb.questions.overruled(hb.fit(answers, hb.OneCoin())).loc[40]
    assert row[["label", "votes", "majority", "majority_votes"]].tolist() == ["x", 1, "y", 2]
    assert row["because"] == ("expert",)


def test_weights_add_up_to_the_log_odds(answers):
    fit = hb.fit(answers, hb.OneCoin(), method="map")
    table, p = hb.questions.explain(fit, 40), fit.probabilities[40, "x"]
    assert table["weight"].sum() == pytest.approx(np.log(p / (1 - p)))
    assert table["supports"].to_dict() == {"expert": "x", "b": "y", "c": "y"}


def test_gold_needs_no_witness_and_a_vote_overrules_nothing(answers):
    assert hb.questions.overruled(hb.fit(answers, hb.MajorityVote())).empty
    row = hb.questions.overruled(hb.fit(answers, hb.MajorityVote(), gold={40: "x"})).loc[40]
    assert (row["because"], row["gold"]) == ((), True)


def test_a_hyper_vote_follows_the_experts():
    quiz = hb.simulate.few_experts(n_experts=2, expert_accuracy=1.0)
    table = hb.questions.overruled(hb.fit(quiz.answers, hb.MajorityVote(), hyper=hb.HyperQuestions(k=5)))
    experts = set(quiz.parameters["expert"].loc[lambda is_expert: is_expert].index)
    assert len(table) > 3
    assert all(set(named[:2]) == experts for named in table["because"])
