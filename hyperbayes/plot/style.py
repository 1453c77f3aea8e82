"""What the plots share: colours that every reader can tell apart, and their axes."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

# From Okabe and Ito's palette for colour-blind readers. No plot relies on hue alone.
BLUE, ORANGE, VERMILION, SKY = "#0072B2", "#E69F00", "#D55E00", "#56B4E9"
COLOURS = (BLUE, VERMILION, "#009E73", ORANGE, "#CC79A7", SKY, "#000000")
MARKERS = "osD^vPX*"
GREY = "#767676"

MOST_NAMED = 50
"""Up to this many workers or questions, each is named."""


def axes(ax: Axes | None, width: float, height: float) -> Axes:
    """The user's axes, or those of a new figure of this many inches."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(width, height), layout="constrained")
    if not isinstance(ax, Axes):
        raise ValueError(f"ax must be one matplotlib Axes, as plt.subplots() gives; got {type(ax).__name__}.")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def height_for(n_rows: int | np.integer) -> float:
    """The inches that a figure needs to name each of its rows, or to draw too many to name."""
    return 1.2 + 0.19 * max(int(n_rows), 4) if n_rows <= MOST_NAMED else 4.5
