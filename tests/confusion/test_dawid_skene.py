import numpy as np
import pandas as pd
import pymc as pm
import pytest

import hyperbayes as hb
from hyperbayes.models.maths import NUMPY


def test_anaesthesia_maximum_likelihood(real_data):
    """Dawid and Skene's own example."""
    answers, model = hb.datasets.load("anaesthesia").answers, hb.DawidSkene(prevalence=1e-9, confusion=1e-9)
    values, codes = hb.fit(answers, model, method="map").estimate.means, answers.codes
    np.testing.assert_allclose(values["prevalence"], [0.40, 0.42, 0.11, 0.07], atol=0.005)
    assert model.log_likelihood(NUMPY, values, codes, codes.choice).sum() == pytest.approx(-190.73, abs=0.005)


def test_caries(real_data):
    fit = hb.fit(hb.datasets.load("caries").answers, hb.DawidSkene(), progress=False)
    prevalence, confusion = fit.estimate.means["prevalence"], fit.estimate.means["confusion"]
    assert fit.converged
    assert prevalence[1] == pytest.approx(0.20, abs=0.01)
    assert np.diag(confusion[0]) == pytest.approx([0.99, 0.41], abs=0.01)
    assert 3859 * prevalence @ confusion[:, :, 1].prod(axis=0) == pytest.approx(59, abs=3)


@pytest.mark.parametrize("method", ["mcmc", "map"])
def test_small_tables_give_modest_probabilities(answers_of, method):
    def chance_of_x(text):
        return hb.fit(answers_of(text), hb.DawidSkene(), method=method, progress=False).probabilities["q1", "x"]

    assert chance_of_x("a=x b=x c=x d=x e=y") > 0.7
    assert 0.5 < chance_of_x("a=x b=x c=y; a=y b=y c=y") < 0.9


def test_the_mode_is_counts_plus_prior(crowd):
    answers = crowd(n_questions=200, n_workers=6, redundancy=3, n_choices=3, accuracy=0.7).answers
    codes, estimate = (
        answers.codes,
        hb.fit(answers, hb.DawidSkene(prevalence=[1, 2, 3]), method="map").estimate,
    )
    truth = estimate.probabilities.reshape(-1, 3)
    counts = np.zeros((6, 3, 3)) + 1.6 + 3.2 * np.eye(3)
    np.add.at(counts, (codes.worker, slice(None), codes.choice), truth[codes.question])
    np.testing.assert_allclose(estimate.means["confusion"], counts / counts.sum(2, keepdims=True), atol=1e-4)
    np.testing.assert_allclose(estimate.means["prevalence"], (truth.sum(0) + np.array([1, 2, 3])) / 206, atol=1e-4)


@pytest.mark.parametrize("method", ["mcmc", "map"])
@pytest.mark.parametrize("model", [hb.DawidSkene(), hb.PooledDawidSkene()], ids=["plain", "pooled"])
def test_gold_overturns_a_majority_that_has_the_labels_backwards(crowd, model, method):
    data = crowd(accuracy=[0.1, 0.1, 0.1, 0.1, 0.9], n_workers=5, n_questions=300, n_choices=2)
    fit = hb.fit(data.answers, model, method=method, gold=data.truth[:10], progress=False)
    assert (fit.labels == data.truth).mean() > 0.95


def test_a_flat_prior_leaves_the_votes_to_name_the_classes(crowd):
    data = crowd(n_workers=7, n_questions=200, n_choices=2)
    fit = hb.fit(data.answers, hb.DawidSkene(confusion=1), progress=False)
    assert fit.workers["accuracy_lb"].min() > 0.65


def test_intervals_narrow_with_gold():
    truth = pd.Series(["x", "y"] * 25)
    frame = pd.DataFrame({"a": truth[:2], "b": truth})
    workers = hb.fit(hb.Answers.from_wide(frame), hb.DawidSkene(), gold=truth, progress=False).workers
    width = workers["accuracy_ub"] - workers["accuracy_lb"]
    assert width["a"] > 2 * width["b"]


def test_every_way_to_state_a_prior_agrees():
    matrix = np.array([[6, 1, 1], [1, 6, 1], [1, 1, 6]])
    for given in matrix, matrix.tolist(), pm.Dirichlet.dist(matrix), {"diagonal": 6, "off_diagonal": 2}:
        np.testing.assert_array_equal(hb.DawidSkene(confusion=given).prior_counts(3)[1], matrix)
    assert "4.8 on the diagonal" in repr(hb.DawidSkene())


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"confusion": 0}, "above zero"),
        ({"confusion": 1e12}, "at most 1e9"),
        ({"confusion": {"diagonal": 0}}, "vanishing prior"),
        ({"confusion": {"diag": 3}}, "'diagonal' and 'off_diagonal'"),
        ({"confusion": np.ones((2, 2))}, r"need \(3, 3\)"),
        ({"confusion": np.ones((3, 3, 3))}, r"need \(3, 3\)"),
        ({"confusion": pd.DataFrame(np.ones((3, 3)))}, "to_numpy"),
        ({"prevalence": [1, 1]}, r"need \(3,\)"),
        ({"prevalence": hb.Prior("Beta", alpha=1, beta=1)}, "needs a Dirichlet"),
    ],
)
def test_bad_priors_say_what_to_do(tiny, priors, message):
    with pytest.raises(ValueError, match=message):
        hb.fit(tiny, hb.DawidSkene(**priors))


def test_choices_that_differ_by_question_point_to_one_coin(ragged):
    with pytest.raises(ValueError, match="OneCoin"):
        hb.fit(ragged, hb.DawidSkene())
