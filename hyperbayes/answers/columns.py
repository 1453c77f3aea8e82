"""A column as integer codes and its distinct values. All cleaning touches the distinct values only."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..codes import Ints

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
PADDING = " \t\r\n\v\f\u00a0\u2002\u2003\u2009\u200b\u200e\u200f\u202f\u2060\u3000\ufeff"
"""Spaces and invisible marks that are dropped from both ends of any text."""
MISSING_WORDS = ("NA", "NaN", "nan", "<NA>", "#N/A")
"""How R, NumPy, pandas and Excel write a missing value into a file."""
WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,17})(\.0+)?$"
"""Text that loses nothing by becoming an integer: 7 and 7.0, but not 007."""


class Column(NamedTuple):
    codes: Ints
    """(N,) position in `values`, or -1 where the cell is empty."""
    values: pd.Index

    def take(self, rows: np.ndarray) -> Column:
        return Column(self.codes[rows], self.values)

    def recoded(self, new: Column) -> Column:
        """Replace the i-th distinct value by the i-th cell of `new`."""
        if len(new.codes) <= 1024 and np.array_equal(new.codes, np.arange(len(new.codes))):
            return Column(self.codes, new.values)
        table = np.empty(len(new.codes) + 1, dtype=np.int32)
        table[:-1], table[-1] = new.codes, -1
        codes = np.empty(len(self.codes), dtype=np.int32)
        for block in blocks(len(codes)):
            table.take(self.codes[block], out=codes[block], mode="wrap")
        return Column(codes, new.values)

    def counts(self) -> Ints:
        """How many cells hold each value."""
        size = len(self.values) + 1
        parts = blocks(len(self.codes), at_least=size)
        return sum((np.bincount(self.codes[b] + 1, minlength=size) for b in parts), np.zeros(size, np.int64))[1:]


def blocks(n: int, at_least: int = 0) -> Iterator[slice]:
    """Slices of `range(n)` whose temporaries stay in the processor's cache."""
    step = max(1 << 15, at_least)
    return (slice(start, start + step) for start in range(0, n, step))


def index_of(values: Sequence[Any]) -> pd.Index:
    """An index of exactly these values, which never turns tuples into levels."""
    return pd.Index(values, tupleize_cols=False)


def sort_key(value: Any) -> tuple[int, Any]:
    """Orders values of mixed types: numbers, then text, then the rest."""
    if isinstance(value, Real | np.bool_):
        return 0, value
    return (1, value) if isinstance(value, str) else (2, str(value))


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip(PADDING))


def factorize(cells: Any) -> Column:
    """Codes for the cells of a Series, Index or array, with nothing cleaned and in no promised order."""
    array = cells.array if isinstance(cells, pd.Series | pd.Index) else cells
    if isinstance(array, pd.arrays.ArrowStringArray):
        return _factorize_text(array.__arrow_array__())
    if isinstance(array, pd.Categorical):
        return _used(Column(array.codes, array.categories))
    if isinstance(array, pd.arrays.NumpyExtensionArray):
        array = np.asarray(array)
    if isinstance(array, np.ndarray) and array.dtype.kind in "iu":
        return _factorize_integers(array)
    try:
        codes, values = pd.factorize(array)
    except (TypeError, NotImplementedError):  # lists and dicts cannot be hashed
        codes, values = pd.factorize(np.fromiter(map(hashable, array), dtype=object, count=len(array)))
    return Column(codes, index_of(values.tolist()))


def _used(column: Column) -> Column:
    """Without the values that no cell has."""
    seen = np.zeros(len(column.values) + 1, dtype=np.bool_)
    for block in blocks(len(column.codes)):
        seen[column.codes[block]] = True
        if len(seen) < 1 << 15 and seen[:-1].all():
            break
    if seen[:-1].all():
        return column._replace(codes=column.codes.astype(np.int32, copy=False))
    return column.recoded(Column(seen[:-1].cumsum() - 1, column.values[seen[:-1]]))


def row_codes(columns: Sequence[Any]) -> np.ndarray:
    """One code for each distinct row of some columns, numbered in order of first appearance."""
    key: Any = 0
    for cells in columns:
        column = cells if isinstance(cells, Column) else factorize(cells)
        key = pd.factorize(key * (len(column.values) + 1) + column.codes.astype(np.int64) + 1)[0]
    return key


def hashable(cell: Any) -> Any:
    if isinstance(cell, list | set | np.ndarray):
        return tuple(map(hashable, cell))
    return repr(cell) if isinstance(cell, dict) else cell


def _factorize_text(text: pa.ChunkedArray | pa.Array) -> Column:
    encoded = pc.dictionary_encode(text)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
    codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return Column(codes.to_numpy(), _text_index(encoded.dictionary))


def _text_index(text: pa.Array) -> pd.Index:
    return pd.Index(pd.arrays.ArrowStringArray(text, dtype=TEXT), copy=False)


def _factorize_integers(cells: Ints) -> Column:
    """Sorted codes. Ids in a narrow range, as most are, need a look-up table and no hashing."""
    low, high = (int(cells.min()), int(cells.max())) if len(cells) else (0, 0)
    if high - low > 4 * len(cells) + 1024 or high >= 2**63 or not len(cells):
        codes, values = pd.factorize(cells, sort=True)
        return Column(codes, pd.Index(values))
    offset = np.subtract(cells, low, dtype=np.intp) if low else cells.astype(np.intp, copy=False)
    seen = np.zeros(high - low + 1, dtype=np.bool_)
    seen[offset] = True
    present = seen.nonzero()[0]
    if len(present) < len(seen):
        offset = (seen.cumsum(dtype=np.int32) - 1).take(offset)
    return Column(offset.astype(np.int32), pd.Index(present + low, copy=False))


def ids(cells: Any, *, from_text: bool = False) -> Column:
    """Question or worker ids, trimmed and sorted. With `from_text`, whole numbers become integers.

    >>> ids(pd.Series([" 7", "10", "7"]), from_text=True).values.tolist()
    [7, 10]
    >>> ids(pd.Series(["7", "007"]), from_text=True).values.tolist()
    ['007', '7']
    """
    array = getattr(cells, "array", cells)
    is_text = from_text and isinstance(array, pd.arrays.ArrowStringArray)
    if is_text and (digits := _plain_digits(array.__arrow_array__())) is not None:
        return _factorize_integers(digits)
    column = factorize(cells)
    values = column.values
    if values.dtype.kind in "iu" and values.is_monotonic_increasing:
        return column
    if isinstance(values.array, pd.arrays.ArrowStringArray):
        return column.recoded(_text_ids(values.array.__arrow_array__().combine_chunks(), from_text))
    cleaned = [(tidy(v) or None) if isinstance(v, str) else v for v in whole_numbers(values.tolist())]
    ordered = sorted(set(cleaned) - {None}, key=sort_key)
    position = {value: i for i, value in enumerate(ordered)}
    return column.recoded(Column(np.array([position.get(v, -1) for v in cleaned], np.int32), index_of(ordered)))


def _plain_digits(text: pa.Array) -> Ints | None:
    """Text that is all digits, with no leading zeros, as integers: the usual case, without a regex."""
    if text.null_count or not all(pc.all(pc.ascii_is_decimal(part)).as_py() for part in (text[:16], text)):
        return None
    lengths = pc.binary_length(text)
    if pc.max(lengths).as_py() > 18:
        return None
    numbers = text.cast(pa.int64()).to_numpy()
    digits = len(numbers) + sum(np.count_nonzero(numbers >= 10**k) for k in range(1, len(str(numbers.max()))))
    return numbers if digits == pc.sum(lengths).as_py() else None


def whole_numbers(values: list[Any]) -> list[Any]:
    """Undo what pandas does to a column of integers that has blanks."""
    if all(v.is_integer() and abs(v) <= 2**53 for v in values if isinstance(v, float)):
        return [int(v) if isinstance(v, float) else v for v in values]
    return values


def _text_ids(distinct: pa.Array, from_text: bool) -> Column:
    if not len(distinct):
        return Column(np.empty(0, np.int32), _text_index(distinct))
    text = _trimmed(distinct)
    if from_text and (numbers := _as_integers(text)) is not None:
        return numbers
    order = _sort_order(text)
    rank = np.empty(len(order), dtype=np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    ordered = text.take(order)
    has_blank = not ordered[0].as_py()
    if not has_blank and text is distinct:
        return Column(rank, _text_index(ordered))
    merged = _factorize_text(ordered)
    return Column(merged.codes[rank] - has_blank, merged.values[int(has_blank) :])


def _buffers(text: pa.Array) -> tuple[Ints, Ints]:
    """The bytes of a large_string array, and where each value starts in them."""
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    return np.frombuffer(data or b"", np.uint8, starts[-1]), starts


def is_plain(text: pa.Array) -> bool:
    """Whether it is ASCII with no spaces, and so has nothing to tidy."""
    return bool(_buffers(text)[0].view(np.int8).min(initial=127) > ord(" "))


def _trimmed(text: pa.Array) -> pa.Array:
    """`text` itself if it is tidy already."""
    if is_plain(text):
        return text
    if _buffers(text)[0].max() > 127:
        return pa.array([tidy(value) for value in text.to_pylist()], text.type)
    return pc.utf8_trim(text, PADDING)


def _sort_order(text: pa.Array) -> Ints:
    """Many strings are sorted as integers, by the first eight bytes that they do not all share."""
    if len(text) < 5000:
        return pc.array_sort_indices(text).to_numpy()
    data, starts = _buffers(text)
    first, last = (end.as_buffer().to_pybytes() for end in pc.min_max(text).values())
    shared = next((i for i, byte in enumerate(first) if byte != last[i]), len(first))
    words = np.ndarray(len(data) + 1, "<u8", np.concatenate([data, np.zeros(8, np.uint8)]), strides=(1,))
    masks = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)
    key = (words[starts[:-1] + shared] & masks.take(np.diff(starts) - shared, mode="clip")).byteswap()
    order = key.argsort()
    key = key[order]
    equal = key[1:] == key[:-1]
    tied = np.flatnonzero(np.append(equal, False) | np.insert(equal, 0, False))
    order[tied] = order[tied][pc.array_sort_indices(text.take(order[tied])).to_numpy()]
    return order


def _as_integers(text: pa.Array) -> Column | None:
    if not all(re.match(WHOLE_NUMBER, v) or v in ("", *MISSING_WORDS) for v in text[:8].to_pylist()):
        return None
    absent = pc.is_in(text, pa.array(["", *MISSING_WORDS], text.type)).to_numpy(zero_copy_only=False)
    present = text.filter(~absent)
    if not pc.all(pc.match_substring_regex(present, WHOLE_NUMBER)).as_py():
        return None
    if pc.any(pc.match_substring(present, ".")).as_py():
        present = pc.replace_substring_regex(present, r"\.0+$", "")
    numbers = _factorize_integers(present.cast(pa.int64()).to_numpy())
    codes = np.full(len(text), -1, dtype=np.int32)
    codes[~absent] = numbers.codes
    return Column(codes, numbers.values)
