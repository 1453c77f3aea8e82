"""Workers and questions in order, with their intervals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from hyperbayes.answers.columns import index_of
from hyperbayes.answers.limits import few
from hyperbayes.answers.truth import positions
from hyperbayes.plot import style, text
from hyperbayes.result import Fit
from hyperbayes.result.tables import tails

_MOST_DRAWN = 2500  # more lines than this only darken the same pixels
_NAMED_AT_EACH_END = 3


def workers(
    fit: Fit,
    var: str = "accuracy",
    *,
    workers: Iterable[Any] | None = None,
    top: int | None = None,
    truth: pd.Series | Mapping[Any, Any] | None = None,
    ci_prob: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Workers from highest to lowest, with intervals. Past 50, only those at the two ends are named.

    Parameters
    ----------
    var
        A column of `fit.workers`, such as "accuracy" or "ability".
    workers, top
        Only these workers, or only this many from the top.
    truth
        True answers by question. Each worker's share of right answers to them is marked with a cross.
    """
    fit = _at(fit, ci_prob)
    table = fit.workers
    if truth is not None:
        if var != "accuracy":
            raise ValueError(f"truth= marks observed accuracy, so it needs var='accuracy'; got {var!r}.")
        table = table.assign(observed=_observed_accuracy(fit, truth))
    rows = _rows(table, var, "workers", workers, top)
    return _draw(rows, var, "workers", fit, ax)


def questions(
    fit: Fit,
    var: str | None = None,
    *,
    questions: Iterable[Any] | None = None,
    top: int | None = None,
    ci_prob: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Questions from hardest to easiest, with intervals. Past 50, only those at the two ends are named.

    Parameters
    ----------
    var
        A column of `fit.questions`. The default is "difficulty", or the label's "probability" for a model
        that has no difficulty. Probability runs upwards, so that the most doubtful come first.
    questions, top
        Only these questions, or only this many from the top.
    """
    fit = _at(fit, ci_prob)
    var = var or ("difficulty" if "difficulty" in fit.questions else "probability")
    return _draw(_rows(fit.questions, var, "questions", questions, top), var, "questions", fit, ax)


def _at(fit: Fit, ci_prob: float | None) -> Fit:
    fit = style.checked_fit(fit)
    return fit if ci_prob is None else fit.with_ci_prob(ci_prob)


def _observed_accuracy(fit: Fit, truth: Any) -> np.ndarray:
    codes = fit.codes
    known = fit.answers.encode_truth(truth, strict=False)[codes.question]
    return codes.subset(known >= 0).worker_mean((codes.choice == known)[known >= 0].astype(float))


def _rows(table: pd.DataFrame, var: str, noun: str, wanted: Any, top: int | None) -> pd.DataFrame:
    valid = [c for c in table.select_dtypes("number") if not c.endswith(("_lb", "_ub")) and c != "label"]
    if var not in valid:
        raise ValueError(f"var must be one of this fit's {', '.join(map(repr, valid))}; got {var!r}.")
    if top is not None and not (isinstance(top, int | np.integer) and top >= 1):
        raise ValueError(f"top must be a whole number from 1 up; got {top!r}.")
    if wanted is None:
        table = table[table["n_answers"] > 0]
    else:
        table = table.iloc[find(table.index, wanted, noun)]
    table = table[table[var].notna()]
    if table.empty:
        raise ValueError(f"None of these {noun} has a value of {var}. Pick {noun} that have answers.")
    return table.sort_values(var, ascending=var == "probability", kind="stable").iloc[:top]


def find(index: pd.Index, wanted: Any, noun: str) -> np.ndarray:
    """The positions of one id, or of a list of them."""
    one = isinstance(wanted, tuple) and wanted in index
    asked = index_of(list(wanted) if pd.api.types.is_list_like(wanted) and not one else [wanted])
    found = positions(index, asked)
    if (found < 0).any():
        raise ValueError(f"The {noun} {few(asked[found < 0])} are not in the fit, which has {few(index)}.")
    return found


def _draw(rows: pd.DataFrame, var: str, noun: str, fit: Fit, ax: Axes | None) -> Axes:
    ax = style.axes(ax, 7, style.height_for(len(rows)))
    label = "probability of the label" if var == "probability" else var
    if f"{var}_lb" in rows:
        kind = "interval" if fit.estimate.is_sampled else "binomial interval"
        label += f", with {100 * np.ptp(tails(fit.ci_prob)):.3g}% {kind}"
    if len(rows) <= style.MOST_NAMED:
        _named(ax, rows, var)
        ax.set_xlabel(label)
    else:
        _by_rank(ax, rows, var)
        ax.set(xlabel=f"{len(rows):,} {noun}, by rank", ylabel=label)
    if var == "discrimination" and rows[var].min() > 0:
        (ax.set_xscale if len(rows) <= style.MOST_NAMED else ax.set_yscale)("log")
    if "observed" in rows:
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, fontsize="small")
    return ax


def forest(ax: Axes, rows: pd.DataFrame, var: str) -> None:
    """A named row for each value of `var`, first at the top, with its interval if the table has one."""
    place = np.arange(len(rows))
    if f"{var}_lb" in rows:
        ax.hlines(place, rows[f"{var}_lb"], rows[f"{var}_ub"], color=style.BLUE, linewidth=1.5)
    ax.plot(rows[var].to_numpy(float), place, "o", color=style.BLUE, markersize=5, label="estimate")
    text.name_ticks(ax.yaxis, rows.index, fontsize="small")
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)


def _named(ax: Axes, rows: pd.DataFrame, var: str) -> None:
    forest(ax, rows, var)
    if "observed" in rows:
        ax.plot(rows["observed"].to_numpy(), range(len(rows)), "x", color=style.VERMILION, label="observed")


def _by_rank(ax: Axes, rows: pd.DataFrame, var: str) -> None:
    n = len(rows)
    place = np.unique(np.linspace(0, n - 1, min(n, _MOST_DRAWN)).round().astype(int))
    shown, rank, dense = rows.iloc[place], place + 1, n > 300
    if f"{var}_lb" in rows:
        width = float(np.clip(250 / len(place), 0.25, 1.5))
        ends = shown[f"{var}_lb"], shown[f"{var}_ub"]
        ax.vlines(rank, *ends, color=style.SKY, linewidth=width, rasterized=dense)
    if "observed" in rows:
        size = 2 if dense else 4
        ax.plot(rank, shown["observed"].to_numpy(), "x", color=style.VERMILION, ms=size, label="observed")
    ax.plot(rank, shown[var].to_numpy(), "-" if dense else ".", color=style.BLUE, lw=2, label="estimate")
    ax.set_xlim(1 - 0.01 * n, 1.01 * n)
    ax.xaxis.set(major_locator=MaxNLocator(6, integer=True), major_formatter=StrMethodFormatter("{x:,.0f}"))
    _name_the_ends(ax, rows[var])


def _name_the_ends(ax: Axes, values: pd.Series) -> None:
    """List the first and last few in the two corners that the curve leaves empty."""
    ends = pd.concat([values.iloc[:_NAMED_AT_EACH_END], values.iloc[-_NAMED_AT_EACH_END:]])
    lines = [f"{name}  {value:.3g}" for name, value in zip(text.short(ends.index), ends, strict=True)]
    first, last = ["first:", *lines[:_NAMED_AT_EACH_END]], ["last:", *lines[_NAMED_AT_EACH_END:]]
    falling = values.iloc[0] > values.iloc[-1]
    box = {"facecolor": "white", "edgecolor": "0.8", "alpha": 0.9}
    for block, x, side, low in ((first, 0.025, "left", falling), (last, 0.975, "right", not falling)):
        ax.text(
            x,
            0.03 if low else 0.97,
            "\n".join(block),
            transform=ax.transAxes,
            ha=side,
            va="bottom" if low else "top",
            color="black",
            fontsize="small",
            bbox=box,
            **text.literal(block),
        )
