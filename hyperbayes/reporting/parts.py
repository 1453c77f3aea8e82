"""The report's building blocks: tables of text, and figures."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

MOST_ROWS = 2000
"""A longer table is cut, so that the page opens at once."""
_LONGEST_CELL = 500


class Column(NamedTuple):
    heading: str
    cells: list[str]
    numeric: bool = False


class Table(NamedTuple):
    caption: str
    columns: list[Column]
    n_left_out: int = 0
    whole: str = ""
    """Where the rows that were left out can be found."""

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


class Picture(NamedTuple):
    caption: str
    source: str
    """A data URL."""


def table(frame: pd.DataFrame, caption: str, whole: str = "") -> Table:
    """The first rows as text. The columns X, X_lb and X_ub become X and its interval."""
    shown = frame.iloc[:MOST_ROWS]
    index = shown.index
    columns = [Column(str(name or ""), _as_given(index.get_level_values(i))) for i, name in enumerate(index.names)]
    for name, values in shown.items():
        heading = str(name).replace("n_", "", str(name).startswith("n_")).replace("_", " ")
        if str(name).endswith("_lb"):
            ends = zip(_numbers(values), _numbers(shown[f"{str(name)[:-3]}_ub"]), strict=True)
            columns.append(Column("interval", [low and f"{low} to {high}" for low, high in ends], True))
        elif name in _LABELS or values.dtype.kind not in "biuf":
            columns.append(Column(heading, _as_given(values)))
        elif values.dtype.kind == "b":
            columns.append(Column(heading, ["yes" if value else "" for value in values.fillna(False)]))
        elif not str(name).endswith("_ub"):
            columns.append(Column(heading, _numbers(values), True))
    return Table(caption, columns, len(frame) - len(shown), whole)


_LABELS = ("label", "majority", "truth", "lure", "worker", "question")
"""Columns of the user's own values, which are never rounded."""


def _as_given(values: Any) -> list[str]:
    texts = ("" if missing else str(value) for value, missing in zip(values, pd.isna(values), strict=True))
    return [text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…" for text in texts]


def _numbers(values: pd.Series) -> list[str]:
    form = "{:,.0f}" if values.dtype.kind in "iu" else "{:z,.3f}"
    return ["" if np.isnan(value) else form.format(value) for value in values.to_numpy(float, na_value=np.nan)]


def picture(caption: str, size: tuple[float, float], draw: Callable[[Axes], Any]) -> Picture:
    """A figure as SVG, whatever the user's own style and backend are. The browser sets its text."""
    settings = {"svg.fonttype": "none", "svg.hashsalt": "hyperbayes"}
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure, svg = Figure(figsize=size, layout="constrained"), io.BytesIO()
        draw(figure.add_subplot())
        figure.savefig(svg, format="svg", dpi=150, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return Picture(caption, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}")
