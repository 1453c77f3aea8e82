"""The paper's five figures, and one for a forecast. Each returns matplotlib axes to edit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from .arguments import counts, numbers
from .voting import majority_accuracy

Results = xr.Dataset | Mapping[str, xr.Dataset]
"""One result of `study`, or several by name."""

_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}


def plot_size(results: Results, *, ax: Axes | None = None) -> Axes:
    """Figure 1: F1 by number of training items, from a study over budgets with `redundancies=[1]`.

    It shows the study's highest worker accuracy; `accuracies=[1]` gives clean labels.
    """
    ax = ax or plt.subplots(layout="constrained")[1]
    for name, result in _named(results).items():
        single = _single_answers(result).sel(accuracy=result["accuracy"].max()).sortby("budget")
        _band(ax, single["budget"], single["f1"], name)
    ax.set(xscale="log", xlabel="Training items", ylabel="Macro-F1", ylim=(0, 1))
    ax.legend(**_BESIDE)
    return ax


def plot_study(results: Results, aggregator: str | None = None, *, ax: Any = None) -> np.ndarray:
    """Figures 2 and 3: F1 by redundancy, with a row a task, a column a worker accuracy and a line a budget.

    Lines are means, and bands run from the lowest repeat to the highest. `aggregator` defaults to the study's
    first. `ax`, if given, is an array with one axes for each panel.
    """
    named = _named(results)
    shape = len(named), max(result.sizes["accuracy"] for result in named.values())
    if ax is None:
        size = 1.8 + 3.2 * shape[1], 0.6 + 2.2 * shape[0]
        ax = plt.subplots(*shape, sharey="row", figsize=size, layout="constrained")[1]
    axes = np.reshape(ax, shape)
    for row, (name, result) in zip(axes, named.items(), strict=True):
        known = result["aggregator"].to_numpy().tolist()
        if aggregator not in [None, *known]:
            raise ValueError(f"The study has no aggregator {aggregator!r}. Choose from {known}.")
        f1 = result["f1"].sel(aggregator=aggregator or known[0]).sortby("redundancy")
        for panel, at_accuracy in zip(row, f1.transpose("accuracy", ...), strict=False):
            for line in at_accuracy.transpose("budget", ...):
                _band(panel, line["redundancy"], line, f"{int(line['budget']):,}")
            panel.set_title(f"{name}, worker accuracy {float(at_accuracy['accuracy']):.2g}", fontsize="medium")
            panel.set_xscale("log")
            panel.set_xticks(f1["redundancy"].to_numpy(), f1["redundancy"].to_numpy())
            panel.minorticks_off()
        row[0].set_ylabel("Macro-F1")
        row[result.sizes["accuracy"] - 1].legend(title="Budget", **_BESIDE)
    for panel in axes[-1]:
        panel.set_xlabel("Workers per item")
    return axes


def plot_majority(
    accuracies: Iterable[float] = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9),
    redundancies: Iterable[int] = range(1, 51),
    *,
    ax: Axes | None = None,
) -> Axes:
    """Figure 4: the probability that a majority vote on two classes is right."""
    ax = ax or plt.subplots(layout="constrained")[1]
    sizes = sorted(counts(redundancies, "redundancies"))
    for accuracy in numbers(accuracies, "accuracies"):
        ax.plot(sizes, majority_accuracy(accuracy, sizes), label=f"{accuracy:g}")
    ax.set(xlabel="Workers per item", ylabel="P(majority is right)")
    ax.legend(title="Worker accuracy", **_BESIDE)
    return ax


def plot_noise(results: Results, *, ax: Axes | None = None) -> Axes:
    """Figure 5: F1 by the training labels' accuracy, from a study over accuracies with `redundancies=[1]`.

    It shows the study's largest budget. Accuracy is the workers' mean diagonal, as everywhere in a study.
    """
    ax = ax or plt.subplots(layout="constrained")[1]
    for name, result in _named(results).items():
        single = _single_answers(result).sel(budget=result["budget"].max()).sortby("accuracy")
        _band(ax, single["accuracy"], single["f1"], f"{name} ({int(single['budget']):,} items)")
    ax.set(xlabel="Accuracy of the training labels", ylabel="Macro-F1", ylim=(0, 1))
    ax.legend(**_BESIDE)
    return ax


def plot_forecast(forecast: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The label accuracy that `forecast` expects at each redundancy, with its interval."""
    ax = ax or plt.subplots(layout="constrained")[1]
    table = forecast.sort_index()
    (line,) = ax.plot(table.index, table["accuracy"], marker="o", markersize=3)
    ax.fill_between(table.index, table["accuracy_lb"], table["accuracy_ub"], color=line.get_color(), alpha=0.2, lw=0)
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="Workers per item", ylabel="Label accuracy")
    return ax


def _named(results: Results) -> dict[str, xr.Dataset]:
    named = {results.attrs.get("task") or "Task": results} if isinstance(results, xr.Dataset) else results
    return {str(name).replace("$", r"\$"): result for name, result in named.items()}


def _single_answers(result: xr.Dataset) -> xr.Dataset:
    if 1 not in result["redundancy"]:
        raise ValueError(f"This figure needs redundancy 1, and the study has {result['redundancy'].to_numpy()}.")
    return result.sel(redundancy=1).isel(aggregator=0)


def _band(ax: Axes, x: xr.DataArray, f1: xr.DataArray, label: str) -> None:
    (line,) = ax.plot(x, f1.mean("repeat"), marker="o", markersize=3, label=label)
    ax.fill_between(x, f1.min("repeat"), f1.max("repeat"), color=line.get_color(), alpha=0.2, lw=0)
