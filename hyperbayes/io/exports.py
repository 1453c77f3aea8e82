"""Reading a platform's export by its layout."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from ..answers.assembly import Cells, Reading
from ..answers.columns import TEXT, factorize, ids
from ..answers.headers import candidates, locate, locate_all, role_of
from ..answers.labels import label_key
from ..answers.limits import counted, few
from ..answers.long import table_copies
from ..answers.wide import Shape, wide_cells
from .layouts import Layout, position
from .records import flatten

PLAIN = Layout("", marks="")
"""A long table of the user's own making, with several columns of answers."""


@dataclass(frozen=True)
class Picks:
    """What the user has said about the columns of a long table; see `read_answers`."""

    question: Any = None
    worker: Any = None
    answer: Any = None
    gold: Any = None
    keep_rejected: bool = False


def _keys(cells: pd.Series) -> np.ndarray:
    column = factorize(cells)
    return np.array([*map(label_key, column.values), ""], dtype=object)[column.codes]


def withdrawn(frame: pd.DataFrame, layout: Layout) -> set[tuple[str, str]]:
    """(assignment, worker) of rejected work, which an earlier export of it may still show as submitted."""
    names = frame.columns.tolist()
    status, assignment = position(names, layout.status), position(names, layout.assignment)
    if status is None or assignment is None:
        return set()
    rejected = frame[_keys(frame.iloc[:, status]) == "rejected"]
    pairs = zip(
        _keys(rejected.iloc[:, assignment]),
        _keys(rejected.iloc[:, position(names, layout.worker)]),
        strict=True,
    )
    return {pair for pair in pairs if pair[0]}


def export_cells(
    frame: pd.DataFrame, layout: Layout, picks: Picks, rejected: set[tuple[str, str]], reading: Reading
) -> Cells:
    """The answers in a table with a row for each piece of work."""
    frame = _with_radio_groups(_with_json_fields(frame), layout)
    names = frame.columns.tolist()
    q = _required(names, "question", picks.question, layout.question)
    w = _required(names, "worker", picks.worker, layout.worker)
    fields = _answer_columns(frame, layout, picks.answer, (q, w), reading)
    assignment = position(names, layout.assignment)

    if (status := position(names, layout.status)) is not None:
        reasons = pd.Series(_keys(frame.iloc[:, status])).map(layout.left_out)
        if rejected and assignment is not None:
            assignments = factorize(frame.iloc[:, assignment])
            suspect = assignments.values.astype(str).str.strip().str.lower().isin({name for name, _ in rejected})
            rows = np.flatnonzero(np.append(suspect, False)[assignments.codes])
            work = zip(_keys(frame.iloc[rows, assignment]), _keys(frame.iloc[rows, w]), strict=True)
            reasons = reasons.astype(object)
            reasons.iloc[[row for row, pair in zip(rows, work, strict=True) if pair in rejected]] = "rejected"
        if picks.keep_rejected:
            reasons = reasons.mask(reasons.isin(["rejected", "tainted"]))
        reading.set_aside.update((reasons.value_counts() * len(fields)).to_dict())
        frame = frame[reasons.isna().to_numpy()]
        if frame.empty:
            raise ValueError("There are no answers: every row was rejected or cancelled. keep_rejected= keeps some.")

    def stacked(columns: list[Any]) -> pd.Series:
        blank = pd.Series(None, index=frame.index, dtype=TEXT)
        return pd.concat([blank if i is None else frame.iloc[:, i] for i in columns], ignore_index=True)

    asked = frame.iloc[:, q]
    if len(fields) > 1:
        stem = asked.astype(str).str.strip().replace("", None)
        asked = pd.concat([stem + f"/{_field(names[i], layout)}" for i in fields], ignore_index=True)
    question = ids(asked, from_text=reading.from_text)
    twins = [position(names, layout.gold.format(_field(names[i], layout))) for i in fields]
    if picks.gold is not None:
        twins = [*locate_all(names, picks.gold, "gold")]
        if len(twins) != len(fields):
            raise ValueError(f"gold= must name a column for each of {few(names[i] for i in fields)}.")
    gold = factorize(stacked(twins))
    if (several := np.array(["\n" in str(value).strip() for value in gold.values] + [False])[gold.codes]).any():
        n_questions = len(np.unique(question.codes[several]))
        reading.notes.append(f"Gold that accepts several labels was not used, for {counted(n_questions, 'question')}.")
        gold = gold._replace(codes=np.where(several, -1, gold.codes))
    return Cells(
        question,
        ids(stacked([w] * len(fields)), from_text=reading.from_text),
        factorize(stacked(fields)),
        assignment=None if assignment is None else ids(stacked([assignment] * len(fields))),
        gold=(question, gold),
        copies=lambda: table_copies(frame),
    )


def _required(names: list[Any], role: str, wanted: Any, usual: str) -> int:
    if wanted is not None:
        return locate(names, wanted, role)
    found = [position(names, usual)] if usual else candidates(names, role)
    if len(found) != 1 or found[0] is None:
        raise ValueError(f"Say which column is the {role} with {role}=. The columns are {few(names, 20)}.")
    return found[0]


def _field(name: Any, layout: Layout) -> str:
    """A column's name without the platform's prefix."""
    match = re.fullmatch(layout.answers, str(name), re.IGNORECASE | re.DOTALL)
    return match[1] if match else str(name)


def _may_hold_answers(names: list[Any], layout: Layout) -> list[int]:
    return [i for i, name in enumerate(names) if re.fullmatch(layout.answers, str(name), re.IGNORECASE | re.DOTALL)]


def _answer_columns(
    frame: pd.DataFrame, layout: Layout, wanted: Any, taken: tuple[int, int], reading: Reading
) -> list[int]:
    names = frame.columns.tolist()
    possible = [i for i in _may_hold_answers(names, layout) if i not in taken]
    if wanted is not None:
        picked = []
        for one in wanted if pd.api.types.is_list_like(wanted) else [wanted]:
            spelled = [i for i, name in enumerate(names) if name == one] or [
                i
                for i, name in enumerate(names)
                if isinstance(one, str)
                and (fnmatchcase(str(name), one) or (i in possible and _field(name, layout) == one))
            ]
            picked += spelled or locate_all(names, one, "answer")
        if not picked:
            raise ValueError(f"answer= names no column. The columns are {few(names, 20)}.")
        return list(dict.fromkeys(picked))
    fields = {i: _field(names[i], layout) for i in possible}
    useful = [i for i in possible if role_of(fields[i]) != "remark"] or possible
    twinned = [i for i in useful if position(names, layout.gold.format(fields[i])) is not None]
    prefixed = all(fields[i] != names[i] for i in useful)
    numbered = prefixed and all(re.search(r"\d", fields[i]) for i in useful)
    if len(twinned) == 1 and not numbered:
        picked = twinned
    elif useful and (numbered or (len(useful) == 1 and (prefixed or not layout.gold))):
        picked = useful
    else:
        shown = few((names[i] for i in twinned or possible or range(len(names))), 20)
        raise ValueError(
            f"The answer could be in any of the columns {shown}. "
            "Say which with answer=; a list makes each column a question of its own."
        )
    if len(picked) < len(possible):
        unused = few(names[i] for i in possible if i not in picked)
        reading.notes.append(f"The answers come from {few(names[i] for i in picked)}, not from {unused}.")
    return picked


def _with_json_fields(frame: pd.DataFrame) -> pd.DataFrame:
    """Spread the JSON that MTurk's crowd forms put in one cell over a column for each field."""
    at = position(frame.columns.tolist(), "Answer.taskAnswers")
    if at is None:
        return frame
    rows = []
    for cell in frame.iloc[:, at].fillna(""):
        try:
            parsed = json.loads(cell.strip() or "{}") if isinstance(cell, str) else cell
            parts = parsed if isinstance(parsed, list) else [parsed]
            rows.append({k: v for part in parts for k, v in flatten(part, "Answer.").items()})
        except (ValueError, AttributeError, RecursionError) as error:
            raise ValueError(f"Answer.taskAnswers holds {few([cell])}, which is not a JSON record. Mend it.") from error
    fields = pd.DataFrame(rows, index=frame.index, dtype=object)
    return pd.concat([frame.drop(columns=[frame.columns[at], *fields.columns], errors="ignore"), fields], axis=1)


def _with_radio_groups(frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Gather true/false columns such as Answer.bird.heron and Answer.bird.egret into Answer.bird."""
    names = frame.columns.tolist()
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for i in _may_hold_answers(names, layout):
        group, _, option = str(names[i]).rpartition(".")
        if "." in _field(names[i], layout) and set(_keys(frame.iloc[:, i])) <= {"true", "false", ""}:
            prefix, _, stem = group.rpartition(".")
            if option in ("on", stem):  # each button is a field of its own
                group, option = f"{prefix}.choice", stem
            groups[group][option] = i
    for group, options in groups.items():
        on = np.column_stack([_keys(frame[names[i]]) == "true" for i in options.values()])
        if len(options) > 1 and on.sum(axis=1).max() <= 1 and group not in names:
            chosen = np.array([*options, None], dtype=object)[np.where(on.any(axis=1), on.argmax(axis=1), -1)]
            frame = frame.drop(columns=[names[i] for i in options.values()]).assign(**{group: chosen})
    return frame


def form_cells(frame: pd.DataFrame, layout: Layout, shape: Shape, reading: Reading) -> tuple[Cells, bool]:
    """The answers in a table with a row for each respondent, and whether only numbers name them."""
    names = frame.columns.tolist()
    person = [i for name in layout.worker.split("|") if (i := position(names, name)) is not None]
    person += candidates(names, "worker")
    at = None if shape.ids is None else locate(names, shape.ids, "ids")
    for i in person if at is None else ():
        who = _keys(frame.iloc[:, i])
        # Two people may share a name, but not an address.
        if all(who) and (len(set(who)) * table_copies(frame) == len(who) or all("@" in text for text in who)):
            at = i
            break
    questions = [i for i in _may_hold_answers(names, layout) if i and i not in person]
    picked = questions if shape.columns is None else locate_all(names, shape.columns, "columns")
    table = frame.iloc[:, [i for i in picked if i != at]]
    table.index = (
        pd.RangeIndex(1, len(frame) + 1, name="worker") if at is None else pd.Index(frame.iloc[:, at], name="worker")
    )
    explicit = replace(shape, rows="worker", ids=None, columns=None if shape.columns is None else slice(None))
    return wide_cells(table, explicit, reading), at is None
