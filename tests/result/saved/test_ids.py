import datetime as dt
import json
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyperbayes.result.saved.ids import read_index, write_index


def objects(*values):
    return pd.Index(values, dtype=object, tupleize_cols=False)


def assert_survives(index):
    back = read_index(json.loads(json.dumps(write_index(index))))
    pd.testing.assert_index_equal(back, index, exact="equiv")
    assert list(map(repr, back)) == list(map(repr, index))


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3, name="question"),
        pd.Index([2**63 + 1, 5], dtype="uint64"),
        pd.Index([1, None], dtype="Int32"),
        pd.Index([0.1, 1.0, -np.inf]),
        pd.Index([0.1, 2], dtype="float32"),
        pd.Index([True, False]),
        pd.Index(["007", "7", "", "NA", "猫", "a\0b"]),
        pd.Index(["a"], dtype="string"),
        objects("a", "b"),
        objects(7, "7", 7.5, True, 10**30, b"\xff", "\ud800"),
        objects(("a", 1), ("a", (2.0, False)), frozenset([1])),
        objects(dt.date(2024, 2, 29), dt.time(9, 30), dt.datetime(2024, 1, 1, 12), dt.timedelta(1, 2, 3)),
        objects(Decimal("1.10"), Fraction(1, 3), UUID(int=5), pd.Timestamp("2024-07-01", tz="Asia/Tokyo")),
        pd.DatetimeIndex(["2024-01-01 00:00:00.000000001"]),
        pd.DatetimeIndex(["2024-01-01", "2024-07-01"], tz="Europe/Paris").as_unit("s"),
        pd.DatetimeIndex(["2024-01-01T00:00+09:00"]),
        pd.to_timedelta([1, 2], unit="s"),
        pd.period_range("2024-01", periods=2, freq="M"),
        pd.interval_range(0, 2),
        pd.CategoricalIndex(["low", "high"], categories=["low", "mid", "high"], ordered=True),
        pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["file", "row"]),
    ],
    ids=lambda index: str(index.dtype),
)
def test_an_index_keeps_its_values_and_types(index):
    assert_survives(index)


scalars = st.one_of(st.integers(), st.text(), st.booleans(), st.floats(allow_nan=False), st.dates())


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.one_of(scalars, st.tuples(scalars, scalars)), min_size=1))
def test_any_mixture_survives(values):
    assert_survives(objects(*values))


def test_an_object_that_only_pickle_could_keep_is_refused():
    with pytest.raises(ValueError, match="of type object, cannot be saved"):
        write_index(objects(object()))
