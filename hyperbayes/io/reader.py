"""`read_answers`: deciding what kind of table each file holds."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..answers import Answers
from ..answers.assembly import Cells, Reading, Repeats, assemble
from ..answers.choices import Choices
from ..answers.headers import candidates, locate, role_of
from ..answers.labels import label_key
from ..answers.limits import few
from ..answers.long import long_cells
from ..answers.wide import Rows, Shape, direction, id_column, wide_cells
from .combine import by_one_worker, combine, one_person_each, short_names, with_prefixed_workers
from .exports import PLAIN, Picks, export_cells, form_cells, withdrawn
from .files import read_table, source_name
from .layouts import recognise
from .table import Form, as_text

FILE = "file"


def read_answers(
    source: Any,
    *,
    question: Any = None,
    worker: Any = None,
    answer: Any = None,
    gold: Any = None,
    rows: Rows | None = None,
    ids: Any = None,
    columns: Any = None,
    count: Any = None,
    choices: Choices = None,
    abstain: Any = (),
    repeats: Repeats = "keep",
    keep_rejected: bool = False,
    sheet: str | int | None = None,
    header: int | bool | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
) -> Answers:
    """Read answers from CSV, TSV, Excel, Parquet, JSON or JSON Lines, long or wide.

    The exports of MTurk, Toloka, Appen, Google Forms and Label Studio are recognised. Most files need no
    argument: an ambiguous one gets an error that names the argument to give. Print the result to see what
    was decided and set aside.

    Parameters
    ----------
    source
        A path, an open file or a frame, or a list of them.
    question, worker, answer
        The columns of a long table, by name or by position from 0. `worker="file"` makes each file one worker.
        A list or a pattern such as "bird_*" for `answer` makes each of those columns a question.
    gold
        A column of true answers to hold fixed or, when rows are workers, the id of the answer key's row.
    rows, ids, columns, count
        For a wide table: see `Answers.from_wide`.
    choices, abstain, repeats
        See `Answers.from_long`.
    keep_rejected
        Count rejected and tainted work too. Rejecting for wrong answers flatters the rest of the crowd.
    sheet, header, encoding, delimiter
        Override what is found: the sheet's name or position, the header's row from 0 (False for none),
        the text encoding and the delimiter.

    >>> import io
    >>> read_answers(io.StringIO("Task;Worker;Label\\n1;ann;cat\\n1;bo;Cat\\n1;cy;cat\\n")).labels.tolist()
    ['cat']
    """
    reading = Reading(choices, repeats, abstain)
    shape = Shape(rows, ids, columns, count, gold)
    picks = Picks(question, worker, answer, gold, keep_rejected)
    form = Form(sheet, header, encoding, delimiter, names=(question, worker, answer, ids, count))
    sources = _distinct(source, reading)
    paths = [source_name(one) for one in sources]
    tables = []
    for one, path in zip(sources, paths, strict=True):
        with naming(path):
            tables.append(read_table(one, form))
    layouts = [recognise(table.frame.columns.tolist()) for table in tables]
    rejected = set().union(*(withdrawn(t.frame, at) for t, at in zip(tables, layouts, strict=True) if at))

    names, parts, by_file = short_names(paths), [], False
    for table, path, name in zip(tables, paths, names, strict=True):
        reading.from_text = table.from_text
        reading.set_aside.update(table.set_aside)
        reading.notes.extend(f"{name}: {note}" if len(tables) > 1 else note for note in table.notes)
        frame, own = table.frame, picks
        if _file_is_worker(frame, picks, shape, several=len(tables) > 1):
            frame, own, by_file = frame.assign(**{FILE: name}), replace(picks, worker=FILE), True
        with naming(path):
            cells, numbered = _cells(frame, own, shape, rejected, reading, check_header=header is None)
        parts.append(with_prefixed_workers(cells, name) if numbered and len(tables) > 1 else cells)
    if worker is None and not by_file and len(parts) > 1 and one_person_each(parts):
        parts = [by_one_worker(cells, name) for cells, name in zip(parts, names, strict=True)]
        reading.notes.append(
            "Each file has one worker and their ids clash, so each file is taken as a worker."
        )
    reading.from_text = any(table.from_text for table in tables)
    reading.notes = list(dict.fromkeys(reading.notes))
    with naming(", ".join(paths[:3])):
        return assemble(combine(parts, reading.from_text), reading)


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error.__cause__


def _distinct(source: Any, reading: Reading) -> list[Any]:
    listed = (
        list(source)
        if isinstance(source, list | tuple | Iterator) and not hasattr(source, "read")
        else [source]
    )
    if not listed:
        raise ValueError("There are no answers: the list of files is empty.")
    if any(isinstance(one, dict | list | tuple) for one in listed) and len(listed) > 1:
        return [listed]  # the rows of one table
    by_place = {Path(one).resolve() if isinstance(one, str | os.PathLike) else id(one): one for one in listed}
    if len(by_place) < len(listed):
        reading.notes.append("A file that was listed twice was read once.")
    return list(by_place.values())


def _file_is_worker(frame: pd.DataFrame, picks: Picks, shape: Shape, several: bool) -> bool:
    names = frame.columns.tolist()
    if picks.worker is not None:
        return picks.worker == FILE and FILE not in names
    if not several or recognise(names) or candidates(names, "worker") or _said_wide(shape) or FILE in names:
        return False
    return picks.answer is not None or bool(candidates(names, "answer"))


def _said_wide(shape: Shape) -> bool:
    return any(value is not None for value in (shape.rows, shape.ids, shape.columns, shape.count))


def _cells(
    frame: pd.DataFrame,
    picks: Picks,
    shape: Shape,
    rejected: set[tuple[str, str]],
    reading: Reading,
    check_header: bool,
) -> tuple[Cells, bool]:
    """A file's answers, and whether its workers are known only by their row numbers."""
    names = frame.columns.tolist()
    layout = recognise(names)
    wanted = (picks.question, picks.worker, picks.answer)
    roles = {role_of(name) for name in [*names, *frame.index.names]}
    said_long = any(name is not None for name in wanted)
    if said_long and _said_wide(shape):
        raise ValueError(
            "question=, worker= and answer= describe a long table; rows=, ids=, columns= and count= a wide one. "
            "Give arguments of one kind."
        )
    is_long = said_long or (len(roles & {"question", "worker", "answer"}) > 1 and not _said_wide(shape))
    if layout and layout.question and not _said_wide(shape):
        reading.notes.append(f"Read as an export of {layout.name}.")
        return export_cells(as_text(frame), layout, picks, rejected, reading), False
    if layout and not layout.question and not is_long and shape.rows != "question" and shape.count is None:
        reading.notes.append(f"Read as an export of {layout.name}; columns= picks the questions.")
        return form_cells(as_text(frame), layout, shape, reading)
    if check_header and reading.from_text:
        picked = (
            [locate(names, picks.answer, "answer")] if isinstance(picks.answer, int) else range(1, len(names))
        )
        refuse_data_as_header(frame, picked)
    if pd.api.types.is_list_like(picks.answer) or ("*" in str(picks.answer) and picks.answer not in names):
        return export_cells(as_text(frame), PLAIN, picks, set(), reading), False
    if is_long or (names == [0, 1, 2] and not _said_wide(shape)):
        return long_cells(frame, wanted, picks.gold, reading), False
    frame = as_text(frame)
    shape, numbered = _oriented(frame, shape)
    return wide_cells(frame, shape, reading), numbered


def refuse_data_as_header(frame: pd.DataFrame, columns: Sequence[int]) -> None:
    """Refuse a first row whose cells recur in their own columns, as answers do and headers do not."""
    names = frame.columns.tolist()
    if any(map(role_of, names)) or not columns:
        return
    recur = [label_key(names[i]) in set(map(label_key, frame.iloc[:1000, i])) for i in columns]
    if all(recur) and (len(columns) < 3 or len({names[i] for i in columns}) < len(columns)):
        raise ValueError(
            f"The first row ({few(names, 8)}) looks like data. Pass header=False if the file has no header, "
            "or header=0 if that row is one."
        )


def _oriented(frame: pd.DataFrame, shape: Shape) -> tuple[Shape, bool]:
    """Settle which column names the rows of a wide table, and what a row is."""
    names = frame.columns.tolist()
    if len(names) < 2:
        raise ValueError(f"There is only one column, {few(names)}. If it should be several, give delimiter=.")
    indexed = shape.ids is None and (frame.index.name is not None or frame.index.dtype.kind not in "iu")
    at = None if indexed else id_column(names, shape)
    if at is None and not indexed and names[0] == "":
        at = 0
    rest = [name for i, name in enumerate(names) if i != at and name != shape.count]
    rows = shape.rows or direction(frame.index.name if at is None else names[at], rest, frame.columns.name)
    if at is None and not indexed and shape.count != names[0] and _names_rows(frame):
        at, rows = 0, rows or direction(None, rest[1:])
    if rows is None:
        raise ValueError(
            f"It is not clear what a row is. The columns are {few(names, 20)}. For a wide table pass "
            'rows="question" or rows="worker"; for a long one name its columns with question=, worker= and answer=.'
        )
    return replace(
        shape, rows=rows, ids=shape.ids if at is None else names[at] if names.count(names[at]) == 1 else at
    ), (at is None and not indexed and rows == "worker")


def _names_rows(frame: pd.DataFrame) -> bool:
    """Whether the first column differs in every row, and mostly from the answers beside it."""
    top = frame.iloc[:200].map(label_key).drop_duplicates()
    first = top.iloc[:, 0]
    own_kind = direction(None, frame.columns.tolist()) is None
    return bool(own_kind and first.is_unique and first.isin(top.iloc[:, 1:].to_numpy().ravel()).mean() < 0.5)
