"""Finding the table among rows of text: its header, and what around it is not data."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..answers.columns import PADDING, TEXT, is_plain, tidy
from ..answers.headers import role_of, squash
from ..answers.limits import counted, few
from .layouts import recognise

MAX_CELLS = 400_000_000
"""Rows times columns of any file."""
HEAD_ROWS = 60
"""How far down the header is looked for."""

_INDEX_HEADER = re.compile(r"|Unnamed: \d+|X|\.\.\.1|index|#")
_TOTALS = {"total", "totals", "grandtotal", "sum", "count", "mean", "average", "合計"}


@dataclass(frozen=True)
class Form:
    """What the user has said about how a file is written; see `read_answers`."""

    sheet: str | int | None = None
    header: int | bool | None = None
    encoding: str | None = None
    delimiter: str | None = None
    names: tuple[Any, ...] = ()
    """Columns that the user named, which help to find the header."""


@dataclass
class Table:
    frame: pd.DataFrame
    from_text: bool
    notes: list[str] = field(default_factory=list)
    set_aside: Counter[str] = field(default_factory=Counter)


def _filled(row: Sequence[str]) -> list[str]:
    return [text for cell in row if (text := tidy(cell))]


def is_header(row: Sequence[str], form: Form) -> bool:
    """Whether a row names the columns beyond doubt."""
    cells = _filled(row)
    named = {squash(name) for name in form.names if isinstance(name, str)} & {squash(cell) for cell in cells}
    roles = {role_of(cell) for cell in cells} & {"question", "worker", "answer", "truth"}
    return recognise(cells) is not None or len(roles) + len(named - {"file"}) > 2 or len(named) > 1


def find_header(head: Sequence[Sequence[str]], form: Form) -> int:
    """The position of the header among the first rows, or -1 if the user says that there is none."""
    if form.header is False:
        return -1
    widths = [0 if row and row[0].startswith("# ") else len(_filled(row)) for row in head[:HEAD_ROWS]]
    if not any(widths):
        raise ValueError("There are no answers: the file is empty.")
    if form.header is not None and form.header is not True:
        if not 0 <= form.header < len(head):
            raise ValueError(f"header={form.header} is past the end of the file. Rows count from 0.")
        return form.header
    widest = max(widths)
    full = [i for i, width in enumerate(widths) if width >= max(min(2, widest), 0.6 * widest)]
    sure = (i for i in full[:5] if is_header(head[i], form))
    above = [i for i in full if i <= widths.index(widest)]
    likely = (i for i in above if any(role_of(cell) in ("question", "worker") for cell in head[i]))
    # The corner of a wide table may be empty. Any other gap marks a title or a row of statistics.
    whole = (i for i in above if widths[i] + (not tidy(head[i][0])) >= widest)
    return next(sure, next(likely, next(whole)))


def rows_to_header(rows: list[list[str]], form: Form) -> list[list[str]]:
    """The rows down to the header, which is checked to be as wide as the rows below."""
    at = find_header(rows, form)
    if at < 0:
        return []
    header, body = rows[at], rows[at + 1 :]
    longer = [i for i, row in enumerate(body) if len(row) > len(header) and _filled(row[len(header) :])]
    if not longer:
        return rows[: at + 1]
    filled = [row for row in body if row]
    if {len(row) for row in filled} == {len(header) + 1} and len({row[0] for row in filled}) == len(filled):
        return [*rows[:at], ["", *header]]  # R gives its row names no header
    raise ValueError(
        f"Row {at + longer[0] + 2} has more cells than the header ({few(body[longer[0]], 8)}). "
        "Put quotes round any value that contains the delimiter, or give every column a name."
    )


def check_cells(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(f"A table of {n_columns:,} columns is over the limit of {MAX_CELLS:,} cells. Split it up.")


def table_from_rows(rows: list[list[str]], form: Form) -> Table:
    top = rows_to_header(rows, form)
    body = rows[len(top) :]
    check_cells(len(body), max(map(len, rows)))
    return table_from_columns(top, [pa.array(cells, pa.large_string()) for cells in zip_longest(*body, fillvalue="")])


def table_from_columns(top: Sequence[Sequence[str]], columns: list[pa.Array]) -> Table:
    """`top` is the header and the rows above it; `columns` is the text below."""
    if not columns or not len(columns[0]):
        raise ValueError("There are no answers: the file has no rows below its header.")
    header: list[Any] = [tidy(cell) for cell in top[-1]] if top else list(range(len(columns)))
    header += [""] * (len(columns) - len(header))
    columns = columns + [pa.repeat(pa.scalar("", pa.large_string()), len(columns[0]))] * (len(header) - len(columns))
    columns = [_trimmed(column) for column in columns]
    used = [i for i, name in enumerate(header) if name != "" or pc.any(pc.not_equal(columns[i], "")).as_py()]
    header, columns = [header[i] for i in used], [columns[i] for i in used]
    notes = []
    if titles := [" ".join(cells) for row in top[:-1] if (cells := _filled(row))]:
        notes.append(f"Skipped {counted(len(titles), 'row')} above the header: {few(titles, 2)}.")
    dropped = {"blank rows": _rows_equal(columns, [""] * len(columns))}
    if top:
        dropped["repeated header rows"] = _rows_equal(columns, header)
    frame = pd.DataFrame({i: pd.arrays.ArrowStringArray(c, dtype=TEXT) for i, c in enumerate(columns)}, copy=False)
    if len(gone := np.concatenate(list(dropped.values()))):
        frame = frame.drop(index=gone).reset_index(drop=True)
    frame.columns = pd.Index(header, dtype=object)
    frame = _without_index(_without_footer(frame, notes))
    frame.columns = [f"column {i}" if name == "" and i else name for i, name in enumerate(frame.columns)]
    return Table(frame, True, notes, Counter({reason: len(rows) for reason, rows in dropped.items()}))


def _trimmed(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return column if all(map(is_plain, getattr(column, "chunks", [column]))) else pc.utf8_trim(column, PADDING)


def _rows_equal(columns: list[Any], cells: Sequence[str]) -> np.ndarray:
    """Positions of the rows that read `cells`. Only one column is searched in full."""
    rows = None
    for column, cell in reversed(list(zip(columns, cells, strict=True))):
        same = pc.equal(column if rows is None else column.take(rows), cell)
        found = pc.indices_nonzero(same).to_numpy().astype(np.int64)
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    return np.asarray(rows)


def _without_footer(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop the last rows if they are totals, or a sentence on its own."""
    while len(frame) > 2 and frame.shape[1] > 1:
        row = frame.iloc[-1:].to_numpy(dtype=object)[0].tolist()
        first, cells = tidy(row[0]), _filled(row)
        total = squash(first) in _TOTALS and all(re.fullmatch(r"[-\d.,% ]+", cell) for cell in cells[1:])
        above = frame.iloc[-20:-1, 0]
        sentence = " " in first and not above.str.strip().str.contains(" ").any()
        remark = cells == [first] and (sentence or first[0] == "#" or not squash(first))
        if not (total or remark) or row[0] in above.tolist():
            break
        notes.append(f"Skipped the row {few([' '.join(cells)])} below the table.")
        frame = frame.iloc[:-1]
    return frame


def _without_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop row numbers left by pandas or R, unless they are all that names the rows."""
    while frame.shape[1] > 2 and _INDEX_HEADER.fullmatch(str(frame.columns[0])):
        rest = frame.columns[1:].tolist()
        named = _INDEX_HEADER.fullmatch(str(rest[0])) or {role_of(name) for name in rest} & {
            "question",
            "worker",
        }
        if not (named or recognise(rest)) or not frame.iloc[:1000, 0].str.isdigit().all():
            break
        frame = frame.iloc[:, 1:]
    return frame
