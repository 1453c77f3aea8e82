import numpy as np
import pandas as pd
import polars as pl
import pytest

from hyperbayes.answers import Answers
from hyperbayes.answers.assembly import _sorted

FRAME = pd.DataFrame({"question": [1, 1, 2, 2], "worker": list("abab"), "answer": list("xyxx")})
ANSWERS = Answers.from_long(FRAME)


@pytest.mark.parametrize(
    "table",
    [
        FRAME.set_axis(["task", "worker", "label"], axis=1),
        FRAME.set_axis(["item", "rater", "rating"], axis=1),
        FRAME.set_axis([" Item ID", "Annotator", "bird"], axis=1),
        FRAME.rename(columns={"question": "task_id"}).assign(task="What is it?"),
        FRAME.astype("category"),
        FRAME.set_index(["question", "worker"]),
        FRAME.set_index(["question", "worker"])["answer"],
        FRAME.set_index(["question", "worker"]).to_xarray(),
        FRAME.set_index(["question", "worker"])["answer"].to_xarray(),
        FRAME.to_numpy(),
        FRAME.to_dict("records"),
        pl.from_pandas(FRAME),
        pl.from_pandas(FRAME).lazy(),
        pl.from_pandas(FRAME).with_columns(pl.col("answer").cast(pl.Categorical)),
    ],
)
def test_every_form_of_one_table(table):
    assert Answers.from_long(table) == ANSWERS


def test_columns_by_name_or_position():
    assert Answers.from_long(FRAME.set_axis(list("pqr"), axis=1), question="P", worker=1, answer=-1) == ANSWERS


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (FRAME.assign(label="x"), {}, "'answer', 'label'.*answer="),
        (FRAME, {"answer": "bird"}, "answer='bird' is not a column"),
        (FRAME, {"answer": "worker", "worker": "worker"}, "different columns"),
        (FRAME.pivot(index="question", columns="worker", values="answer"), {}, "from_wide"),
        (FRAME[:0], {}, "no answers"),
        (FRAME.assign(answer=None), {}, r"no answers \(4 blank\)"),
        (FRAME.assign(question=[1, None, 2, None]), {}, "2 of 4 answers have no question id"),
        (FRAME, {"repeats": "drop"}, '"last"'),
    ],
)
def test_errors_say_what_to_do(table, options, message):
    with pytest.raises(ValueError, match=message):
        Answers.from_long(table, **options)


def test_a_stray_row_without_an_id_is_counted():
    answers = Answers.from_long(pd.concat([FRAME, pd.DataFrame({"question": [1], "answer": ["x"]})]))
    assert answers == ANSWERS
    assert answers.set_aside == {"without a worker id": 1}


def test_a_truth_column_is_used_only_when_asked():
    frame = FRAME.assign(truth=["Y", "y", None, None])
    assert Answers.from_long(frame).gold is None
    assert Answers.from_long(frame, gold="truth").gold.to_dict() == {1: "y"}


def test_a_second_round_that_agrees_is_not_a_pasted_copy():
    twice = pd.concat([FRAME, FRAME])
    assert Answers.from_long(twice) == ANSWERS
    assert Answers.from_long(twice, repeats="all").n_answers == 8
    assert Answers.from_long(twice.assign(round=[1] * 4 + [2] * 4)).n_answers == 8


def test_real_repeats_survive_a_pasted_copy():
    repeated = pd.concat([FRAME, FRAME[:1]])
    assert Answers.from_long(pd.concat([repeated] * 3)) == Answers.from_long(repeated)


@pytest.mark.parametrize("size", [8, 2**15, 2**30])
def test_sorting_at_every_key_width(size):
    rows = np.random.default_rng(0).integers(size, size=(70_000, 3), dtype=np.int32)
    assert np.array_equal(np.column_stack(_sorted(tuple(rows.T), (size,) * 3)), rows[np.lexsort(rows.T[::-1])])
