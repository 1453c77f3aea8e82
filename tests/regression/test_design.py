import numpy as np
import pandas as pd
import pytest

import hyperbayes as hb


@pytest.fixture(scope="module")
def fit():
    parameters = {"ability": [0.5, 0.7, 0.9] * 10}
    return hb.fit(hb.simulate.from_model(hb.OneCoin(), parameters=parameters, n_workers=30).answers, hb.OneCoin())


@pytest.fixture
def people(fit):
    return pd.DataFrame({"grade": list("abc") * 10, "years": np.arange(30.0)}, fit.answers.workers)


def test_contrasts_are_differences_of_coefficients(fit, people):
    table = hb.workers.regress(fit, people, contrasts="grade")
    estimate = table["estimate"]
    assert table.columns.name == "logit(accuracy)"
    assert estimate["grade: c - b"] == pytest.approx(estimate["grade[T.c]"] - estimate["grade[T.b]"])
    assert estimate["grade: c - a"] == pytest.approx(np.log(9), abs=0.3)
    ten = hb.workers.regress(fit, people, "ability ~ years", contrasts={"ten": ({"years": 40}, {"years": 30})})
    assert ten.loc["ten", "estimate"] == pytest.approx(10 * ten.loc["years", "estimate"])


def test_rows_are_matched_by_id_and_blanks_left_out(fit, people):
    expected = hb.workers.regress(fit, people.iloc[1:])
    people.iloc[0, 1] = np.nan
    given = people.assign(unused=np.nan).iloc[::-1].reset_index()
    before = given.copy()
    pd.testing.assert_frame_equal(hb.workers.regress(fit, given, "grade + years"), expected)
    pd.testing.assert_frame_equal(given, before)
    assert (expected["n"] == 29).all()


def test_faults_are_named(fit, people):
    for message, arguments in {
        "no ids": {"covariates": people.reset_index(drop=True)},
        "several rows for 'w01'": {"covariates": pd.concat([people, people.iloc[:1]])},
        "'months' follow from": {"covariates": people.assign(months=12 * people["years"])},
        "Cannot use the formula": {"formula": "age"},
        "no level 'z'": {"contrasts": {"odd": ({"grade": "z"}, {"grade": "a"})}},
        "two settings": {"contrasts": {"odd": ("a", "b")}},
        "too many to compare": {"contrasts": "years"},
    }.items():
        with pytest.raises(ValueError, match=message):
            hb.workers.regress(fit, **({"covariates": people} | arguments))
    with pytest.raises(ValueError, match="no 'difficulty'"):
        hb.questions.regress(fit, people)
