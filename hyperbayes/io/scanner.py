"""A compiled scanner for large CSV files, which goes from bytes to integer codes and makes no string twice.

Parsing ten million cells into strings and then hashing them costs several times as much. The scanner follows
the `csv` module on well-formed text, and declines anything else so that `csv` can read it or name the fault.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from llvmlite import ir
from numba import extending, njit, types, uint64
from numba.cpython.unsafe import numbers

from ..codes import Ints

_BATCH_CELLS = 1 << 16
_QUOTE, _SPACE, _LF, _CR = b'" \n\r'
_ONES = np.uint64(0x0101010101010101)
_HIGHS = np.uint64(0x8080808080808080)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_AHEAD = 24
"""How many cells before its use a hash table's entry is asked for from memory."""

_compiled: Any = njit(cache=True, nogil=True, _nrt=False)  # type: ignore[call-overload]
_intrinsic: Any = extending.intrinsic
_trailing_zeros: Any = numbers.trailing_zeros


@_intrinsic
def _load(_: Any, array: Any, at: Any) -> Any:
    """Eight bytes from any position."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.load(
            builder.bitcast(builder.gep(data, [args[1]]), ir.IntType(64).as_pointer()), align=1
        )

    return types.uint64(array, types.int64), build


@_intrinsic
def _prefetch(_: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        pointer, i32 = (
            builder.bitcast(builder.gep(data, [args[1]]), ir.IntType(8).as_pointer()),
            ir.IntType(32),
        )
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, i32, i32, i32])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind),
            [pointer, i32(0), i32(3), i32(1)],
        )
        return context.get_dummy_value()

    return types.void(array, types.uint64), build


@_compiled
def _word(data: np.ndarray, at: int, length: int) -> Any:
    """Up to eight bytes, padded with zeros."""
    if at + 8 <= len(data):
        return _load(data, at) & (
            ~uint64(0) if length >= 8 else (uint64(1) << uint64(8 * length)) - uint64(1)
        )
    word = uint64(0)
    for i in range(min(length, len(data) - at)):
        word |= uint64(data[at + i]) << uint64(8 * i)
    return word


@_compiled
def _matches(word: Any, byte: int) -> Any:
    """The lowest set bit lies in the first byte of `word` that equals `byte`."""
    x = word ^ (_ONES * uint64(byte))
    return (x - _ONES) & ~x & _HIGHS


@_compiled
def _next(data: np.ndarray, at: int, a: int, b: int, c: int) -> Any:
    """The position of the next of three bytes, or the end."""
    while at < len(data):
        word = _word(data, at, 8)
        found = _matches(word, a) | _matches(word, b) | _matches(word, c)
        if found:
            return at + np.int64(_trailing_zeros(found) >> uint64(3))
        at += 8
    return len(data)


@_compiled
def _split(data: np.ndarray, at: int, delimiter: int, spans: Ints) -> tuple[int, int]:
    """Fill `spans` (column, row, 2) with the start and length of each cell.

    Returns how many rows were read, or -1 to decline, and where it stopped.
    """
    n, width, row = len(data), len(spans), 0
    while at < n and row < spans.shape[1]:
        column, last = 0, delimiter
        while last == delimiter:
            while at < n and data[uint64(at)] == _SPACE:
                at += 1
            if at < n and data[uint64(at)] == _QUOTE:
                start = at + 1
                end = at = _next(data, start, _QUOTE, _QUOTE, _QUOTE)
                while at + 1 < n and data[uint64(at + 1)] == _QUOTE:
                    at = _next(data, at + 2, _QUOTE, _QUOTE, _QUOTE)
                if at >= n:
                    return -1, at
                if at > end:  # it has doubled quotes, and keeps its outer ones as the sign of that
                    start, end = start - 1, at + 1
                at += 1
            else:
                start = at
                end = at = _next(data, at, delimiter, _LF, _CR)
            if column < width:
                spans[uint64(column), uint64(row), 0], spans[uint64(column), uint64(row), 1] = (
                    start,
                    end - start,
                )
            elif end > start:
                return -1, at
            last = data[uint64(at)] if at < n else _LF
            column, at = column + 1, at + 1
        if last == _CR:
            at += at < n and data[uint64(at)] == _LF
        elif last != _LF:
            return -1, at
        for missing in range(column, width):
            spans[missing, row, 0] = spans[missing, row, 1] = 0
        row += 1
    return row, at


@_compiled
def _mix(x: Any) -> Any:
    """SplitMix64's finaliser."""
    x = (x ^ (x >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> uint64(27))) * uint64(0x94D049BB133111EB)
    return x ^ (x >> uint64(31))


@_compiled
def _entry(key: Any, table: np.ndarray) -> Any:
    return ((key * uint64(0x9E3779B97F4A7C15)) >> uint64(65 - _trailing_zeros(len(table)))) << uint64(1)


@_compiled
def _encode(
    data: np.ndarray, spans: Ints, keys: np.ndarray, table: np.ndarray, firsts: Ints, n_seen: int, codes: Ints
) -> int:
    """Give each cell the code of its text, adding new texts to the hash table. Returns their new number.

    An entry is two words: a key, then a check and the code plus one. Up to eight bytes are their own key.
    Longer text is known by 95 bits of hash, which two of ten million ids share once in 10^15 files.
    """
    n = len(codes)
    for i in range(n):
        start, length = spans[i, 0], spans[i, 1]
        key, check = _word(data, start, length), uint64(0)
        if length > 8:
            check = _mix(~key)
            for offset in range(8, length, 8):
                word = _word(data, start + offset, length - offset)
                key, check = _mix(key) + word, _mix(check ^ word)
            check = (check | (uint64(1) << uint64(63))) & ~_LOW_HALF
        keys[i, 0], keys[i, 1] = key, check
    wrap = uint64(len(table) - 1)
    for i in range(n):
        _prefetch(table, _entry(keys[uint64(min(i + _AHEAD, n - 1)), 0], table))
        key, check = keys[i, 0], keys[i, 1]
        at = _entry(key, table)
        held = table[at + uint64(1)]
        while held != 0 and (table[at] != key or held & ~_LOW_HALF != check):
            at = (at + uint64(2)) & wrap
            held = table[at + uint64(1)]
        if not held:
            firsts[n_seen, 0], firsts[n_seen, 1] = spans[i, 0], spans[i, 1]
            n_seen += 1
            held = check | uint64(n_seen)
            table[at], table[at + uint64(1)] = key, held
        codes[i] = (held & _LOW_HALF) - uint64(1)
    return n_seen


@_compiled
def _rehash(old: np.ndarray, new: np.ndarray) -> None:
    for i in range(0, len(old), 2):
        if old[i + 1]:
            at = _entry(old[i], new)
            while new[at + uint64(1)]:
                at = (at + uint64(2)) & uint64(len(new) - 1)
            new[at], new[at + uint64(1)] = old[i], old[i + 1]


@_compiled
def _gather(data: np.ndarray, spans: Ints, text: np.ndarray) -> None:
    at = uint64(0)
    for i in range(len(spans)):
        for j in range(spans[i, 0], spans[i, 0] + spans[i, 1]):
            text[at] = data[uint64(j)]
            at += uint64(1)


class _Dictionary:
    """The distinct texts of one column, in order of first appearance."""

    def __init__(self) -> None:
        self.table = np.zeros(0, np.uint64)
        self.firsts = np.empty((0, 2), np.int64)
        self.size = 0

    def encode(self, data: np.ndarray, spans: Ints, keys: np.ndarray, codes: Ints) -> None:
        if (needed := self.size + len(codes)) > len(self.firsts):
            entries = 2 << (needed - 1).bit_length()
            table, firsts = np.zeros(2 * entries, np.uint64), np.empty((entries * 5 // 8, 2), np.int64)
            _rehash(self.table, table)
            firsts[: self.size] = self.firsts[: self.size]
            self.table, self.firsts = table, firsts
        self.size = _encode(data, spans, keys, self.table, self.firsts, self.size, codes)

    def column(self, data: np.ndarray, codes: Ints) -> pa.DictionaryArray:
        spans = self.firsts[: self.size]
        offsets = np.concatenate([[0], np.cumsum(spans[:, 1])])
        packed = np.empty(offsets[-1], np.uint8)
        _gather(data, spans, packed)
        texts = pa.LargeStringArray.from_buffers(self.size, pa.py_buffer(offsets), pa.py_buffer(packed))
        if (packed == _QUOTE).any():
            unquoted = pc.replace_substring(pc.utf8_slice_codeunits(texts, 1, -1), '""', '"')
            merged = pc.if_else(pc.starts_with(texts, '"'), unquoted, texts).dictionary_encode()
            codes, texts = merged.indices.to_numpy()[codes], merged.dictionary
        return pa.DictionaryArray.from_arrays(codes, texts, safe=False)


def scan(text: bytes, at: int, delimiter: str, width: int, max_rows: int) -> list[pa.DictionaryArray] | None:
    """The columns from byte `at` on. None if a quote is stray or a row is wider than `width`.

    It stops soon after `max_rows` rows.
    """
    data, separator = np.frombuffer(text, np.uint8), ord(delimiter)
    batch = max(_BATCH_CELLS // width, 256)
    spans, keys = np.empty((width, batch, 2), np.int64), np.empty((batch, 2), np.uint64)
    dictionaries = [_Dictionary() for _ in range(width)]
    codes, n_rows = np.empty((width, 0), np.int32), 0
    while at < len(data) and n_rows <= max_rows:
        n, at = _split(data, at, separator, spans)
        if n < 0:
            return None
        if n_rows + n > codes.shape[1]:
            expected = min(int(1.2 * (n_rows + n) * len(data) / at), max_rows) + batch
            codes, old = np.empty((width, expected), np.int32), codes
            codes[:, :n_rows] = old[:, :n_rows]
        for i, dictionary in enumerate(dictionaries):
            dictionary.encode(data, spans[i, :n], keys, codes[i, n_rows : n_rows + n])
        n_rows += n
    return [dictionary.column(data, codes[i, :n_rows]) for i, dictionary in enumerate(dictionaries)]
