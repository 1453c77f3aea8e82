"""Confusion matrices."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from hyperbayes.codes import Floats
from hyperbayes.plot import style, text
from hyperbayes.posterior import checked, locate
from hyperbayes.result import Fit
from hyperbayes.result.tables import described

_MOST_WRITTEN = 12


def confusion(fit: Fit, worker: Any = None, *, ax: Axes | None = None) -> Axes:
    """How often each true class, a row, gets each answer. All questions must share their classes.

    For one worker under a model with confusion matrices, this is the posterior mean. Otherwise answers are
    counted, with each question shared among the rows by its probabilities.

    Parameters
    ----------
    worker
        One worker's id. By default, the whole crowd. For several, give each an `ax` of `plt.subplots`.
    """
    fit = checked(fit)
    if not fit.answers.shared:
        raise ValueError(
            "A confusion matrix needs classes that all questions share, and here the choices differ by "
            "question. Use hb.plot.answers(fit)."
        )
    title, matrix = "all workers, counted", None
    chosen = np.ones(fit.codes.n_answers, dtype=bool)
    if worker is not None:
        found = locate(fit.answers.workers, worker)
        if len(found) != 1:
            raise ValueError("worker takes one id. For several, give each an ax of plt.subplots.")
        matrix, chosen = _modelled(fit, found[0]), fit.codes.worker == found[0]
        title = text.short(fit.answers.workers[found])[0] + (", counted" if matrix is None else "")
    if matrix is None:
        matrix = _counted(fit, chosen)

    k = len(matrix)
    side = float(np.clip(2.6 + 0.4 * k, 3.6, 8))
    ax = style.axes(ax, side + 0.6 * (k > _MOST_WRITTEN), side)
    shades = colormaps["Blues"].with_extremes(bad="0.85")
    image = ax.imshow(matrix, cmap=shades, vmin=0, vmax=1, interpolation="nearest")
    if k <= style.MOST_NAMED:
        for axis in (ax.xaxis, ax.yaxis):
            text.name_ticks(axis, fit.answers.labels, 16, fontsize="small")
    if k <= _MOST_WRITTEN:
        for (row, column), share in np.ndenumerate(matrix):
            written, colour = "–" if np.isnan(share) else f"{share:.2f}", "white" if share > 0.6 else "black"
            ax.text(column, row, written, ha="center", va="center", color=colour, fontsize="small")
    else:
        ax.figure.colorbar(image, ax=ax, label="share of the row", fraction=0.04)
    ax.set(xlabel="answer", ylabel="true class")
    ax.set_title(title, fontsize="medium", **text.literal([title]))
    return ax


def _modelled(fit: Fit, worker: int) -> Floats | None:
    """(K, K), if the model has such matrices."""
    estimate, dims = fit.estimate, ("worker", "truth", "choice")
    if fit.model.variables(fit.codes).get("confusion") == dims:
        return estimate.means["confusion"][worker]
    found = described(fit, estimate.complete).get("confusion")
    return found[1][:, :, worker].mean(axis=(0, 1)) if found and found[0] == dims else None


def _counted(fit: Fit, chosen: np.ndarray) -> Floats:
    """(K, K) from the chosen answers; NaN in a row that they never met."""
    from scipy.sparse import coo_array

    codes, k = fit.codes, fit.codes.max_choices
    given = (codes.choice[chosen], codes.question[chosen])
    votes = coo_array((np.ones(chosen.sum()), given), shape=(k, codes.n_questions))
    counts = (votes @ fit.estimate.probabilities.reshape(-1, k)).T
    with np.errstate(invalid="ignore"):
        return counts / counts.sum(axis=1, keepdims=True)
