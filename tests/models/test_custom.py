import itertools
import pickle

import cloudpickle
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy.special import expit

import hyperbayes as hb
from hyperbayes.comparison import held_out
from hyperbayes.models.maths import NUMPY


def glad(rows):
    ability = pm.Normal("ability", 1, 1, dims="worker")
    easiness = pm.Normal("easiness", 1, 1, dims="question")
    return pm.math.sigmoid(ability[rows.worker] * pm.math.exp(easiness[rows.question]))


def dawid_skene(rows):
    pm.Dirichlet("prevalence", np.ones(3), dims="choice")
    return pm.Dirichlet("confusion", 1 + 3 * np.eye(3), dims=("worker", "truth", "choice"))[rows.worker]


def dare(rows):
    ability = pm.Normal("ability", dims="worker")
    difficulty = pm.Normal("difficulty", dims="question")
    slope = pm.math.sqrt(pm.Gamma("discrimination", 2, 2, dims="question"))[rows.question]
    knows = pm.math.invprobit(slope * (ability[rows.worker] - difficulty[rows.question]))
    return knows + (1 - knows) / rows.n_choices


def tiring(rows):
    ability = pm.Normal("ability", 2, 1, dims="worker")
    return pm.math.sigmoid(ability[rows.worker] - pm.Normal("fatigue", 0, 2) * rows.order)


def with_order(answers):
    table = answers.to_frame().sample(frac=1, random_state=0)
    return table.assign(order=table.groupby("worker").cumcount() / answers.n_questions)


@pytest.fixture(scope="module")
def small():
    return hb.simulate.from_model(hb.OneCoin(), n_workers=4, n_questions=6, n_choices=3, redundancy=3).answers


@pytest.fixture(scope="module")
def tired():
    design = hb.simulate.layout(n_workers=8, n_questions=80, redundancy=5)
    model = hb.Custom(tiring, covariates=with_order(design))
    crowd = hb.simulate.from_model(model, design, parameters={"fatigue": 3.0})
    return crowd, model, hb.fit(crowd.answers, model, chains=2, draws=400, ess=100, progress=False)


@pytest.mark.parametrize(("function", "own"), [(glad, hb.GLAD()), (dare, hb.DARE()), (dawid_skene, hb.DawidSkene())])
def test_a_rewritten_model_equals_the_packages_own(small, function, own):
    model, codes = hb.Custom(function).for_answers(small), small.codes
    draw = model.prior_draw(small, np.random.default_rng(0))
    assert model.variables(codes) == own.variables(codes)
    for name in ("truth_probabilities", "accuracy"):
        assert getattr(model, name)(draw, codes) == pytest.approx(getattr(own, name)(draw, codes))
    graph = model.build(small)
    fixed = pm.do(graph, draw)
    density = fixed.compile_logp(mode="FAST_COMPILE")({})
    assert density == pytest.approx(own.log_likelihood(NUMPY, draw, codes, codes.choice).sum())


def test_covariates_and_prevalence_against_enumeration(small):
    def function(rows):
        pm.Dirichlet("prevalence", np.ones(3), dims="truth")
        return tiring(rows)

    table = with_order(small)
    model = hb.Custom(function, covariates=table).for_answers(small)
    draw = model.prior_draw(small, np.random.default_rng(1))
    right = expit(table["worker"].map(pd.Series(draw["ability"], small.workers)) - draw["fatigue"] * table["order"])
    expected = np.zeros(small.n_questions)
    for (q, question), (t, truth) in itertools.product(enumerate(small.questions), enumerate(small.labels)):
        each = right.where(table["answer"] == truth, (1 - right) / 2)
        expected[q] += draw["prevalence"][t] * each[table["question"] == question].prod()
    assert np.exp(model.log_likelihood(NUMPY, draw, small.codes, small.codes.choice)) == pytest.approx(expected)


def test_the_tails_are_exact():
    answers = hb.Answers.from_long({"question": [1], "worker": ["a"], "answer": ["x"]}, choices=["x", "y"])
    codes = answers.codes.with_gold(np.array([1]))
    draw = {"ability": np.array([8.0]), "easiness": np.log([100.0])}
    found = hb.Custom(glad).for_answers(answers).log_likelihood(NUMPY, draw, codes, codes.choice)
    assert found.item() == pytest.approx(-800)


def test_fatigue_is_recovered(tired):
    crowd, _, fit = tired
    fatigue = fit.idata.posterior["fatigue"]
    assert abs(fatigue.mean() - 3) < 3 * fatigue.std() < 2
    assert np.corrcoef(fit.workers["accuracy"], crowd.parameters["accuracy"])[0, 1] > 0.8
    assert {"ability", "ability_lb"} <= set(fit.workers)
    assert fit.method == "nuts"
    assert "covariates=['order']" in repr(fit.model)


def test_it_is_saved_without_its_code(tired, tmp_path):
    _, model, fit = tired
    fit.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(hb.load(tmp_path / "fit.nc").workers, fit.workers)
    whole = hb.load(tmp_path / "fit.nc", model=model)
    found, expected = (hb.checks.posterior_predictive(f, seed=0).table for f in (whole, fit))
    pd.testing.assert_frame_equal(found, expected, atol=1e-3)


def test_it_is_drawn_and_reported(tired, tmp_path):
    assert len(hb.plot.workers(tired[2], "ability").get_yticklabels()) == 8
    hb.report(tired[2], tmp_path / "report.html")
    assert "fatigue" in (tmp_path / "report.html").read_text()


def test_held_out_answers_keep_their_covariates(tired):
    crowd, model, _ = tired
    answers, table = crowd.answers, with_order(crowd.answers).sort_index()
    held = held_out.deal(answers.codes, 4, seed=0) == 0
    fit, table = hb.fit(answers.subset(~held), model, method="map"), table[held]
    right = expit(table["worker"].map(fit.workers["ability"]) - fit.estimate.means["fatigue"] * table["order"])
    true = fit.probabilities[list(zip(table["question"], table["answer"], strict=True))].to_numpy()
    expected = true * right + (1 - true) * (1 - right) / 3
    assert held_out.predict(fit, answers.codes, held).by_model == pytest.approx(expected.to_numpy())


def test_hyper_questions(small):
    quiz = hb.simulate.few_experts(4, 0.9, n_workers=10, n_questions=12, seed=0)
    hyper = hb.HyperQuestions(k=2, rounds=5)
    found, own = (hb.fit(quiz.answers, m, hyper=hyper, method="map") for m in (hb.Custom(glad), hb.GLAD()))
    assert found.probabilities.to_numpy() == pytest.approx(own.probabilities.to_numpy(), abs=0.21)
    assert found.labels.equals(own.labels)
    for model in (hb.Custom(tiring, covariates=with_order(small)), hb.Custom(dawid_skene)):
        with pytest.raises(ValueError, match="hyper questions"):
            hb.fit(small, model, hyper=hyper, method="map")


def test_groups_further_dims_and_new_workers(small):
    def grouped(rows):
        mean = pm.Normal("mean", 1, 1)
        ability = pm.Deterministic("ability", mean + 0.01 * pm.Normal("z", dims="worker"), dims="worker")
        shift = pm.Normal("shift", dims="team") + pm.Normal("bare", shape=2).sum() + pm.Normal("w", dims="basis")[0]
        return pm.math.sigmoid(ability[rows.worker] + shift[rows.team])

    teams = pd.Series(["red", "blue", "red", "blue"], small.workers, name="team")
    model = hb.Custom(grouped, covariates=teams, dims={"basis": ["u", "v"]}).for_answers(small)
    coords = model.coords(small)
    assert [list(coords[dim]) for dim in ("team", "basis", "bare_dim_0")] == [
        ["blue", "red"],
        ["u", "v"],
        [0, 1],
    ]
    first, again, other = (model.prior_draw(small, np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert first["mean"] == again["mean"] != other["mean"]
    fresh = model.population_draw(small, {**first, "mean": 50.0}, np.random.default_rng(2))
    assert fresh["ability"] == pytest.approx(np.full(4, 50), abs=0.1)
    copy = pickle.loads(cloudpickle.dumps(model))
    assert copy.accuracy(first, small.codes) == pytest.approx(model.accuracy(first, small.codes))


def ability(rows, name="ability"):
    return pm.Normal(name, 1, 3, dims="worker")[rows.worker]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda rows: None, "returned None"),
        (lambda rows: rows.order, "declares no variable"),
        (ability, "gave the probabilities"),
        (lambda rows: pm.Beta("p", 2, 1, dims="worker"), "shape"),
        (lambda rows: pm.Beta("p", 2, 1, dims=("worker", "truth", "choice"))[rows.worker], "sum to 1"),
        (lambda rows: pm.math.sigmoid(ability(rows) + rows.ordre), "no 'ordre'.*'order'"),
        (lambda rows: pm.math.sigmoid(ability(rows) + rows.answer), "never a covariate"),
        (lambda rows: pm.math.sigmoid(ability(rows) + rows.order - rows.order.mean()), "other rows"),
        (lambda rows: pm.math.sigmoid(ability(rows) + np.arange(18)), "covariates="),
        (lambda rows: pm.math.sigmoid(ability(rows, "accuracy")), "another name"),
        (lambda rows: pm.Deterministic("p", pm.math.sigmoid(ability(rows))), "depend on rows"),
        (lambda rows: pm.math.sigmoid(pm.Bernoulli("b", 0.5, dims="worker")[rows.worker]), "discrete"),
        ("glad", "takes a function"),
    ],
)
def test_refusals(small, function, message):
    with pytest.raises(ValueError, match=message):
        hb.fit(small, hb.Custom(function, covariates=with_order(small)))
