"""Writing files safely: whole or not at all, and with users' text staying text in a spreadsheet."""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FilePath = str | os.PathLike[str]

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """A temporary path to write to, which replaces `path` only if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise ValueError(f"{path} is a folder. Give the name of a file to write.")
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{secrets.token_hex(8)}.part{target.suffix}")
    try:
        yield temporary
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise if any output is one of the inputs, under whatever name or link."""
    sources = [source for source in inputs if source.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(source) for source in sources):
            raise ValueError(f"Writing {output} would overwrite an input. Choose another folder for the output.")


def as_spreadsheet_text(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Numbers stay numbers.

    >>> [as_spreadsheet_text(v) for v in ("=1+1", "-2", -2, "cat")]
    ["'=1+1", '-2', -2, 'cat']
    """
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def write_csv(table: pd.DataFrame, path: FilePath, *, index: bool = True) -> None:
    """Write a table atomically, as UTF-8 that a spreadsheet opens without running any cell."""
    import pandas as pd

    safe = table.reset_index() if index else table.copy(deep=False)
    plain = all(str(name).isascii() for name in safe.columns)
    for i, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "iufbmM":
            codes, values = pd.factorize(safe.iloc[:, i])
            texts = [as_spreadsheet_text(value) for value in values]
            plain = plain and all(str(text).isascii() for text in texts)
            safe.isetitem(i, pd.Series([*texts, None], dtype=object).to_numpy()[codes])
    safe.columns = [as_spreadsheet_text(name) for name in safe.columns]
    with atomic_path(path) as temporary:
        # Excel takes a file for UTF-8 only if it starts with a byte-order mark. With CRLF line ends,
        # a cell that holds either character is quoted and so cannot start a row of its own.
        safe.to_csv(temporary, index=False, encoding="utf-8" if plain else "utf-8-sig", lineterminator="\r\n")
