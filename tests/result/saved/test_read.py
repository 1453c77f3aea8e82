"""A fit goes to a file and comes back whole."""

import dataclasses
import json
import zlib

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hyperbayes as hb
from hyperbayes.models.base import Model
from hyperbayes.result.saved import container, models

pytestmark = pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")

MODELS = [name for name in models.CLASSES if name in hb.__all__]
QUICK = {"draws": 10, "chains": 2, "progress": False}


@pytest.fixture(scope="module")
def crowd():
    return hb.simulate.from_model(hb.OneCoin(), n_workers=5, n_questions=12, n_choices=3, seed=1)


@pytest.fixture
def reloaded(tmp_path):
    def through_a_file(fit, **options):
        fit.save(tmp_path / "fit.nc")
        return hb.load(tmp_path / "fit.nc", **options)

    return through_a_file


@pytest.fixture
def saved(crowd, tmp_path):
    hb.fit(crowd.answers, hb.GLAD(), **QUICK).save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


def assert_same(a, b):
    """Field by field, so that a new field which the format forgets fails here."""
    assert type(a) is type(b) or np.isscalar(a) or np.isscalar(b)
    if dataclasses.is_dataclass(a):
        for f in dataclasses.fields(a):
            assert_same(getattr(a, f.name), getattr(b, f.name))
    elif isinstance(a, dict):
        assert_same(tuple(a.items()), tuple(b.items()))
    elif isinstance(a, tuple):
        for x, y in zip(a, b, strict=True):
            assert_same(x, y)
    elif isinstance(a, pd.Index | pd.Series | pd.DataFrame):
        assert a.equals(b)
    else:
        np.testing.assert_array_equal(a, b, strict=isinstance(a, np.ndarray))


def assert_same_tables(a, b):
    pd.testing.assert_series_equal(a.labels, b.labels, check_exact=True)
    pd.testing.assert_series_equal(a.probabilities, b.probabilities, check_exact=True)
    pd.testing.assert_frame_equal(a.workers, b.workers, check_exact=True)
    pd.testing.assert_frame_equal(a.questions, b.questions, check_exact=True)
    xr.testing.assert_identical(a.idata, b.idata)
    assert repr(a) == repr(b)


def test_the_format_knows_every_model():
    exported = {name for name in hb.__all__ if name[0].isupper() and name != "Custom"}
    assert {name for name in exported if issubclass(getattr(hb, name), Model)} == set(MODELS)


@pytest.mark.parametrize("method", ["mcmc", "map"])
@pytest.mark.parametrize("name", MODELS)
def test_every_model_comes_back_whole(crowd, reloaded, name, method):
    fit = hb.fit(crowd.answers, getattr(hb, name)(), method=method, gold=crowd.truth[:2], seed=7, **QUICK)
    back = reloaded(fit)
    assert_same(fit, back)
    assert_same_tables(fit, back)


@pytest.mark.parametrize(
    "model",
    [
        hb.GLAD(ability=hb.Prior("TruncatedNormal", mu=0.1, sigma=2, lower=0, upper=np.inf)),
        hb.DARE(ability=hb.Prior("Normal", mu=[0, 1, 2], sigma=1 / 3)),
        hb.DawidSkene(prevalence=[1, 2], confusion=np.eye(2) + 1),
        hb.DawidSkene(confusion={"diagonal": 8, "off_diagonal": 2}),
        hb.PooledDawidSkene(subtypes=3),
    ],
    ids=lambda model: model.name,
)
def test_priors_and_options_are_exact(model):
    assert models.read_option(json.loads(json.dumps(models.write_option(model)))) == model


@pytest.mark.parametrize(("model", "k"), [(hb.GLAD(), 3), (hb.MajorityVote(), "auto")])
def test_a_hyper_fit_keeps_its_first_stage_and_evidence(reloaded, model, k):
    quiz = hb.simulate.few_experts(3, 1.0, n_workers=8, n_questions=9)
    fit = hb.fit(quiz.answers, model, hyper=hb.HyperQuestions(k, 5), gold=quiz.truth[:1], ci_prob=0.5, **QUICK)
    back = reloaded(fit)
    assert_same(fit, back)
    assert_same_tables(fit.first_stage, back.first_stage)
    assert (back.k_evidence is not None) == (k == "auto")


def test_thinned_draws_and_sample_stats_come_back(crowd, reloaded):
    fit = hb.fit(crowd.answers, hb.GLAD(), **QUICK)
    draws = {**fit.estimate.draws, "easiness": fit.estimate.draws["easiness"][:, ::4]}
    stats = {"diverging": np.eye(2, 10, dtype=bool), "n_steps": np.ones((2, 10), np.uint64)}
    estimate = dataclasses.replace(fit.estimate, draws=draws, stride=4, sample_stats=stats)
    fit = dataclasses.replace(fit, estimate=estimate, seed=2**70)
    assert_same(fit, reloaded(fit))
    assert_same_tables(fit, reloaded(fit))


@pytest.mark.parametrize(
    "values",
    [
        [10, 30, 5],
        ["007", "7", "猫/\0"],
        [True, False],
        [0.5, -2.0, 1e300],
        [1, "one", 2.5],
        [("a", 1), ("a", 2), ("b", 1)],
        list(pd.date_range("2024-03-30", periods=3, tz="Europe/Paris")),
    ],
    ids=["int", "str", "bool", "float", "mixed", "tuple", "timestamp"],
)
def test_ids_labels_and_gold_keep_their_types(reloaded, values):
    labels = ["x", "y", "z"] if isinstance(values[0], tuple) else values  # a tuple would be several answers
    rows = [(q, w, x if w == values[0] else labels[1], x) for q, x in zip(values, labels, strict=True) for w in values]
    table = pd.DataFrame([*rows, (values[0], values[1], None, None)], columns=["q", "w", "a", "g"], dtype=object)
    fit = hb.fit(hb.Answers.from_long(table, question="q", worker="w", answer="a", gold="g"), hb.MajorityVote())
    back = reloaded(fit)
    assert_same(fit, back)
    assert_same_tables(fit, back)
    assert back.answers.to_frame().map(repr).equals(fit.answers.to_frame().map(repr))


@dataclasses.dataclass(frozen=True, repr=False, kw_only=True)
class GLAD(hb.GLAD):
    """A user's subclass, under the same name as the package's."""

    def derived(self, codes, values):
        return {"half square": (("worker",), values["ability"] ** 2 / 2)}

    def question_columns(self, answers, means, probabilities):
        return {"batch": np.arange(answers.n_questions) % 2}


def test_a_users_own_model_loads_without_its_code_and_can_be_put_back(crowd, reloaded):
    fit = dataclasses.replace(hb.fit(crowd.answers, hb.GLAD(), **QUICK), model=GLAD())
    back = reloaded(reloaded(fit))
    assert isinstance(back.model, models.SavedModel)
    assert_same_tables(fit, back)
    with pytest.raises(ValueError, match=r"hb.load\(path, model="):
        hb.fit(crowd.answers, back.model)
    assert_same(fit, reloaded(fit, model=GLAD()))
    with pytest.raises(ValueError, match="holds a fit of GLAD"):
        reloaded(fit, model=hb.DARE())


def test_other_programs_read_the_draws_under_the_users_ids(saved):
    with xr.open_datatree(saved, engine="h5netcdf") as tree:
        xr.testing.assert_equal(tree["posterior"].dataset.ability, hb.load(saved).idata.posterior.dataset.ability)
        assert tree.attrs["hyperbayes_format_version"] == 1


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    before, fit = saved.read_bytes(), hb.load(saved)

    def disk_full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(container.Writer, "finish", disk_full)
    with pytest.raises(OSError, match="No space"):
        fit.save(saved)
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.read_bytes() == before


def test_a_newer_format_is_refused(saved):
    with h5py.File(saved, "r+") as file:
        file.attrs["hyperbayes_format_version"] = 2
    with pytest.raises(ValueError, match=r"newer hyperbayes, in format version 2.*pip install"):
        hb.load(saved)


@pytest.mark.parametrize("change", [{"class": "this.Zen"}, {"options": {"patience": 1}}])
def test_a_model_or_option_that_this_version_lacks_is_named(saved, change):
    with h5py.File(saved, "r+") as file:
        record = json.loads(file["hyperbayes"].pop("record")[...].tobytes())
        text = json.dumps(record | {"model": record["model"] | change}).encode()
        file["hyperbayes/record"] = np.frombuffer(text, np.uint8)
        file["hyperbayes/record"].attrs["crc32"] = zlib.crc32(text)
    with pytest.raises(ValueError, match=r"newer hyperbayes: this one has no (this.Zen|GLAD\(patience\))"):
        hb.load(saved)


def test_other_files_are_told_apart(tmp_path):
    (tmp_path / "answers.csv").write_text("question,worker,answer\n")
    xr.Dataset({"x": ("i", [1])}).to_netcdf(tmp_path / "other.nc", engine="h5netcdf")
    for name in ("answers.csv", "other.nc"):
        with pytest.raises(ValueError, match="not a saved fit"):
            hb.load(tmp_path / name)
    with pytest.raises(ValueError, match="There is no file"):
        hb.load(tmp_path / "absent.nc")


def test_damage_is_reported_or_harmless(saved):
    whole, fit, refused = saved.read_bytes(), hb.load(saved), 0
    for share in (0, 0.01, 0.5, 0.999):
        saved.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(ValueError, match="damaged"):
            hb.load(saved)
    for place in np.random.default_rng(0).integers(len(whole), size=100):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        try:
            assert_same(fit, hb.load(saved))
        except ValueError as error:
            assert "damaged" in str(error)
            refused += 1
    assert refused > 10
