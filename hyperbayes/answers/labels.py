"""Which spellings are one label, and which cells are no label at all."""

from __future__ import annotations

import ast
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .columns import MISSING_WORDS, WHOLE_NUMBER, Column, index_of, sort_key, tidy, whole_numbers
from .limits import MAX_LABELS, few

_WHOLE = re.compile(WHOLE_NUMBER)
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]*[1-9]")
_WIDE_OR_NARROW = re.compile("[\uff00-\uffef]+")
_DECORATION = re.compile(r"</?\w+>|&nbsp;|\x1b\[[0-9;]*m|[*_`\"']|[.,;:!。]+$")
_JOINERS = ("\n", "|", ";", ",")


def label_key(value: Any) -> str:
    """What two spellings of one label have in common.

    Case, spacing, accents' encoding and character width are ignored, but x² stays apart from x2.

    >>> {label_key(v) for v in (1, 1.0, "1", " 1.0")}, label_key("Ｃat") == label_key("cat")
    ({'1'}, True)
    """
    text = str(value)
    if not text.isascii():
        text = tidy(_WIDE_OR_NARROW.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text))
    text = " ".join(text.casefold().split())
    return whole[1] if (whole := _WHOLE.match(text)) else text


class Lookup:
    """Finds a value among labels or ids: exactly, or else by a spelling that fits just one of them."""

    def __init__(self, values: Iterable[Any]) -> None:
        self._exact = {value: i for i, value in enumerate(values)}
        self._loose: dict[str, int] = {}

    def __call__(self, value: Any) -> int:
        """The position of `value`, or -1."""
        value = tidy(value) if isinstance(value, str) else value
        if value in self._exact:
            return self._exact[value]
        if not self._loose:
            for known, i in self._exact.items():
                key = label_key(known)
                self._loose[key] = -1 if key in self._loose else i
        return self._loose.get(label_key(value), -1)

    def positions(self, values: Iterable[Any]) -> np.ndarray:
        return np.array([self(value) for value in values], dtype=np.int64)


def clean_labels(
    raw: Column, *, stated: Sequence[Any] | None, abstain: Sequence[Any], from_text: bool
) -> tuple[Column, Counter[str], list[str]]:
    """One code for each label, with the counts of what was set aside and notes on what was merged.

    With `stated`, the labels are those and in that order; otherwise they are the ones seen, sorted.
    """
    if len(raw.values) > MAX_LABELS:
        raise free_text_error(raw.values, f"over the limit of {MAX_LABELS:,}")
    set_aside: Counter[str] = Counter()
    if raw.values.dtype.kind in "iu" and stated is None and not abstain and raw.values.is_monotonic_increasing:
        return raw, set_aside, []
    counts = raw.counts().tolist()
    find = Lookup(() if stated is None else stated)
    abstentions = {label_key(value) for value in abstain}
    kept: dict[int, Any] = {}
    for i, cell in enumerate(raw.values.tolist()):
        value = cell if find(cell) >= 0 else _single(cell)
        if value is None:
            continue
        if abstentions and label_key(value) in abstentions:
            set_aside["abstained"] += counts[i]
        elif from_text and value in MISSING_WORDS and find(value) < 0:
            set_aside[f"written as {value}"] += counts[i]
        elif counts[i]:
            kept[i] = value
    _refuse_joined(list(kept.values()), [v for v in kept.values() if find(v) < 0])

    groups: dict[Any, list[int]] = defaultdict(list)
    for i, value in kept.items():
        groups[label_key(value) if stated is None else find(value)].append(i)
    if stated is None:
        labels, position = _commonest_spellings(groups, kept, counts, from_text)
    elif -1 in groups:
        raise ValueError(
            f"The answers {few(kept[i] for i in groups[-1])} are not among the choices {few(stated, 10)}. "
            "Add them to choices=, or list them in abstain= to set them aside."
        )
    else:
        labels, position = list(stated), {key: key for key in groups}
    new = np.full(len(counts), -1, dtype=np.int32)
    merged = []
    for key, members in groups.items():
        new[members] = position[key]
        if len(spellings := {str(kept[i]) for i in members}) > 1:
            merged.append(f"{few(sorted(spellings))} as {few([labels[position[key]]])}")
    notes = []
    if merged:
        notes.append(
            f"Spellings that differ only in case, spacing or Unicode form are one label: read {_some(merged)}."
        )
    if stated is None and (alike := _lookalikes(labels)):
        notes.append(f"Labels that differ only in punctuation or markup were kept apart: {_some(alike)}.")
    return raw.recoded(Column(new, index_of(labels))), set_aside, notes


def _lookalikes(labels: list[Any]) -> list[str]:
    """Groups such as "heron" and "heron.", which may be a slip or may be two options."""
    groups = defaultdict(list)
    for label in labels:
        if isinstance(label, str):
            groups[_DECORATION.sub("", label).casefold()].append(label)
    return [few(group) for bare, group in groups.items() if bare and len(group) > 1]


def _some(phrases: list[str]) -> str:
    return "; ".join(sorted(phrases)[:5]) + (f"; and {len(phrases) - 5:,} more" if len(phrases) > 5 else "")


def _commonest_spellings(
    groups: dict[Any, list[int]], kept: dict[int, Any], counts: list[int], from_text: bool
) -> tuple[list[Any], dict[Any, int]]:
    names = []
    for members in groups.values():
        uses: Counter[Any] = Counter()
        for i in members:
            uses[kept[i]] += counts[i]
        names.append(min(uses, key=lambda v: (-uses[v], sort_key(v))))
    names = typed(names) if from_text else whole_numbers(names)
    ordered = sorted(zip(names, groups, strict=True), key=lambda pair: sort_key(pair[0]))
    return [name for name, _ in ordered], {key: i for i, (_, key) in enumerate(ordered)}


def typed(texts: list[Any]) -> list[Any]:
    """Labels from a file as numbers or as booleans, if all of them are and nothing is lost.

    >>> typed(["-2", "1.0"]), typed(["TRUE", "false"]), typed(["7", "007"])
    ([-2, 1], [True, False], ['7', '007'])
    """
    keys = [label_key(text) for text in texts]
    if all(_WHOLE.match(key) for key in keys):
        return [int(key) for key in keys]
    if all(_WHOLE.match(key) or _DECIMAL.fullmatch(key) for key in keys):
        numbers = [float(key) for key in keys]
        return numbers if len(set(numbers)) == len(set(keys)) else texts
    return [key == "true" for key in keys] if set(keys) <= {"true", "false"} else texts


def _single(cell: Any) -> Any:
    """The cell's one label, or None. A list of one label is that label."""
    if isinstance(cell, str):
        cell = tidy(cell)
        if cell[:1] + cell[-1:] in ("[]", "{}"):
            cell = _structure(cell)
    if isinstance(cell, dict) and not cell:  # how MTurk writes an empty field
        return None
    if isinstance(cell, dict) or (isinstance(cell, tuple | list) and any(isinstance(v, dict) for v in cell)):
        raise ValueError(
            f"The answer {few([cell])} is a JSON record, not a label. "
            "Put the field that holds the label in a column of its own and name it with answer=."
        )
    if isinstance(cell, tuple | list | frozenset):
        if len(cell) > 1:
            raise several_labels_error([cell])
        return _single(next(iter(cell), None))
    return None if cell is None or pd.isna(cell) or cell == "" else cell


def _structure(text: str) -> Any:
    """The list or record that JSON or Python text spells, else the text."""
    for parse in (json.loads, ast.literal_eval):
        try:
            value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return list(value) if isinstance(value, set) else value
    return text


def _refuse_joined(labels: list[Any], suspects: list[Any]) -> None:
    """Refuse text such as "x|y" whose parts are labels in their own right."""
    suspects = [v for v in suspects if isinstance(v, str) and any(joiner in v for joiner in _JOINERS)]
    if not suspects:
        return
    alone = {label_key(label) for label in labels}
    for joiner in _JOINERS:
        split = {v: [label_key(part) for part in v.split(joiner)] for v in suspects if joiner in v}
        if joiner == "\n":
            lines = Counter(part for parts in split.values() for part in set(parts))
            joined = [v for v, parts in split.items() if any(p in alone or lines[p] > 1 for p in parts)]
        else:
            joined = [v for v, parts in split.items() if alone.issuperset(parts) and not _is_number(v)]
        if joined:
            raise several_labels_error(joined)


def _is_number(text: str) -> bool:
    return re.fullmatch(r"-?[0-9]+,[0-9]+", text) is not None


def several_labels_error(cells: Iterable[Any]) -> ValueError:
    return ValueError(
        f"Some answers hold several labels, such as {few(cells, 3)}, and the models take one label an "
        "answer. Ask one yes/no question for each label, or list the combinations in choices= if each is a "
        "class."
    )


def free_text_error(labels: pd.Index, why: str) -> ValueError:
    return ValueError(
        f"The answers take {len(labels):,} different values ({few(labels, 3)}), {why}. If this column is "
        "free text, name the right one with answer=. If each question has its own options, pass "
        'choices="per-question".'
    )
