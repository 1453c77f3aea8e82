import csv
import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hyperbayes.io.scanner import scan


def rows_of(columns):
    return [list(row) for row in zip(*(column.to_pylist() for column in columns), strict=True)]


@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(
    st.lists(
        st.sampled_from(['"', '""', ",", ",", " ", "\n", "\r", "\r\n", "a", "é", "abcdefgh"]), min_size=1
    )
)
def test_it_agrees_with_the_csv_module_on_any_text(pieces):
    text, width = "".join(pieces), 3
    columns = scan(text.encode(), 0, ",", width, 1000)
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), skipinitialspace=True, strict=True))
    except csv.Error:
        rows = None
    if rows is None or any(any(row[width:]) for row in rows):
        assert columns is None
    else:
        assert rows_of(columns) == [(row + [""] * width)[:width] for row in rows]


def test_many_ids_survive_the_growth_of_every_table():
    rng = np.random.default_rng(0)
    # Long rows come first, so that the number of rows is underestimated.
    rows = [
        [f"{'photo/' * (9 if i < 40_000 else 0)}{n}", str(n % 7)]
        for i, n in enumerate(rng.integers(10**5, size=200_000))
    ]
    columns = scan("".join(f"{a};{b}\n" for a, b in rows).encode(), 0, ";", 2, 10**9)
    assert rows_of(columns) == rows
    assert len(columns[0].dictionary) == len({a for a, _ in rows})


def test_it_stops_past_the_limit():
    assert 1000 < len(scan(b"a\n" * 10**6, 0, ",", 1, 1000)[0]) < 10**5
