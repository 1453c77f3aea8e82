"""What users can count on from every model of the family."""

import numpy as np
import pandas as pd
import pytest

import hyperbayes as hb
from hyperbayes.models.base import with_gold

MODELS = {
    "plain": hb.DawidSkene(),
    "pooled": hb.PooledDawidSkene(),
    "subtypes": hb.PooledDawidSkene(subtypes=2),
    "mace": hb.MACE(),
}


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]


@pytest.fixture(params=["mcmc", "map"])
def fit(request, model):
    return lambda answers, **options: hb.fit(answers, model, method=request.param, progress=False, **options)


@pytest.mark.parametrize(
    ("text", "labels"),
    [("a=x b=x; a=x b=x", "xx"), ("a=x; a=y; a=x", "xyx"), ("a=x b=x c=x d=x e=y", "x"), ("a=x; b=y", "xy")],
    ids=["one label", "one worker", "one question", "no overlap"],
)
def test_degenerate_data(fit, answers_of, text, labels):
    result = fit(answers_of(text))
    assert "".join(result.labels) == labels
    assert np.isfinite(result.probabilities).all()
    assert result.workers["accuracy"].between(0, 1).all()


def test_a_class_that_nobody_chose_stays_possible(fit, answers_of):
    result = fit(answers_of("a=x b=x c=x; a=y b=y c=y", choices=list("xyz")))
    assert 0 < result.probabilities["q1", "z"] < 0.2


def test_a_worker_and_a_question_without_answers(fit):
    table = pd.DataFrame({"a": ["x", "y", None], "b": ["x", "y", None], "c": [None] * 3})
    result = fit(hb.Answers.from_wide(table))
    assert result.workers["accuracy"].isna().tolist() == [False, False, True]
    assert result.labels.isna().tolist() == [False, False, True]


def test_gold_is_held_fixed(fit, tiny):
    assert fit(tiny, gold={"q5": "z"}).probabilities["q5"].tolist() == pytest.approx([0, 0, 1])


def test_results_ignore_cores_and_row_order(fit, crowd):
    frame = crowd(n_questions=40, n_workers=8, redundancy=4, n_choices=3).answers.to_frame()
    one, other = fit(frame, cores=1, seed=3), fit(frame[::-1], cores=2, seed=3)
    pd.testing.assert_series_equal(one.probabilities, other.probabilities, check_exact=True)
    pd.testing.assert_frame_equal(one.workers, other.workers, check_exact=True)


def test_a_worker_who_always_says_x_ranks_last(fit, answers_of):
    result = fit(answers_of(";".join(["a=x b=x c=x d=x", "a=y b=y c=y d=x"] * 5)))
    assert result.workers["accuracy"].idxmin() == "d"
    assert hb.workers.confusion(result)["probability"]["d", "y", "x"] > 0.5


def test_the_modes_probabilities_and_accuracies_follow_from_its_values(model, crowd):
    data = crowd(n_questions=60, n_workers=25, redundancy=20, n_choices=5, accuracy=0.4)
    gold = data.truth[:6]
    estimate, codes = (
        hb.fit(data.answers, model, method="map", gold=gold).estimate,
        with_gold(data.answers, gold),
    )
    assert estimate.diagnostics.converged
    np.testing.assert_allclose(estimate.probabilities, model.truth_probabilities(estimate.means, codes), atol=1e-8)
    np.testing.assert_allclose(estimate.means["accuracy"], model.accuracy(estimate.means, codes))


def test_a_saved_fit_keeps_its_model(fit, model, tiny, tmp_path):
    fit(tiny).save(tmp_path / "fit.nc")
    assert hb.load(tmp_path / "fit.nc").model == model


def test_too_many_entries_are_refused(model):
    n = 16_000
    frame = pd.DataFrame({"question": np.arange(n) // 2, "worker": np.arange(n), "answer": np.arange(n) % 4000})
    with pytest.raises(ValueError, match=r"limit is 50,000,000.*OneCoin"):
        hb.fit(hb.Answers.from_long(frame, choices="shared"), model)
