"""Scores of cells as a labelled Dataset, with the best redundancy of each condition and how sure that is."""

from __future__ import annotations

import numpy as np
import pandas as pd
import xarray as xr

from ..codes import Floats

DIMS = ["budget", "accuracy", "redundancy", "aggregator", "repeat"]
_DRAWS = 20_000


def summarise(cells: pd.DataFrame) -> xr.Dataset:
    """The Dataset that `study` returns, from a table with a row a cell.

    The columns are budget, accuracy, redundancy, aggregator and repeat, then f1 and any other scores.

    >>> cells = pd.DataFrame({"redundancy": [1, 1, 1, 5, 5, 5], "repeat": [0, 1, 2] * 2})
    >>> cells = cells.assign(budget=100, accuracy=0.9, aggregator="vote", f1=[0.8, 0.7, 0.9, 0.6, 0.6, 0.7])
    >>> result = summarise(cells)
    >>> result.best_redundancy.item(), round(result.confidence.item(), 2)
    (1.0, 0.98)
    """
    if missing := [name for name in [*DIMS, "f1"] if name not in cells]:
        raise ValueError(f"The table lacks the columns {missing}. It needs {', '.join(DIMS)} and f1.")
    result = cells.set_index(DIMS).to_xarray()
    result = result.reindex({dim: np.array(cells[dim].unique().tolist()) for dim in DIMS})
    f1 = result["f1"]
    mean = f1.mean("repeat")
    result["best_redundancy"] = mean.sortby("redundancy").idxmax("redundancy").astype(float)
    result["p_best"] = xr.apply_ufunc(
        probability_best,
        f1,
        input_core_dims=[["redundancy", "repeat"]],
        output_core_dims=[["redundancy"]],
        vectorize=True,
    ).transpose(*mean.dims)
    best = result["redundancy"] == result["best_redundancy"]
    result["confidence"] = result["p_best"].where(best).max("redundancy")
    return result.assign_coords(n_items=result["budget"] // result["redundancy"])


def probability_best(scores: Floats) -> Floats:
    """(options, repeats) -> (options,) the probability that each has the highest expected score.

    The expected scores get a multivariate t distribution, under which each difference between two options is
    the posterior of a paired t test. Exact ties share their probability. Only repeats that every option
    finished count, and with fewer than two the result is NaN, as it is for an option that never finished.
    """
    probability = np.full(len(scores), np.nan)
    ran = ~np.isnan(scores).all(axis=1)
    paired = scores[ran][:, ~np.isnan(scores[ran]).any(axis=0)]
    n_options, n = paired.shape
    if n < 2 or n_options == 0:
        return probability
    rng = np.random.default_rng(0)
    mean = paired.mean(axis=1)
    weights = rng.standard_normal((_DRAWS, n)) / np.sqrt(n * rng.chisquare(n - 1, (_DRAWS, 1)))
    draws = mean + weights @ (paired - mean[:, None]).T
    top = draws >= draws.max(axis=1, keepdims=True) - 1e-12
    probability[ran] = (top / top.sum(axis=1, keepdims=True)).mean(axis=0)
    return probability
