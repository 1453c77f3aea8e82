import numpy as np
import pandas as pd
import pytest

import hyperbayes as hb
from hyperbayes.models.covariates import Covariate, categories, covariate_tables


@pytest.fixture
def table():
    table = hb.simulate.layout(n_workers=6, n_questions=9, redundancy=3).to_frame()
    return table.assign(x=np.arange(len(table)) / 2).sample(frac=1, random_state=0)


def by_answer(covariates, table, name="x"):
    answers, tables = (
        hb.Answers.from_long(table[["question", "worker", "answer"]]),
        covariate_tables(covariates),
    )
    covariate = Covariate.of(tables[0][name], categories(tables).get(name), answers)
    return covariate.at(answers.codes.question, answers.codes.worker)


def test_values_follow_ids_and_not_rows(table):
    before, expected = table.copy(), np.arange(27) / 2
    extra = pd.DataFrame({"question": ["elsewhere", None], "worker": "w1", "x": 99.0})
    for given in (table, table.set_index(["worker", "question"])["x"], pd.concat([extra, table, table])):
        assert by_answer(given, table).tolist() == expected.tolist()
    pd.testing.assert_frame_equal(table, before)


def test_a_table_by_worker_or_by_question(table):
    ordered = table.sort_index()
    for key in ("worker", "question"):
        values = table.groupby(key)["x"].max()[::-1]
        assert by_answer(values, table).tolist() == ordered[key].map(values).tolist()


def test_text_and_integers_can_index(table):
    text = table.assign(x=np.where(table["x"] < 2, "early", "late"))
    assert by_answer(text, table).tolist() == [0] * 4 + [1] * 23
    assert by_answer(table.assign(x=3), table).dtype == np.int64


def test_an_unseen_pair_gets_the_median(table):
    answers = hb.Answers.from_long(table[["question", "worker", "answer"]])
    covariate = Covariate.of(covariate_tables(table)[0]["x"], None, answers)
    other = np.setdiff1d(np.arange(6), answers.codes.worker[:3])[:1]
    assert covariate.at(np.array([0]), other).item() == table["x"].median()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t["x"].to_numpy(), "pandas table"),
        (lambda t: t["x"], "named 'question', 'worker'"),
        (lambda t: [t, t], "occur twice"),
        (lambda t: t.iloc[2:], "no finite value for 2 answers"),
        (lambda t: t.assign(x=t["x"].where(t["x"] > 0)), "no finite value for 1 answers.*q1"),
        (lambda t: t.drop(columns="question"), "several values"),
        (lambda t: t.assign(x=pd.Timestamp(2020, 1, 1)), "numbers or text"),
    ],
)
def test_refusals(table, change, message):
    with pytest.raises(ValueError, match=message):
        by_answer(change(table), table)
