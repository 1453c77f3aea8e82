"""CSV and TSV in any usual encoding and delimiter, with every cell kept as the text it is."""

from __future__ import annotations

import codecs
import csv
import io
from collections import deque
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from .table import HEAD_ROWS, Form, Table, find_header, table_from_columns, table_from_rows

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp932"]
DELIMITERS = [",", ";", "\t", "|"]
LARGE = 1 << 20
"""Bytes past which a file goes to Arrow's parser, which is fast but needs rows of one length."""


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text as UTF-8 without a byte-order mark, and a note if its encoding had to be guessed."""
    notes = []
    if encoding is None:
        from charset_normalizer import from_bytes

        guesses = from_bytes(data, cp_isolation=ENCODINGS, threshold=2.0, preemptive_behaviour=False)
        # Text that is valid UTF-8 is UTF-8, however odd its letters look.
        unicode = (
            guess for guess in guesses if "utf_8" in guess.could_be_from_charset and b"\0" not in data[:64]
        )
        best = next(unicode, guesses.best())
        if best is None:
            raise ValueError(
                "The file is not CSV, Excel, Parquet or JSON in a known encoding. Give encoding=."
            )
        encoding = "utf_8" if "utf_8" in best.could_be_from_charset else best.encoding
        if not encoding.startswith("utf"):
            notes.append(f"The text was decoded as {encoding}; if letters look wrong, give encoding=.")
    try:
        text = data if encoding == "utf_8" else data.decode(encoding).encode("utf-8")
    except (LookupError, UnicodeError) as error:
        raise ValueError(
            f"The file cannot be decoded with encoding={encoding!r} ({error}). Try another."
        ) from error
    return text.removeprefix(codecs.BOM_UTF8), notes


def read_delimited(text: bytes, form: Form) -> Table:
    text = text.rstrip(b"\x1a")  # the end-of-file mark of old Windows programs
    if b"\0" in text[:4096]:
        raise ValueError(
            "The file is not CSV, Excel, Parquet or JSON. Save it as one of those, or give encoding=."
        )
    delimiter = _delimiter(text) if form.delimiter is None else form.delimiter.replace("\\t", "\t")
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise ValueError(f"delimiter={delimiter!r} must be one character, such as ';'.")
    limit = csv.field_size_limit(2**31 - 1)
    try:
        large = _read_large(text, delimiter, form) if len(text) > LARGE else None
        return large or table_from_rows(_checked_rows(text, delimiter, list), form)
    finally:
        csv.field_size_limit(limit)


def _delimiter(text: bytes) -> str:
    from clevercsv import Sniffer

    lines = text[: 1 << 16].decode("utf-8", "ignore").splitlines()[:HEAD_ROWS]
    dialect = Sniffer().sniff("\n".join(line[:1000] for line in lines if line.strip()), delimiters=DELIMITERS)
    return (dialect and dialect.delimiter) or ","


def _rows(text: bytes, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _checked_rows(text: bytes, delimiter: str, collect: type[list] | None) -> list[list[str]]:
    """All rows, or with no `collect` just the check that no stray quote has swallowed any."""
    reader = _rows(text, delimiter, strict=True)
    try:
        return list(reader if collect else deque(reader, maxlen=0))
    except csv.Error as error:
        # Quotes inside a cell, as in `"Hi" she said`, are harmless so long as each row stays on its line.
        rows = list(_rows(text, delimiter))
        broken = [i for i, row in enumerate(rows) if any("\n" in cell or "\r" in cell for cell in row)]
        if broken:
            raise ValueError(
                f"A quote is not closed properly between lines {broken[0] + 1} and {reader.line_num}. "  # type: ignore[attr-defined]
                'Close it, or double it ("") if it is part of a value.'
            ) from error
        return rows


def _read_large(text: bytes, delimiter: str, form: Form) -> Table | None:
    """None if the rows differ in length or have spaces before their quotes."""
    from pyarrow import csv as arrow

    reader = _rows(text, delimiter)
    head, lines = [], [0]
    for row in islice(reader, max(HEAD_ROWS, int(form.header or 0) + 2)):
        head.append(row)
        lines.append(reader.line_num)  # type: ignore[attr-defined]
    at = find_header(head, form)
    width = next((len(row) for row in head[at + 1 :] if row), 0)
    quoted = b'"' in text
    if (
        not width
        or (at >= 0 and width > len(head[at]))
        or (quoted and f'{delimiter} "'.encode() in text[:LARGE])
    ):
        return None
    names = [str(i) for i in range(width)]
    try:
        body = arrow.read_csv(
            pa.BufferReader(text),
            arrow.ReadOptions(column_names=names, skip_rows=lines[at + 1], block_size=1 << 23),
            arrow.ParseOptions(delimiter=delimiter, newlines_in_values=quoted),
            arrow.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    n_lines = text.count(b"\n") + (not text.endswith(b"\n")) if quoted else 0
    if quoted and body.num_rows + lines[at + 1] != n_lines:
        _checked_rows(text, delimiter, None)
    return table_from_columns(head[: at + 1], body.columns)
