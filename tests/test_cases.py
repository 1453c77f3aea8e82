"""Awkward situations that users of aggregation tools have reported, over every model that each applies to."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hyperbayes as hb
from hyperbayes.models.maths import NUMPY
from tests.every_fit import ALL, CONFUSION, MODELLED, VOTE, Way, over

CASES = Path(__file__).parent / "cases"
BIRDS = ["heron", "egret", None, "heron", "egret", "egret", "None", "heron"]


def long(table, **options):
    """Answers from {question: {worker: label}}."""
    rows = [(q, w, label) for q, given in table.items() for w, label in given.items()]
    return hb.Answers.from_long(pd.DataFrame(rows, columns=["question", "worker", "answer"]), **options)


def said(*questions, **options):
    """Answers from strings such as "xxy": workers a, b and c answered x, x and y. A space is no answer."""
    table = {f"q{i}": dict(zip("abcdefg", text, strict=False)) for i, text in enumerate(questions, 1)}
    return long(table, **options)


def saved(tmp_path, text, name="answers.csv"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


@over(ALL)
def test_integer_ids_and_labels_stay_integers(fit_by):
    fit = fit_by(long({10: {7: 0, 8: 0, 9: 5}, 30: {7: 5, 8: 5, 9: 5}}))
    assert fit.labels.to_dict() == {10: 0, 30: 5}
    assert fit.labels.dtype.kind == fit.labels.index.dtype.kind == fit.workers.index.dtype.kind == "i"
    assert fit.probabilities.unstack().columns.tolist() == [0, 5]


@over(ALL)
def test_false_is_an_answer(fit_by):
    fit = fit_by(long({"q1": {"a": True, "b": True, "c": False}, "q2": dict.fromkeys("abc", False)}))
    assert fit.labels.tolist() == [True, False]
    assert fit.labels.dtype == bool
    assert fit.workers["n_answers"].tolist() == [2, 2, 2]


@over(ALL)
def test_missing_values_are_no_answer(fit_by):
    labels = pd.Series(["x", pd.NA, "x", None, "y", np.nan], dtype=object)
    answers = hb.Answers.from_long({"question": [1, 1, 1, 2, 2, 2], "worker": list("abccab"), "answer": labels})
    assert (answers.labels.tolist(), answers.set_aside) == (["x", "y"], {"blank": 3})
    assert fit_by(answers).labels.tolist() == ["x", "y"]


@over(ALL)
def test_gold_of_1_matches_answers_of_1_point_0(fit_by):
    answers = long({"q1": {"a": 1.0, "b": 2.0, "c": 2.0}, "q2": {"a": np.nan, "b": 1.0, "c": 1.0}})
    assert fit_by(answers, gold={"q1": 1}).probabilities["q1"].to_dict() == pytest.approx({1: 1, 2: 0})


@over(ALL)
def test_none_null_and_007_stay_text(fit_by, tmp_path):
    text = "question,worker,answer\n007,007,None\n007,7,None\n7,007,null\n7,7,null\n"
    fit = fit_by(hb.read_answers(saved(tmp_path, text)))
    assert fit.labels.to_dict() == {"007": "None", "7": "null"}
    assert fit.workers.index.tolist() == ["007", "7"]


def test_na_from_r_is_no_answer_unless_it_is_a_choice(tmp_path):
    path = saved(tmp_path, '"","item","rater","rating"\n"1",1,1,"EU"\n"2",1,2,NA\n"3",2,1,NA\n"4",2,2,"AS"\n')
    answers = hb.read_answers(path)
    assert (answers.n_answers, answers.labels.tolist()) == (2, ["AS", "EU"])
    assert "2 written as NA" in repr(answers)
    assert hb.read_answers(path, choices=["AS", "EU", "NA"]).n_answers == 4


@over(ALL)
def test_an_empty_row_and_column_get_nothing_invented(fit_by):
    table = pd.DataFrame({"a": ["x", "y", None], "b": ["x", "y", None], "idle": None}, index=["p", "q", "void"])
    answers = hb.Answers.from_wide(table)
    assert "1 question with no answers: 'void'" in repr(answers)
    assert "1 worker with no answers: 'idle'" in repr(answers)
    fit = fit_by(answers)
    assert fit.labels.dropna().to_dict() == {"p": "x", "q": "y"}
    assert fit.questions.loc["void", "n_answers"] == fit.workers.loc["idle", "n_answers"] == 0


@over(ALL)
def test_without_overlap_labels_are_short_of_certain(fit_by):
    answers = said("x", " y")
    fit = fit_by(answers)
    assert fit.labels.tolist() == ["x", "y"]
    assert "ability cannot be learned without overlap" in repr(answers)
    if fit_by.model != "MajorityVote":  # whose numbers are vote shares
        assert fit.questions["probability"].between(0.5, 0.99).all()


@over(MODELLED)
def test_a_choice_that_nobody_made_keeps_a_small_probability(fit_by):
    fit = fit_by(said("xxy", "yyy", "xxx", choices=["x", "y", "z"]))
    assert fit.probabilities.unstack()["z"].between(0, 0.2, inclusive="neither").all()


@over(ALL)
@pytest.mark.parametrize(
    ("questions", "labels"),
    [(["xxx", "xxx", "xxx"], "xxx"), (["x", "y", "x"], "xyx"), (["xxxy"], "x"), (["x"], "x")],
    ids=["one label", "one worker", "one question", "one answer"],
)
def test_degenerate_tables(fit_by, questions, labels):
    fit = fit_by(said(*questions))
    assert fit.labels.tolist() == list(labels)
    assert not fit.workers.isna().any(axis=None)
    assert not fit.questions.isna().any(axis=None)


def test_pasted_twice_or_repeating_an_assignment(tmp_path):
    clean = hb.read_answers(CASES / "long.csv")
    header, *rows = (CASES / "long.csv").read_text().splitlines(keepends=True)
    assert hb.read_answers(saved(tmp_path, "".join([header, *rows, *rows]))) == clean
    export = (CASES / "mturk.csv").read_text().splitlines(keepends=True)
    overlapping = hb.read_answers(saved(tmp_path, "".join(export + export[3:9])))
    assert overlapping == clean
    assert overlapping.set_aside["duplicated (same assignment id)"] == 6


@over(ALL)
def test_a_worker_who_really_answered_twice(fit_by):
    frame = {"question": [1] * 4 + [2] * 4, "worker": list("aaab" * 2), "answer": list("xxyxyyyy")}
    answers = hb.Answers.from_long(frame)
    assert "4 repeated answers kept" in repr(answers)
    assert fit_by(answers).workers["n_answers"].tolist() == [6, 2]
    assert hb.Answers.from_long(frame, repeats="last").to_frame()["answer"].tolist() == list("yxyy")


def test_repeats_that_agree_count_towards_accuracy(real_data):
    answers = hb.datasets.load("anaesthesia").answers
    assert answers.codes.answers_per_worker.tolist() == [135, 45, 45, 45, 45]
    fit_by = Way("DawidSkene", "mcmc")
    kept = fit_by(answers).workers.loc[1, "accuracy"]
    thinned = fit_by(answers.subset(~answers.to_frame().duplicated().to_numpy())).workers.loc[1, "accuracy"]
    assert kept == pytest.approx(0.84, abs=0.02)
    assert thinned < kept - 0.08


@over(ALL)
def test_unanimous_questions_keep_the_shared_choices(fit_by):
    fit = fit_by(said("xxx", "yyy", "zzz", "www", "xxy"))
    assert fit.answers.codes.n_listed.tolist() == [4] * 5
    assert fit.labels.tolist() == list("xyzwx")


@over(ALL)
def test_counts_weight_the_rows_and_are_never_a_rater(fit_by, tmp_path):
    path = saved(tmp_path, "rater_1,rater_2,rater_3,n\n1,1,1,9\n1,1,2,2\n2,2,2,6\n")
    with pytest.raises(ValueError, match="count='n'"):
        hb.read_answers(path)
    fit = fit_by(hb.read_answers(path, count="n"))
    assert fit.workers["n_answers"].to_dict() == {"rater_1": 17, "rater_2": 17, "rater_3": 17}
    assert fit.labels.value_counts().to_dict() == {1: 11, 2: 6}


def test_two_files_by_annotator_1(tmp_path):
    paths = [saved(tmp_path, f"item,annotator,label\nq1,1,x\nq2,1,{y}\n", f"{y}.csv") for y in ("ann", "bo")]
    answers = hb.read_answers(paths)
    assert answers.workers.tolist() == ["ann", "bo"]
    assert answers == hb.read_answers(paths, worker="file")


@pytest.mark.parametrize("spell", [list, json.dumps, "\n".join])
def test_several_labels_in_one_answer_are_refused(spell):
    with pytest.raises(ValueError, match="one yes/no question for each label"):
        long({"q1": {"a": spell(["x", "y"]), "b": spell(["x"])}})


@over(ALL)
def test_a_tie_is_a_tie_in_either_order(fit_by):
    forwards, backwards = (fit_by(long({"q1": dict(pairs)})) for pairs in (["ax", "by"], ["by", "ax"]))
    assert forwards.probabilities.tolist() == pytest.approx([0.5, 0.5], abs=0.05 if fit_by.is_sampled else 1e-6)
    assert forwards.questions.loc["q1", "tied"]
    assert forwards.labels.equals(backwards.labels)


@over([*CONFUSION, Way("DawidSkene", "nuts")])
def test_four_against_one_under_dawid_skene(fit_by):
    assert fit_by(said("xxxxy")).probabilities["q1", "x"] > 0.7


@over(CONFUSION)
def test_two_against_one_under_dawid_skene(fit_by):
    assert 0.5 < fit_by(said("xxy", "yyy")).probabilities["q1", "x"] < 0.95


def test_glad_far_in_its_tail():
    model = hb.GLAD().build(said("x", choices=["x", "y"]), gold={"q1": "y"})
    point = {"ability": np.array([8.0]), "easiness": np.log([100.0])}
    log_likelihood = model.compile_logp(vars=model.observed_RVs)(point)
    assert log_likelihood == pytest.approx(-800)
    assert np.isfinite(model.compile_dlogp()(point)).all()


def test_dare_with_ability_equal_to_difficulty():
    draw = {"ability": np.array([0.7]), "difficulty": np.array([0.7]), "discrimination": np.array([3.0])}
    codes, first = said("x", choices=list("xyzw")).codes, np.array([0])
    assert np.exp(hb.DARE().log_answer(NUMPY, draw, codes, first, first, first, first)) == pytest.approx(0.625)


def check_memory(fit_by, n_questions):
    shape = {"n_questions": n_questions, "n_workers": n_questions // 5, "n_choices": 10, "redundancy": 3}
    crowd = hb.simulate.from_model(hb.OneCoin(), parameters={"ability": 0.8}, **shape)
    frame = crowd.answers.to_frame()
    fit_by(said("xxy", "yyy"), draws=4, chains=1)  # so that loading kernels is not counted
    tracemalloc.start()
    try:
        fit = fit_by(hb.Answers.from_long(frame), draws=4, chains=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2500 * len(frame) < 8 * fit.answers.n_workers * n_questions
    assert (fit.labels == crowd.truth).mean() > 0.8  # better than one worker, even from four draws


@over([*VOTE, Way("OneCoin", "map"), Way("DawidSkene", "mcmc")])
def test_memory_follows_300_000_answers(fit_by):
    check_memory(fit_by, 100_000)


@over(MODELLED)
def test_memory_follows_the_answers_in_every_model(fit_by):
    check_memory(fit_by, 5_000)


@pytest.mark.parametrize("n_choices", [2, 4])
def test_pooled_dawid_skene_converges_on_alike_workers(n_choices):
    shape = {"n_questions": 50, "n_workers": 7, "n_choices": n_choices}
    crowd = hb.simulate.from_model(hb.OneCoin(), parameters={"ability": 0.8}, **shape)
    fit = hb.fit(crowd.answers, hb.PooledDawidSkene(), progress=False)
    assert fit.converged
    assert fit.workers["accuracy"].mean() == pytest.approx(0.8, abs=0.07)


@over(ALL)
def test_a_worker_who_always_says_x_ranks_last(fit_by):
    fit = fit_by(said(*["xxxx", "yyyx"] * 5))
    assert fit.labels.to_dict() == {f"q{i}": label for i, label in enumerate("xy" * 5, 1)}
    assert fit.workers["accuracy"].idxmin() == "d"
    leaning = hb.workers.flags(fit).query("flag == 'leans'")
    assert leaning["worker"].tolist() == ["d"]
    assert "'x'" in leaning["evidence"].item()


@over(ALL)
def test_one_worker_under_five_names(fit_by):
    crowd = hb.simulate.from_model(hb.OneCoin(), parameters={"ability": 0.7}, n_questions=60, n_workers=13)
    table = crowd.answers.to_frame().pivot(index="question", columns="worker", values="answer")
    names = ["ann", "bo", "cy", "di", "ed"]
    table = table.drop(columns="w01").assign(**dict.fromkeys(names, table["w01"]))
    pairs = hb.workers.copying(fit_by(hb.Answers.from_wide(table)))
    assert pairs["group"].nunique() == 1
    assert sorted({name for pair in pairs.index for name in pair}) == names


@over(ALL)
def test_two_gold_answers_prove_less_than_fifty(fit_by):
    truth = list("xy" * 25)
    answers = said(*[(label if i < 2 else " ") + label for i, label in enumerate(truth)])
    workers = fit_by(answers, gold={f"q{i}": label for i, label in enumerate(truth, 1)}).workers
    width = workers["accuracy_ub"] - workers["accuracy_lb"]
    assert width["a"] > 2 * width["b"]


@over(ALL)
def test_bad_gold_is_named(fit_by):
    with pytest.raises(ValueError, match="not in the data: 'q9'"):
        fit_by(said("xxy", "yyy"), gold={"q1": "x", "q9": "x"})
    with pytest.raises(ValueError, match="'q1', 'owl'"):
        fit_by(said("xxy", "yyy"), gold={"q1": "owl"})


@over(ALL)
def test_scoring_with_a_class_that_is_never_true(fit_by):
    fit = fit_by(said("xxxz", "yyyy", "xxxx", "yyyy"))
    scores = hb.score(fit, {"q1": "x", "q2": "y", "q3": "x", "q4": "x"})
    assert scores["macro_f1"] == pytest.approx((4 / 5 + 2 / 3) / 2)
    assert np.isfinite(scores).all()


def test_krippendorffs_alpha():
    assert hb.checks.agreement(said("xx", "xy", "yy")).loc["krippendorff_alpha", "value"] == pytest.approx(4 / 9)
    undefined = hb.checks.agreement(said("xx", "xx")).loc["krippendorff_alpha"]
    assert np.isnan(undefined["value"])
    assert "same label" in undefined["note"]


@pytest.mark.parametrize("path", sorted(CASES.iterdir()), ids=lambda path: path.name)
def test_every_file_holds_the_same_answers(path):
    expected = pd.read_csv(CASES / "long.csv", dtype=str, keep_default_na=False)
    frame = hb.read_answers(path).to_frame()
    for name in ("question", "worker"):  # only the ids differ
        assert frame[name].factorize(sort=True)[0].tolist() == expected[name].factorize(sort=True)[0].tolist()
    assert frame["answer"].tolist() == expected["answer"].tolist()


@over(ALL)
def test_the_files_labels(fit_by):
    labels = fit_by(hb.read_answers(CASES / "long.csv")).labels.tolist()
    assert labels[2] in ("None", "egret")  # the tie
    assert [*labels[:2], None, *labels[3:]] == BIRDS
